"""Loading a config file with its bases, and applying `-o` overrides."""

import itertools
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import yaml

from ppocr.config.paddleocr import check_network_family
from ppocr.config.settings import Config
from ppocr.config.validation import validate_settings
from ppocr.errors import InputError
from ppocr.textfile import read_text

MAX_VALUES = 100_000  # YAML aliases let a small file expand exponentially
_PATH_KEY_SUFFIXES = ("_dir", "_path", "_model", "_img", "checkpoints")
_INHERITED_KEYS = ("transforms", "lr")  # kept when a section names another component than its base does


class _UniqueKeyLoader(yaml.SafeLoader):
    """A safe YAML loader that rejects duplicate keys, which would silently drop the first value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen_keys = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen_keys:
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
                seen_keys.add(key.value)
        return super().construct_mapping(node, deep)


def _parse_yaml(text: str, origin: object) -> Any:
    value_counter = itertools.count(1)

    def expand_aliases(value: Any) -> Any:
        """Deep-copy `value` with a separate object for each alias, so that an override changes only one."""
        if next(value_counter) > MAX_VALUES:
            raise InputError(f"{origin}: more than {MAX_VALUES:,} values")
        if isinstance(value, dict):
            return {str(key): expand_aliases(item) for key, item in value.items()}
        if isinstance(value, list):
            return [expand_aliases(item) for item in value]
        return value

    try:
        return expand_aliases(yaml.load(text, _UniqueKeyLoader))
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{origin}: not valid YAML: {error}") from error


def _merge_values(base: Any, update: Any) -> Any:
    """Merge maps key by key, unless `update` names another component. Any other value is replaced."""
    if not (isinstance(base, dict) and isinstance(update, dict)):
        return update
    if "name" in base and update.get("name", base["name"]) != base["name"]:
        return {key: base[key] for key in _INHERITED_KEYS if key in base} | update
    return base | {key: _merge_values(base.get(key), value) for key, value in update.items()}


def _read_with_bases(path: Path, derived_paths: tuple[Path, ...] = ()) -> dict[str, Any]:
    if path.resolve() in derived_paths:
        raise InputError(f"{path}: extends itself through _BASE_")
    values = _parse_yaml(read_text(path), path)
    if not isinstance(values, dict):
        raise InputError(f"{path}: a config is a map of sections, such as Global and Architecture")
    if base_name := values.pop("_BASE_", None):
        base = _read_with_bases(path.parent / str(base_name), (*derived_paths, path.resolve()))
        return _merge_values(base, values)
    return values


def _parse_override_value(key: str, text: str, override: str) -> Any:
    value = _parse_yaml(text, f"-o {override}")
    if key.endswith(_PATH_KEY_SUFFIXES) and not isinstance(value, str | None):
        return text  # a directory named 2024 or 010 is a path, not a number
    return value


def _apply_override(values: dict[str, Any], override: str) -> None:
    dotted_key, separator, text = override.partition("=")
    if not separator:
        raise InputError(f"-o {override}: expected Section.key=value")
    node: Any = values
    keys = dotted_key.strip().split(".")
    for depth, key in enumerate(keys, 1):
        subscript: str | int = key
        if isinstance(node, list) and key.isdecimal() and int(key) < len(node):
            subscript = int(key)
        elif isinstance(node, dict):
            node.setdefault(key, None)
        else:
            raise InputError(f"-o {override}: '{'.'.join(keys[: depth - 1])}' has no entry '{key}'")
        if depth == len(keys):
            node[subscript] = _parse_override_value(key, text, override)
        elif node[subscript] is None:
            node[subscript] = {}
        node = node[subscript]


def load_config(path: Path, overrides: Iterable[str] = ()) -> Config:
    """Load and validate the YAML file `path`, with `overrides` of the form `Section.key=value` applied in order."""
    values = _read_with_bases(path)
    for override in overrides:
        _apply_override(values, override)
    check_network_family(values, path)
    return validate_settings(Config, values, str(path))


def dump_config(config: Config) -> str:
    """Serialize every setting of `config`, defaults included, as YAML."""
    return yaml.safe_dump(config.model_dump(mode="json"), allow_unicode=True, sort_keys=False)
