"""Choosing the destination and the format of `ppocr read` from `--out` and `--format`."""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

import click

from ppocr.document.writers.formats import WRITERS
from ppocr.files import is_stdout, is_stream

_FORMATS_BY_SUFFIX = {
    **{writer.suffix: name for name, writer in WRITERS.items()},
    **dict.fromkeys([".text", ".log", ".out", ".tmp"], "text"),
    ".markdown": "markdown",
    ".ndjson": "jsonl",
    ".html": "hocr",
}
_FILE_TYPE_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{0,4}")  # unlike a date's last field, or mktemp's random one


class Destination(NamedTuple):
    """Standard output has neither a `path` nor a `directory`."""

    format_name: str
    path: Path | None
    directory: Path | None


def choose_destination(out: str | None, format_name: str | None, characters: bool, resume: bool) -> Destination:
    """Raise `click.UsageError` if the options contradict each other."""
    path = directory = None
    if out and (out.endswith(("/", os.sep)) or Path(out).is_dir()):
        directory = Path(out)
    elif out and out != "-" and not is_stdout(Path(out)):
        path = Path(out)
    if format_name is None:
        format_name = _infer_format(path, "jsonl" if characters else "text")
    if characters and format_name not in ("json", "jsonl"):
        raise click.UsageError("--characters needs --format json or jsonl")
    if WRITERS[format_name].is_binary and not (path or directory) and sys.stdout.isatty():
        raise click.UsageError(f"--format {format_name} needs --out")
    if resume and not directory and not (path and format_name == "jsonl" and not is_stream(path)):
        raise click.UsageError("--resume needs --out DIR/, or one JSON Lines file such as --out all.jsonl")
    return Destination(format_name, path, directory)


def _infer_format(path: Path | None, default: str) -> str:
    suffix = path.suffix.lower() if path else ""
    format_name = _FORMATS_BY_SUFFIX.get(suffix)
    if format_name is None and _FILE_TYPE_SUFFIX.fullmatch(suffix):
        suffixes = ", ".join(writer.suffix for writer in WRITERS.values())
        raise click.UsageError(
            f"--out {path}: {suffix} files cannot be written. Use one of {suffixes}, "
            "or pass --format to write that format under this name"
        )
    return default if format_name in (None, "text") else str(format_name)
