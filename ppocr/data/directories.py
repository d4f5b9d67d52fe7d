"""Directories with no list: each label is in a file next to its image, in the directory's name, or in the image's."""

import re
import string
from collections.abc import Iterator
from pathlib import Path

from ppocr.data.locate import is_image_file, list_files
from ppocr.data.sample import ENCODING_ADVICE, MALFORMED, ImageFile, LabelOptions, Problem, Sample
from ppocr.errors import InputError
from ppocr.textfile import read_text

PAIR_SUFFIX = ".gt.txt"
_CHARS74K_CLASSES = {
    f"Sample{number:03}": character
    for number, character in enumerate(string.digits + string.ascii_uppercase + string.ascii_lowercase, 1)
}


def _create_sample(text: str, origin: object, image_path: Path) -> Sample:
    return Sample(text, str(origin), ImageFile(str(image_path.absolute())))


def _get_label_path(image_path: Path) -> Path:
    # Line segmenters write 0001.bin.png and 0001.nrm.png for a single 0001.gt.txt.
    stem = re.sub(r"\.(bin|nrm)$", "", image_path.stem)
    return image_path.with_name(stem + PAIR_SUFFIX)


def _read_pair(label_path: Path, image_path: Path, encoding: str | None) -> Sample | Problem:
    try:
        lines = read_text(label_path, encoding, ENCODING_ADVICE).split("\n")
    except InputError as error:
        return Problem(f"{label_path}:1", "unreadable label", str(error))
    text = "\n".join(filter(str.strip, lines))
    if "\n" in text:
        return Problem(f"{label_path}:2", MALFORMED, "more than one line of text", text)
    return _create_sample(text, f"{label_path}:1", image_path)


def read_pairs(path: Path, options: LabelOptions) -> Iterator[Sample | Problem]:
    """Read the `NAME.gt.txt` file `path`, or all such files under the directory `path`, with their images."""
    files = list_files(path if path.is_dir() else path.parent)
    label_by_image = {file: _get_label_path(file) for file in files if is_image_file(file)}
    image_by_label = {label_path: image_path for image_path, label_path in label_by_image.items()}
    label_paths = [file for file in files if file.name.endswith(PAIR_SUFFIX)] if path.is_dir() else [path]
    for label_path in label_paths:
        image_path = image_by_label.get(label_path) or Path(str(label_path)[: -len(PAIR_SUFFIX)] + ".png")
        yield _read_pair(label_path, image_path, options.encoding)
    if path.is_dir():
        existing_labels = set(label_paths)
        for image_path, label_path in label_by_image.items():
            if label_path not in existing_labels:
                yield Problem(str(image_path), "no label", f"no {label_path.name}")


def read_class_directories(path: Path, options: LabelOptions) -> Iterator[Sample | Problem]:
    """Label each image under `path` with the name of its directory."""
    for image_path in filter(is_image_file, list_files(path)):
        if path in (image_path, image_path.parent):
            yield Problem(str(image_path), "no label", "not inside a class directory")
        else:
            class_name = image_path.parent.name
            yield _create_sample(_CHARS74K_CLASSES.get(class_name, class_name), image_path, image_path)


def read_file_names(path: Path, options: LabelOptions) -> Iterator[Sample | Problem]:
    """Label each image under `path` with its stem, without a trailing `_NUMBER`."""
    for image_path in filter(is_image_file, list_files(path)):
        yield _create_sample(re.sub(r"_[0-9]+$", "", image_path.stem), image_path, image_path)
