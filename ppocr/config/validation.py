"""Validating settings against their types, with messages that name the key."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, get_args

import pydantic

from ppocr.errors import InputError

_MAX_REPORTED_ERRORS = 5


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", protected_namespaces=(), allow_inf_nan=False)


def suggest_nearest(name: str, known_names: Iterable[str]) -> str:
    """Return the end of an error message, naming the item of `known_names` that is most similar to `name`."""
    matches = difflib.get_close_matches(name, list(known_names), n=1, cutoff=0)
    return f"the nearest known one is '{matches[0]}'" if matches else "none is expected here"


def _list_keys(schema: Any, location: tuple[int | str, ...]) -> list[str]:
    """Return the keys of the section of `schema` at `location`."""
    for key in location:
        annotation = schema.model_fields[key].annotation if isinstance(key, str) else schema
        candidates = annotation, *get_args(annotation)
        schema = next(candidate for candidate in candidates if hasattr(candidate, "model_fields"))
    return list(schema.model_fields)


def _format_error(schema: Any, details: Mapping[str, Any]) -> str:
    location = details["loc"]
    key = ".".join(map(str, location))
    if details["type"] == "extra_forbidden":
        return f"unknown key '{key}'; {suggest_nearest(str(location[-1]), _list_keys(schema, location[:-1]))}"
    if details["type"] == "missing":
        return f"'{key}' is missing"
    return f"'{key}': {details['msg']}, not {str(details['input'])[:60]!r}"


def validate_settings[S: pydantic.BaseModel](schema: type[S], values: Mapping[str, object], origin: str) -> S:
    """Return `values` as an instance of `schema`, or raise an `InputError` whose message starts with `origin`."""
    try:
        return schema.model_validate(values)
    except pydantic.ValidationError as error:
        messages = [_format_error(schema, details) for details in error.errors()[:_MAX_REPORTED_ERRORS]]
        raise InputError(f"{origin}: {'; '.join(messages)}") from error
