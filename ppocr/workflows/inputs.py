"""Listing a command's input files."""

import codecs
import logging
import os
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ppocr.errors import InputError
from ppocr.imaging.decode import IMAGE_SUFFIXES, find_images, format_source_name

log = logging.getLogger(__name__)

_MAX_PATH_BYTES = 65_536
_FIELD_ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})
_SYSTEM_NAMES = frozenset({"Thumbs.db", "desktop.ini", "__MACOSX", "@eaDir", "$RECYCLE.BIN"})
_MAX_REPORTED_KINDS = 8
_NOT_SEARCHED = "subdirectories are not searched"


class InputFile(NamedTuple):
    """An input of a batch job.

    Attributes:
        path: The file, or a directory that could not be listed.
        subdirectory: Where its output belongs, relative to the output directory.
        error: Why the directory could not be listed.
    """

    path: str
    subdirectory: str = ""
    error: str | None = None


def list_images(path: str | os.PathLike[str], suffixes: Collection[str] = IMAGE_SUFFIXES) -> list[str]:
    """Return the images directly in the directory `path`, or `path` itself if it is not a directory."""
    if not _is_directory(path):
        return [os.fspath(path)]
    if found := find_images(path, suffixes):
        return found
    raise InputError(f"{path}: holds no images ({_NOT_SEARCHED})")


def read_stdin_paths() -> Iterator[list[str]]:
    """Yield the paths on standard input, in the batches in which they arrive."""
    remainder = b""
    while True:
        data = os.read(sys.stdin.fileno(), _MAX_PATH_BYTES)
        *lines, remainder = (remainder + (data or b"\n")).split(b"\n")
        if len(remainder) > _MAX_PATH_BYTES or any(b"\0" in line for line in lines):
            raise InputError("standard input: expected paths in UTF-8, one a line")
        yield [path for line in lines if (path := _parse_path(line))]
        if not data:
            return


def _parse_path(line: bytes) -> str:
    """Whitespace around a path is dropped, unless it is part of an existing file's name."""
    path = os.fsdecode(line.removeprefix(codecs.BOM_UTF8).rstrip(b"\r"))
    return path if path == path.strip() or os.path.lexists(path) else path.strip()


def escape_field(text: str) -> str:
    """Escape tabs and line breaks, so that a path or text stays one field of a tab-separated row."""
    return text.translate(_FIELD_ESCAPES)


def list_input_files(
    arguments: Collection[str],
    suffixes: Collection[str],
    recursive: bool = False,
    excluded_directories: Iterable[Path] = (),
) -> list[InputFile]:
    """Expand the files, directories and `-` (standard input) of a command line, in order.

    With `recursive`, the subdirectories mirror the tree below a single directory argument. With several arguments
    they start with each directory's own name. The search does not enter `excluded_directories`.
    """
    excluded_paths = {os.path.realpath(directory) for directory in excluded_directories}
    inputs: list[InputFile] = []
    for argument in arguments:
        try:
            if argument == "-":
                inputs += [InputFile(path) for batch in read_stdin_paths() for path in batch]
            elif recursive and _is_directory(argument):
                prefix = os.path.basename(os.path.abspath(argument)) if len(arguments) > 1 else ""  # noqa: PTH100, PTH119
                inputs += _list_tree(argument, prefix, suffixes, excluded_paths)
            else:
                inputs += map(InputFile, list_images(argument, suffixes))
        except InputError as error:
            message = str(error).replace(_NOT_SEARCHED, "--recursive searches subdirectories")
            inputs.append(InputFile(argument, error=message))
    return inputs


def _is_directory(path: str | os.PathLike[str]) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path would take '' for '.')


def _list_tree(root: str, prefix: str, suffixes: Collection[str], excluded_paths: set[str]) -> list[InputFile]:
    """List a tree in sorted order, without hidden entries and links to directories, and log what else it holds."""
    inputs: list[InputFile] = []
    unread_counts: Counter[str] = Counter()

    def add_error(error: OSError) -> None:
        inputs.append(InputFile(error.filename, error=f"{format_source_name(error.filename)}: {error.strerror}"))

    for directory, directory_names, file_names in Path(root).walk(on_error=add_error):
        directory_names[:] = [
            name
            for name in sorted(filter(_is_visible, directory_names))
            if os.path.realpath(directory / name) not in excluded_paths
        ]
        subdirectory = str(Path(prefix, directory.relative_to(root)))
        for name in sorted(filter(_is_visible, file_names)):
            path = directory / name
            if path.is_dir():
                unread_counts["links to directories"] += 1
            elif path.suffix.lower() in suffixes:
                inputs.append(InputFile(str(path), subdirectory))
            else:
                unread_counts[f"{format_source_name(path.suffix.lower()) or 'other'} files"] += 1
    if unread_counts:
        counts = ", ".join(f"{kind} ({count:,})" for kind, count in unread_counts.most_common(_MAX_REPORTED_KINDS))
        log.warning("%s: not read: %s", format_source_name(root), counts)
    if not inputs:
        raise InputError(f"{root}: holds no images or PDFs")
    return inputs


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in _SYSTEM_NAMES
