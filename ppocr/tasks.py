"""The tasks, by the name stored in a model's spec. Each is imported only when a model or a config needs it."""

import importlib
from typing import Any

# A task's spec needs no Paddle; its `Task` does.
_CLASSES = {
    "detection": ("ppocr.detection.spec:DetectionSpec", "ppocr.detection.task:DetectionTask"),
    "character": ("ppocr.character.spec:CharacterSpec", "ppocr.character.task:CharacterTask"),
    "line": ("ppocr.recognition.spec:LineSpec", "ppocr.recognition.task:LineTask"),
}
TASK_NAMES = tuple(_CLASSES)  # a config belongs to the first task that matches it


def _import_class(reference: str) -> Any:
    module_name, _, class_name = reference.partition(":")
    return getattr(importlib.import_module(module_name), class_name)


def get_spec_class(task: str) -> Any:
    return _import_class(_CLASSES[task][0])


def get_task_class(task: str) -> Any:
    return _import_class(_CLASSES[task][1])
