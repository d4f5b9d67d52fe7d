"""The hidden manifest that records which files in a directory ppocr wrote, and from which inputs."""

import hashlib
import json
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

MANIFEST_NAME = ".ppocr-outputs"


class Origin(NamedTuple):
    """The single input that an output was computed from.

    Attributes:
        path: The input's path, relative to the output's directory.
        digest: The SHA-256 digest of the input's content.
        size, mtime_ns: The input's status, which avoids computing `digest` for an unchanged file.
        settings: A digest of the options and models that determine the output.
    """

    path: str
    digest: str
    size: int
    mtime_ns: int
    settings: str


class Entry(NamedTuple):
    """One version of an output. `failures` has a short digest for each input or page that is missing from it."""

    digest: str
    failures: frozenset[str] = frozenset()
    origin: Origin | None = None


class Manifest:
    """An append-only log with one line per entry: the digest, the quoted file name and, optionally, JSON details."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / MANIFEST_NAME
        self.entries: dict[str, list[Entry]] = defaultdict(list)  # by file name, oldest first
        with (
            suppress(FileNotFoundError, NotADirectoryError),
            self._path.open(encoding="ascii", errors="replace") as file,
        ):
            for line in file:
                with suppress(ValueError, TypeError):  # a line that a full disk truncated
                    name, entry = _parse_line(line)
                    self.entries[name].append(entry)

    def find_entry(self, name: str, digest: str) -> Entry | None:
        """Return the newest entry of the file `name` that has the content `digest`."""
        return next((entry for entry in reversed(self.entries.get(name, [])) if entry.digest == digest), None)

    def append(self, name: str, entry: Entry) -> None:
        if self.entries[name][-1:] == [entry]:
            return
        self.entries[name].append(entry)
        fields = [entry.digest, quote(os.fsencode(name))]
        if entry.failures or entry.origin:
            fields.append(json.dumps([sorted(entry.failures), entry.origin]))
        with self._path.open("a", encoding="ascii") as file:  # other processes may be appending too
            file.write(" ".join(fields) + "\n")


def _parse_line(line: str) -> tuple[str, Entry]:
    digest, quoted_name, *details = line.split(maxsplit=2)
    failures, origin = json.loads(details[0]) if details else ([], None)
    entry = Entry(digest, frozenset(failures), Origin(*origin) if origin else None)
    return os.fsdecode(unquote_to_bytes(quoted_name)), entry


def compute_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
