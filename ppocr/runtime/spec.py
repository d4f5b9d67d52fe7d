"""A model's description: all that using it needs beside the weights. Every checkpoint and export holds one."""

import json
from typing import Any, ClassVar, Self

import msgspec  # not pydantic, whose import would be a quarter of the time that reading one file takes

from ppocr import tasks
from ppocr.errors import InputError
from ppocr.runtime.migration import FORMAT_VERSION, migrate_spec


class Spec(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, dict=True, tag_field="task"):
    """Each task has a subclass, tagged with the task's name."""

    ADJUSTABLE: ClassVar[tuple[str, ...]] = ()  # the fields that training does not depend on

    format_version: int = FORMAT_VERSION
    architecture: dict[str, Any]  # with every argument, so that a changed default cannot change a stored model

    @property
    def task(self) -> str:
        return str(self.__struct_config__.tag)

    def replace_fields(self, **fields: object) -> Self:
        return msgspec.structs.replace(self, **fields)

    def to_json(self, indent: int | None = None) -> str:
        return json.dumps(msgspec.to_builtins(self), ensure_ascii=False, indent=indent)

    @classmethod
    def parse(cls, text: str | bytes, origin: object) -> Self:
        """A spec of any released format. Called on a subclass, it refuses the models of other tasks."""
        try:
            values = json.loads(text)
            if (version := values["format_version"]) > FORMAT_VERSION:
                raise InputError(f"{origin}: format {version} is newer than this release reads; upgrade ultralight-ocr")
            values = migrate_spec(values)
            if values["task"] not in tasks.TASK_NAMES:
                raise InputError(f"{origin}: this release has no task {values['task']!r}; upgrade ultralight-ocr")
            return cls.require(msgspec.convert(values, tasks.get_spec_class(values["task"])), origin)
        except msgspec.ValidationError as error:
            raise InputError(f"{origin}: {error}") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{origin}: truncated, or not a model's description ({error})") from error

    @classmethod
    def require(cls, spec: "Spec", origin: object) -> Self:
        """`spec`, if it is of this class."""
        if not isinstance(spec, cls):
            raise InputError(f"{origin}: is a {spec.task} model, which cannot be used here")
        return spec
