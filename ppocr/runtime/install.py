"""Putting a finished model in its directory."""

import json
from collections.abc import Iterable
from pathlib import Path

from ppocr.files import prepare_to_replace
from ppocr.outputs import AnyPath, Outputs
from ppocr.runtime import model_directory as files
from ppocr.signals import defer_stop_signals

_MAX_HEADER_BYTES = 2**24


def check_model_directory(directory: Path, inputs: Iterable[AnyPath | None] = ()) -> None:
    """Raise `InputError` if a model put in `directory` would replace one of `inputs`, or a file that is no export's."""
    description = _read_description(directory)

    def is_exported(path: Path) -> bool:
        if description and path.name == files.DICTIONARY:  # a user may keep their own beside a model
            return path.read_bytes() == "".join(f"{entry}\n" for entry in description.get("characters", "")).encode()
        return bool(description)

    Outputs(inputs).check_paths(*(directory / name for name in files.FILES), recognize=is_exported)


def _read_description(directory: Path) -> dict | None:
    """The model's spec, in any format. If an installation was killed, only the weights file holds it."""
    try:
        if (directory / files.SPEC).exists():
            values = json.loads((directory / files.SPEC).read_bytes())
        else:
            with (directory / files.WEIGHTS).open("rb") as weights:
                header = weights.read(min(int.from_bytes(weights.read(8), "little"), _MAX_HEADER_BYTES))
            values = json.loads(json.loads(header)["__metadata__"]["spec"])
        return values if values["format_version"] and values["architecture"] else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def install_model(staged: Path, directory: Path) -> None:
    """Move a model into `directory`. Its description goes first and comes last, so no mix of two can ever be opened."""
    check_model_directory(directory)
    directory.mkdir(parents=True, exist_ok=True)
    names = sorted(files.FILES, key=lambda name: (name == files.SPEC, name != files.WEIGHTS))
    new = [name for name in names if (staged / name).exists()]
    for name in new:
        prepare_to_replace(staged / name, directory / name)
    with defer_stop_signals():
        for name in reversed(names):
            if name != files.WEIGHTS or name not in new:
                (directory / name).unlink(missing_ok=True)
        for name in new:
            (staged / name).replace(directory / name)
