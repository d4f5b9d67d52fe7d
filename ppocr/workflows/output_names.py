"""Stable names for the outputs of a job that writes one file per input."""

import os
import re
from collections import defaultdict
from pathlib import Path

from ppocr.manifest import Origin, compute_digest
from ppocr.outputs import Outputs


class OutputNames:
    """Assigns each input the name that its earlier result has, or else the first of STEM, STEM_2, ... that is free.

    Args:
        outputs: The source of each directory's manifest.
        suffix_pattern: A regular expression for what follows the name in an output's file name.
    """

    def __init__(self, outputs: Outputs, suffix_pattern: str) -> None:
        self._outputs = outputs
        self._file_pattern = re.compile(f"(.*){suffix_pattern}", re.DOTALL)
        self._directories: dict[Path, _DirectoryNames] = {}

    def assign_name(self, input_path: str, directory: Path) -> str:
        """Return the name, without a suffix, of the output of `input_path` in `directory`."""
        directory = Path(os.path.realpath(directory))
        if directory not in self._directories:
            names = self._directories[directory] = _DirectoryNames(directory)
            for file_name, entries in self._outputs.load_manifest(directory).entries.items():
                match = self._file_pattern.fullmatch(file_name)
                if match and entries and (directory / file_name).exists():
                    names.add_earlier_output(match[1], file_name, entries[-1].origin)
        return self._directories[directory].assign_name(input_path)


class _DirectoryNames:
    """Names are compared without case, since some file systems ignore it."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._earlier_files: dict[str, str] = {}  # by name
        self._names_by_input: dict[str, list[str]] = defaultdict(list)
        self._orphans_by_size: dict[int, list[tuple[str, str]]] = defaultdict(list)  # names and input digests
        self._assigned_names: set[str] = set()
        self._last_numbers: dict[str, int] = {}  # by stem

    def add_earlier_output(self, name: str, file_name: str, origin: Origin | None) -> None:
        self._earlier_files[name.casefold()] = file_name
        if origin:
            self._names_by_input[origin.path].append(name)
            if not (self._directory / origin.path).exists():
                self._orphans_by_size[origin.size].append((name, origin.digest))

    def assign_name(self, input_path: str) -> str:
        stem = Path(input_path).stem
        relative_path = compute_relative_path(input_path, self._directory)
        if self._earlier_files.get(stem.casefold()) == relative_path:
            return stem  # the output would replace its own input, which `Outputs.check_paths` refuses
        name = (
            self._select_name(stem, self._names_by_input.get(relative_path, []))
            or self._select_name(stem, self._find_orphans(input_path))
            or self._find_free_name(stem)
        )
        self._assigned_names.add(name.casefold())
        return name

    def _select_name(self, stem: str, names: list[str]) -> str | None:
        for name in reversed(names):
            is_variant = re.fullmatch(r"(_\d+)?", name.removeprefix(stem)) and name.startswith(stem)
            if is_variant and name.casefold() not in self._assigned_names:
                return name
        return None

    def _find_orphans(self, input_path: str) -> list[str]:
        """Return the names of results of the same content, whose input is no longer where it was: it has moved."""
        path = Path(input_path)
        try:
            orphans = self._orphans_by_size.get(path.stat().st_size) if self._orphans_by_size else None
            if not orphans or not path.is_file():
                return []
            digest = compute_digest(path)
        except OSError:
            return []
        return [name for name, orphan_digest in reversed(orphans) if orphan_digest == digest]

    def _find_free_name(self, stem: str) -> str:
        name, number = stem, self._last_numbers.get(stem.casefold(), 1)
        while name.casefold() in self._assigned_names or name.casefold() in self._earlier_files:
            number += 1
            name = f"{stem}_{number}"
        if name != stem:
            self._last_numbers[stem.casefold()] = number
        return name


def compute_relative_path(input_path: str, directory: Path) -> str:
    """Return `Origin.path`, which stays the same when the input and the resolved `directory` move together."""
    real_path = os.path.realpath(input_path)
    return os.path.relpath(real_path, directory) if Path(real_path).drive == directory.drive else real_path
