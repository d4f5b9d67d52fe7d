"""Components by name. A config can only choose among those registered: it never imports anything."""

import functools
import importlib
import importlib.metadata
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, get_args

import pydantic

from ppocr.config.validation import Settings, suggest_nearest, validate_settings
from ppocr.errors import InputError


@functools.cache
def _load_entry_points() -> None:
    for entry in importlib.metadata.entry_points(group="ppocr.components"):
        entry.load()


def _to_pydantic_field(parameter: inspect.Parameter) -> tuple[Any, Any]:
    annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
    default = ... if parameter.default is parameter.empty else parameter.default
    return annotation, default


class Registry:
    """The classes or functions of one kind. Their annotated parameters are the keys that a config may set."""

    def __init__(self, kind: str, *modules: str) -> None:
        """`kind` is used in messages. `modules` register the built-in components, and are imported on first use."""
        self.kind = kind
        self._modules = modules
        self._factories: dict[str, Callable[..., Any]] = {}

    def register[Factory: Callable[..., Any]](self, name: str | None = None) -> Callable[[Factory], Factory]:
        """Return a decorator that registers a class or function as `name`, by default its `__name__`."""

        def add_factory(factory: Factory) -> Factory:
            self._factories[name or factory.__name__] = factory
            return factory

        return add_factory

    def list_names(self) -> list[str]:
        for module in self._modules:
            importlib.import_module(module)
        _load_entry_points()
        return sorted(self._factories)

    def _validate_arguments(self, settings: Mapping[str, Any], supplied: Collection[str]) -> tuple[str, Settings]:
        """Return the factory's name, and its validated arguments other than those named in `supplied`."""
        name = str(settings.get("name") or "")
        if name not in self.list_names():
            raise InputError(f"unknown {self.kind} '{name}'; {suggest_nearest(name, self.list_names())}")
        parameters = inspect.signature(self._factories[name], eval_str=True).parameters
        fields: dict[str, Any] = {
            key: _to_pydantic_field(parameter) for key, parameter in parameters.items() if key not in supplied
        }
        # A null value restores a key's default, unless its type allows None.
        nullable = {key for key, (annotation, _) in fields.items() if type(None) in get_args(annotation)}
        values = {key: value for key, value in settings.items() if value is not None or key in nullable}
        del values["name"]
        schema = pydantic.create_model(name, __base__=Settings, **fields)
        return name, validate_settings(schema, values, f"{self.kind} {name}")

    def resolve(self, settings: Mapping[str, Any], supplied: Collection[str]) -> dict[str, Any]:
        """Return `settings` as JSON values, with the default of every annotated parameter not in `supplied`."""
        name, arguments = self._validate_arguments(settings, supplied)
        annotated = {key for key, field in type(arguments).model_fields.items() if field.annotation is not Any}
        return {"name": name} | arguments.model_dump(mode="json", include=annotated | arguments.model_fields_set)

    def build(self, settings: Mapping[str, Any], **supplied: object) -> Any:
        """Call the factory `settings["name"]` with the other keys, and with those of `supplied` that it takes."""
        name, arguments = self._validate_arguments(settings, supplied)
        factory = self._factories[name]
        parameters = inspect.signature(factory).parameters
        accepted = {key: value for key, value in supplied.items() if key in parameters}
        try:
            return factory(**dict(arguments), **accepted)
        except ValueError as error:
            raise InputError(f"{self.kind} {name}: {error}") from error


BACKBONES = Registry("backbone", "ppocr.modeling.backbones", "ppocr.detection.network")
NECKS = Registry("neck", "ppocr.modeling.necks", "ppocr.detection.network")
HEADS = Registry("head", "ppocr.modeling.heads", "ppocr.detection.network")
LOSSES = Registry(
    "loss",
    "ppocr.recognition.losses",
    "ppocr.recognition.distillation",
    "ppocr.character.losses",
    "ppocr.detection.loss",
)
OPTIMIZERS = Registry("optimizer", "ppocr.engine.optimizers")
SCHEDULES = Registry("schedule", "ppocr.engine.schedules")
DATASETS = Registry("dataset", "ppocr.recognition.datasets", "ppocr.character.datasets")
TRANSFORMS = Registry("transform", "ppocr.recognition.transforms", "ppocr.character.transforms")
