"""Labels of whole images, in which each line has a box."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ppocr.data.label_file import LabelFile
from ppocr.data.labelled_image import LabelledRegion
from ppocr.data.lists import unquote_cell
from ppocr.data.locate import Entry, Row, is_image_file, list_files, resolve_rows
from ppocr.data.sample import MALFORMED, LabelOptions, Problem
from ppocr.imaging.crop import to_quad

PPOCRLABEL = re.compile(r'[^\t]+\t *"?\[ *\{.*"(transcription|points)"')
ICDAR_BOX = re.compile(r"((?: *-?\d+(?:\.\d+)? *,){8})(.*)")


def _create_region(origin: str, points: list[list[float]], text: str, ignored: bool) -> LabelledRegion:
    quad = to_quad(points)
    polygon = tuple((float(x), float(y)) for x, y in points) if len(points) > 4 else quad
    return LabelledRegion(polygon, quad, text, ignored, origin)


def parse_ppocrlabel(file: LabelFile) -> Iterator[Row | Problem]:
    """Parse `name<TAB>JSON list of boxes` rows. A spreadsheet may have quoted either field."""
    for origin, line in file.list_rows():
        name_field, _, boxes_field = line.partition("\t")
        try:
            boxes = list(json.loads(unquote_cell(boxes_field.strip())))
        except (ValueError, TypeError, RecursionError):
            yield Problem(origin, MALFORMED, f"not a name, a tab and a JSON list of boxes: {line[:60]!r}")
            continue
        regions = []
        for box in boxes:
            try:
                regions.append(_parse_ppocrlabel_box(origin, box))
            except (ValueError, TypeError, KeyError, OverflowError):
                yield Problem(origin, MALFORMED, f"a box needs a transcription and 2, 4 or more points: {box!r:.80}")
        yield Row(origin, unquote_cell(name_field.strip()), "", tuple(regions))


def _parse_ppocrlabel_box(origin: str, box: dict) -> LabelledRegion:
    text = box["transcription"]
    if not isinstance(text, str):
        raise TypeError
    ignored = text in ("###", "*") or bool(box.get("difficult"))
    return _create_region(origin, box["points"], text, ignored)


def resolve_ppocrlabel_rows(rows: list[Row | Problem], label_path: Path, options: LabelOptions) -> Iterator[Entry]:
    """Resolve the image names of `rows`.

    PPOCRLabel writes `DIRECTORY/image` in a label file inside DIRECTORY, which may have been renamed since.
    """
    directory = label_path.absolute().parent
    roots = [options.data_dir, directory.resolve().parent, directory]
    prefixes = {row.name.replace("\\", "/").rpartition("/")[0] for row in rows if isinstance(row, Row)}
    if len(prefixes) == 1:
        (prefix,) = prefixes
        if not any((root / prefix).is_dir() for root in roots if root):
            rows = [row._replace(name=row.name[len(prefix) + 1 :]) if isinstance(row, Row) else row for row in rows]
            roots = [options.data_dir, directory]
    return resolve_rows(rows, roots)


def read_icdar_pages(path: Path, options: LabelOptions) -> Iterator[Entry]:
    """Read the file `path`, or a directory of them. `gt_NAME.txt` or `NAME.txt` holds the boxes of the image NAME."""
    label_paths = [file for file in list_files(path) if file == path or file.suffix == ".txt"]
    image_directory = options.data_dir or (path if path.is_dir() else path.parent)
    images_by_stem = defaultdict(list)
    for image_path in filter(is_image_file, list_files(image_directory)):
        images_by_stem[image_path.stem].append(image_path)
    for label_path in label_paths:
        stem = label_path.stem if label_path.stem in images_by_stem else label_path.stem.removeprefix("gt_")
        has_label_name = label_path == path or stem != label_path.stem or stem in images_by_stem
        if not has_label_name and not _contains_boxes(label_path, options):
            continue
        matches = images_by_stem.get(stem, [])
        siblings = [image_path for image_path in matches if image_path.parent == label_path.parent]
        candidates = siblings or matches or [label_path.with_name(f"{stem}.jpg")]
        image_names = [str(image_path.absolute()) for image_path in candidates]
        rows = _parse_icdar_page(LabelFile.read(label_path, options), image_names)
        yield from resolve_rows(rows, [label_path.parent])


def _contains_boxes(path: Path, options: LabelOptions) -> bool:
    return any(map(ICDAR_BOX.match, LabelFile.read(path, options).head))


def _parse_icdar_page(file: LabelFile, image_names: list[str]) -> Iterator[Row | Problem]:
    regions = []
    for number, line in file.lines:
        origin = f"{file.path}:{number}"
        match = ICDAR_BOX.match(line)
        if match is None:
            yield Problem(origin, MALFORMED, f"not eight coordinates and a text: {line[:60]!r}")
            continue
        coordinates = [float(value) for value in match[1].split(",")[:8]]
        points = [coordinates[start : start + 2] for start in (0, 2, 4, 6)]
        text = match[2]
        try:
            regions.append(_create_region(origin, points, text, text.strip() == "###"))
        except ValueError:
            yield Problem(origin, MALFORMED, f"coordinates out of range: {line[:60]!r}", text)
    if len(image_names) == 1:
        yield Row(str(file.path), image_names[0], "", tuple(regions))
        return
    advice = f"{image_names[0]} or {image_names[1]}? Pass --data-dir"
    for region in regions:
        if not region.ignored:
            yield Problem(region.origin, "several images", advice, region.text)
