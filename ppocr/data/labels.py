"""Reading a label file or directory in any supported format."""

import dataclasses
import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from ppocr.data import database, directories, lists, regions, table, tfrecord, workbook
from ppocr.data.formats import detect_format_by_content, detect_format_by_name, find_labels_in_directory
from ppocr.data.label_file import LabelFile
from ppocr.data.labelled_image import LabelledImage
from ppocr.data.locate import Entry, Row, list_image_roots, resolve_rows
from ppocr.data.sample import IGNORED, LabelOptions, LabelSet, Problem, Sample
from ppocr.errors import InputError

log = logging.getLogger(__name__)

# A parser's format is one text file of image names and texts. A reader finds the images itself.
_PARSERS: dict[str, Callable[[LabelFile], Iterable[Row | Problem]]] = {
    "list": lists.parse_list,
    "csv": table.parse_csv,
    "ppocrlabel": regions.parse_ppocrlabel,
    "icdar-words": lists.parse_icdar_words,
    "baidu": lists.parse_baidu,
    "doctr": lists.parse_doctr,
    "mjsynth": lists.parse_mjsynth,
}
_READERS: dict[str, Callable[[Path, LabelOptions], Iterable[Entry]]] = {
    "icdar-pages": regions.read_icdar_pages,
    "xlsx": workbook.read_workbook,
    "lmdb": database.read_databases,
    "tfrecord": tfrecord.read_shards,
    "gt-pairs": directories.read_pairs,
    "class-folders": directories.read_class_directories,
    "file-names": directories.read_file_names,
}
LABEL_FORMATS = (*_PARSERS, *_READERS)
_DEFAULT_OPTIONS = LabelOptions()


def read_labels(path: Path, options: LabelOptions = _DEFAULT_OPTIONS) -> LabelSet:
    """Return the line samples of the label file or directory `path`, in order. No image is opened.

    Raises:
        InputError: If `path` cannot be read, is ambiguous under `options`, or holds no samples.
    """
    label_format, entries = _read_entries(path, options)
    samples = []
    problems = []
    ignored_count = 0
    for entry in entries:
        for row in entry.iterate_samples() if isinstance(entry, LabelledImage) else (entry,):
            if isinstance(row, Sample):
                samples.append(row)
            elif row.reason == IGNORED:
                ignored_count += 1
            else:
                problems.append(row)
    if ignored_count:
        log.info("%s: boxes left out as %s: %d", path, IGNORED, ignored_count)
    if not samples:
        cause = _describe_first(problems)
        raise InputError(f"{path}: holds no samples in the format {label_format!r} (see --label-format){cause}")
    _replace_no_break_spaces(samples)
    return LabelSet(samples, problems, label_format)


def read_all_labels(paths: Iterable[Path], options: LabelOptions) -> LabelSet:
    """Concatenate the results of `read_labels` for each of `paths`."""
    label_sets = [read_labels(path, options) for path in paths]
    return LabelSet(
        [sample for label_set in label_sets for sample in label_set.samples],
        [problem for label_set in label_sets for problem in label_set.problems],
        ", ".join(dict.fromkeys(label_set.label_format for label_set in label_sets)),
    )


def read_labelled_images(
    path: Path, options: LabelOptions = _DEFAULT_OPTIONS
) -> tuple[list[LabelledImage], list[Problem]]:
    """Return the whole images labelled in `path`, including those without text, and the invalid rows."""
    label_format, entries = _read_entries(path, options)
    images = [entry for entry in entries if isinstance(entry, LabelledImage)]
    problems = [entry for entry in entries if isinstance(entry, Problem)]
    if not images:
        raise InputError(
            f"{path}: read as {label_format!r}, it holds no whole images with boxes (see --label-format)"
            + _describe_first(problems)
        )
    return images, problems


def _describe_first(problems: list[Problem]) -> str:
    return f"; {problems[0].origin}: {problems[0].detail}" if problems else ""


def _replace_no_break_spaces(samples: list[Sample]) -> None:
    """Text pasted from the web has no-break spaces, which look the same as ordinary ones in an image."""
    indices = [index for index, sample in enumerate(samples) if "\xa0" in sample.text]
    if indices:
        log.info("%s: no-break spaces are read as spaces, in %d labels", samples[indices[0]].origin, len(indices))
    for index in indices:
        samples[index] = dataclasses.replace(samples[index], text=samples[index].text.replace("\xa0", " "))


def _read_entries(path: Path, options: LabelOptions) -> tuple[str, list[Entry]]:
    """Return the format and the entries of `path`."""
    if options.label_format not in (None, *LABEL_FORMATS):
        raise InputError(f"{options.label_format!r} is not a label format; choose from {', '.join(LABEL_FORMATS)}")
    try:
        path.stat()
        label_format, entries = _open_entries(path, options)
        return label_format, list(entries)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from error


def _open_entries(path: Path, options: LabelOptions) -> tuple[str, Iterable[Entry]]:
    label_format = options.label_format or detect_format_by_name(path)
    if path.suffix.lower() in workbook.OTHER_WORKBOOK_SUFFIXES:
        raise InputError(f"{path}: this workbook format is not supported; save it as .xlsx or .csv")
    if path.is_dir() and (label_format == "xlsx" or label_format not in _READERS):
        path, detected_format = find_labels_in_directory(path, options)
        label_format = label_format or detected_format
    if label_format is None or label_format in _PARSERS:
        file = LabelFile.read(path, options)
        if not file.lines:
            raise InputError(f"{path}: the label file is empty")
        label_format = label_format or detect_format_by_content(file)
        if label_format is None:
            raise InputError(
                f"{path}: no image name and text in rows such as {file.head[0][:60]!r}; "
                "give their separator with --delimiter, or the format with --label-format"
            )
        if label_format in _PARSERS:
            rows = _PARSERS[label_format](file)
            if label_format == "ppocrlabel":
                return label_format, regions.resolve_ppocrlabel_rows(list(rows), path, options)
            return label_format, resolve_rows(rows, list_image_roots(path, options))
    return label_format, _READERS[label_format](path, options)
