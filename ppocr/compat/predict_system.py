"""tools/infer/predict_system.py: PaddleOCR's flags and output files for `Reader`."""

import argparse
import itertools
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from ppocr.compat.detection_flags import add_detection_flags, create_detector
from ppocr.compat.flags import create_parser, parse_boolean, parse_flags
from ppocr.compat.page_results import PageResults, format_box
from ppocr.compat.recognition_flags import add_recognition_flags, check_flags_against_model, get_model_settings
from ppocr.compat.result_file import print_log_line
from ppocr.detection.loading import find_tuned_detector
from ppocr.document.reader import Reader
from ppocr.document.sources.content import PageContent
from ppocr.document.sources.document import PageReference
from ppocr.document.types import Line, Page
from ppocr.document.writers.drawing import draw_page
from ppocr.errors import ImageError
from ppocr.imaging.polygon import rectify_crop
from ppocr.runtime.model_directory import find_model


def main(arguments: Sequence[str]) -> None:
    flags = _parse_arguments(arguments)
    results = PageResults(flags, "system_results.txt")
    detector = create_detector(flags, find_tuned_detector(find_model(flags.rec_model_dir)))
    reader = Reader(detector=detector, **get_model_settings(flags))
    check_flags_against_model(flags, reader.spec)

    def filter_and_draw(
        reference: PageReference, content: PageContent, page: Page
    ) -> tuple[np.ndarray, list[Line], np.ndarray]:
        lines = [line for line in page.lines if _compute_mean_score(line) >= flags.drop_score]
        return content.image, lines, draw_page(content.image, Page.from_lines(lines, page.width, page.height))

    crop_paths = (flags.crop_res_save_dir / f"mg_crop_{index}.jpg" for index in itertools.count())
    for reference, result in reader.read_pages(results.iterate_pages(), filter_and_draw, force_ocr=True):
        if isinstance(result, ImageError):
            results.add_error(reference, result)
            continue
        image, lines, drawing = result
        records = [
            {"transcription": line.text, "points": format_box(line.points, flags.det_box_type, image)} for line in lines
        ]
        results.add_page(reference, records, drawing)
        for line in lines:
            print_log_line("ppocr", f"{line.text}, {_compute_mean_score(line):.3f}")
            if flags.save_crop_res:
                results.write_image(next(crop_paths), rectify_crop(image, line.polygon))
    results.close()


def _parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = create_parser("Read whole images and PDFs.")
    add_detection_flags(parser)
    add_recognition_flags(parser)
    parser.add_argument(
        "--drop_score", type=float, default=0.5, help="The minimum mean character score. The default is %(default)s."
    )
    parser.add_argument("--save_crop_res", type=parse_boolean, metavar="BOOL", help="Save each line's crop.")
    parser.add_argument("--crop_res_save_dir", type=Path, default="output", help="The default is %(default)s.")
    return parse_flags(parser, arguments)


def _compute_mean_score(line: Line) -> float:
    return fmean(span.score for span in line.character_spans)
