"""The detector's flags, which predict_det.py and predict_system.py share."""

import argparse
from contextlib import suppress
from pathlib import Path

from ppocr.compat.flags import parse_count
from ppocr.detection.loading import TextDetector, load_detector
from ppocr.runtime.cpu import count_usable_cores

_DB_SETTINGS = "thresh", "box_thresh", "unclip_ratio"
_MAX_DB_SETTING = 10


def add_detection_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--det_model_dir", help="An exported detector, ours or PP-OCR's. The default is embedded.")
    parser.add_argument(
        "--draw_img_save_dir",
        type=Path,
        default="inference_results",
        help="The directory for the result file and the drawings. The default is %(default)s.",
    )
    parser.add_argument("--page_num", type=parse_count, default=0, help="How many pages of a PDF. The default is all.")
    parser.add_argument("--det_box_type", choices=["quad", "poly"], default="quad", help="poly follows curved lines.")
    for name in _DB_SETTINGS:
        parser.add_argument(f"--det_db_{name}", type=_parse_db_setting, metavar="X", help="For a PP-OCR detector.")


def create_detector(flags: argparse.Namespace, default_directory: Path | None = None) -> TextDetector:
    settings = {name: value for name in _DB_SETTINGS if (value := getattr(flags, f"det_db_{name}")) is not None}
    return load_detector(flags.det_model_dir or default_directory, flags.cpu_threads or count_usable_cores(), settings)


def _parse_db_setting(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= _MAX_DB_SETTING:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number from 0 to {_MAX_DB_SETTING}, not {text!r}")
