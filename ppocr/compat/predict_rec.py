"""tools/infer/predict_rec.py: PaddleOCR's flags and output files for `Recognizer`."""

import argparse
import filecmp
import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ppocr.compat.flags import create_parser, parse_flags
from ppocr.compat.recognition_flags import add_recognition_flags, check_flags_against_model, get_model_settings
from ppocr.compat.result_file import ScoredText, report_predictions, require_all_read, write_rows
from ppocr.document.recognizer import Recognizer
from ppocr.outputs import Outputs
from ppocr.workflows.inputs import escape_field, list_images

log = logging.getLogger(__name__)

_REVIEW_THRESHOLD = 0.99
_DIFFERENCES_PATH = Path("error_file/gt_diff.txt")


def main(arguments: Sequence[str]) -> None:
    flags = _parse_arguments(arguments)
    paths = list_images(flags.image_dir)
    recognizer = Recognizer(processes=True, **get_model_settings(flags))
    check_flags_against_model(flags, recognizer.spec)
    labels = _read_labels_by_name(flags.rec_label_path) if flags.rec_label_path else None
    review_path = flags.acc_save_path / "acc_list.txt" if flags.acc_save_path else None
    list_paths = [path for path in (None if labels is None else _DIFFERENCES_PATH, review_path) if path]
    outputs = Outputs([*paths, flags.rec_label_path, flags.rec_char_dict_path])
    outputs.check_paths(flags.rec_save_path, *list_paths)
    for list_path in list_paths:
        _check_copies(outputs, list_path.parent, paths)

    predictions = report_predictions(paths, recognizer.read_many(paths), flags.rec_save_path)
    outputs.failed_inputs.update(set(paths) - set(predictions))
    if labels is not None:
        _write_differences(outputs, predictions, labels)
    if review_path:
        _write_low_scores(outputs, predictions, review_path)
    require_all_read(len(paths), len(predictions))


def _parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = create_parser("Recognize crops of single lines.")
    add_recognition_flags(parser)
    parser.add_argument("--rec_save_path", type=Path, help="The result file: a name and a text on each row.")
    parser.add_argument("--rec_label_path", type=Path, help="Labels to compare with; differences go to error_file/.")
    parser.add_argument(
        "--acc_save_path", type=Path, help=f"A directory for the images that score under {_REVIEW_THRESHOLD}."
    )
    return parse_flags(parser, arguments)


def _read_labels_by_name(path: Path) -> dict[str, str]:
    from ppocr.data.labels import read_labels

    return {Path(sample.name).name: sample.text for sample in read_labels(path).samples}


def _write_differences(outputs: Outputs, predictions: Mapping[str, ScoredText], labels: Mapping[str, str]) -> None:
    labelled_paths = [path for path in predictions if Path(path).name in labels]
    rows = {}
    for path in labelled_paths:
        name, text = Path(path).name, predictions[path].text
        if text != labels[name]:
            rows[path] = f"diff{escape_field(name)}:{escape_field(text)} ---{labels[name]}"
    _write_list_with_copies(outputs, _DIFFERENCES_PATH, rows)
    log.info(
        "%d of %d labelled images differ from their labels: see %s", len(rows), len(labelled_paths), _DIFFERENCES_PATH
    )


def _write_low_scores(outputs: Outputs, predictions: Mapping[str, ScoredText], list_path: Path) -> None:
    low_scores = sorted((score, path, text) for path, (text, score) in predictions.items() if score < _REVIEW_THRESHOLD)
    rows = {
        path: f"{escape_field(Path(path).name)}\t{escape_field(text)}\t{score:.4f}" for score, path, text in low_scores
    }
    _write_list_with_copies(outputs, list_path, rows)


def _write_list_with_copies(outputs: Outputs, list_path: Path, rows_by_image: Mapping[str, str]) -> None:
    write_rows(outputs, list_path, rows_by_image.values())
    for copy, source in _map_copies_to_sources(list_path.parent, rows_by_image).items():
        with outputs.stage_file(copy, failures=()) as temporary_path:  # complete, whichever other inputs failed
            temporary_path.write_bytes(source.read_bytes())


def _check_copies(outputs: Outputs, directory: Path, paths: Iterable[str]) -> None:
    sources = _map_copies_to_sources(directory, paths)
    outputs.check_paths(*sources, recognize=lambda copy: filecmp.cmp(copy, sources[copy], shallow=False))


def _map_copies_to_sources(directory: Path, paths: Iterable[str]) -> dict[Path, Path]:
    """An image that is in `directory` already needs no copy."""
    sources = map(Path, paths)
    return {
        directory / path.name: path for path in sources if not (directory.is_dir() and directory.samefile(path.parent))
    }
