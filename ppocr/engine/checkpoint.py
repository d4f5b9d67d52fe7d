"""Checkpoints: one safetensors file, with the model's description in its header. Loading one runs no code."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from ppocr.errors import InputError
from ppocr.files import write_atomically
from ppocr.runtime import model_directory
from ppocr.runtime.spec import Spec

CHECKPOINT_SUFFIX = ".safetensors"
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Checkpoint:
    spec: Spec
    weights: Arrays  # for inference: the moving average, if there is one
    raw: Arrays = field(default_factory=dict)  # the weights being trained, if `weights` is their average
    optimizer: Arrays = field(default_factory=dict)
    progress: dict[str, Any] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        groups = {"weights": self.weights, "raw": self.raw, "optimizer": self.optimizer}
        arrays = {f"{group}/{name}": array for group, members in groups.items() for name, array in members.items()}
        header = {"spec": self.spec.to_json(), "progress": json.dumps(self.progress)}
        write_atomically(path, safetensors.numpy.save(arrays, header))


def find_checkpoint(name: Path) -> Path:
    """Return the file for `name`: a prefix such as RUN/latest, a file, a model directory or an embedded model."""
    prefixed = Path(f"{name}{CHECKPOINT_SUFFIX}")
    for path in (
        prefixed,
        name,
        name / model_directory.WEIGHTS,
        model_directory.EMBEDDED / name / model_directory.WEIGHTS,
    ):
        if path.is_file():
            return path
    if Path(f"{name}.pdparams").exists():
        raise InputError(f"{name}.pdparams: PaddleOCR's checkpoints are pickles of other networks, and are not loaded")
    raise InputError(f"{prefixed}: no such checkpoint")


def load_checkpoint(name: Path) -> Checkpoint:
    """Load the checkpoint that `find_checkpoint` finds for `name`, with all arrays as float32."""
    path = find_checkpoint(name)
    groups: dict[str, Arrays] = {"weights": {}, "raw": {}, "optimizer": {}}
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = file.metadata()
            spec = Spec.parse(header["spec"], path)
            for key in file.keys():  # noqa: SIM118 (not a dict)
                group, _, member = key.partition("/")
                groups[group][member] = file.get_tensor(key).astype(np.float32)
        return Checkpoint(spec, **groups, progress=json.loads(header["progress"]))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: truncated, or not a checkpoint of this project ({error})") from error
