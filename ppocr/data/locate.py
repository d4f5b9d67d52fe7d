"""Finding the image files that labels refer to."""

# ruff: noqa: PTH113, PTH117, PTH118  (a Path for each of a million rows costs several seconds)
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ppocr.data.labelled_image import LabelledImage, LabelledRegion
from ppocr.data.sample import ImageFile, LabelOptions, Problem, Sample
from ppocr.imaging.decode import IMAGE_SUFFIXES

Entry = Sample | LabelledImage | Problem

IMAGE_SUFFIX_PATTERN = rf"\.(?i:{'|'.join(suffix[1:] for suffix in sorted(IMAGE_SUFFIXES))})"
IMAGE_NAME = re.compile(IMAGE_SUFFIX_PATTERN + r"\b")
_IGNORED_DIRECTORIES = {"__MACOSX", ".git", ".ipynb_checkpoints"}
_MAX_PROBED_ROWS = 200  # whose images are looked up to choose a root


class Row(NamedTuple):
    """A sample, or a whole image with `regions`, whose `name` is the unresolved path in the label file."""

    origin: str
    name: str
    text: str
    regions: tuple[LabelledRegion, ...] | None = None


def is_image_file(path: Path) -> bool:
    return IMAGE_NAME.fullmatch(path.suffix) is not None


def list_files(path: Path) -> list[Path]:
    """Return the file `path`, or the files under the directory `path`, sorted, without archivers' metadata."""
    if not path.is_dir():
        return [path]
    files = []
    visited = set()
    for directory_name, subdirectories, file_names in os.walk(path, onerror=_raise_error, followlinks=True):
        directory = Path(directory_name)
        visited.add(directory.resolve())
        subdirectories[:] = [
            name
            for name in sorted(subdirectories)
            if name not in _IGNORED_DIRECTORIES and (directory / name).resolve() not in visited
        ]
        files += [directory / name for name in sorted(file_names) if not name.startswith("._")]
    return files


def _raise_error(error: OSError) -> None:
    raise error


def list_image_roots(label_path: Path, options: LabelOptions) -> list[Path | None]:
    """Return the directories from which the relative paths in `label_path` may start, in order of precedence."""
    directory = label_path.absolute().parent
    return [options.data_dir, directory, directory / "images"]


def resolve_rows(parsed_rows: Iterable[Row | Problem], roots: Iterable[Path | None]) -> Iterator[Entry]:
    """Resolve all relative names in `parsed_rows` against the first of `roots` that contains any of them.

    Choosing a root for each row would replace a missing image with a file of the same name in another directory.
    """
    rows = list(parsed_rows)
    root = _choose_root(rows, [str(root.absolute()) for root in roots if root])
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        image = ImageFile(os.path.join(root, _normalize_path(row.name)))
        if row.regions is None:
            yield Sample(row.text, row.origin, image)
        else:
            yield LabelledImage(image, row.origin, row.regions)


def _choose_root(rows: list[Row | Problem], roots: list[str]) -> str:
    stride = len(rows) // _MAX_PROBED_ROWS + 1
    names = [_normalize_path(row.name) for row in rows[::stride] if isinstance(row, Row)]
    relative_names = [name for name in names if not os.path.isabs(name)]
    for root in roots:
        if any(os.path.isfile(os.path.join(root, name)) for name in relative_names):
            return root
    return roots[0]


def _normalize_path(name: str) -> str:
    return name.strip(" \xa0\ufeff").replace("\\", "/").removeprefix("./")
