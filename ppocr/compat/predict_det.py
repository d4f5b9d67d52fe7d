"""tools/infer/predict_det.py: PaddleOCR's flags and output files for a detector."""

from collections.abc import Sequence

from ppocr.compat.detection_flags import add_detection_flags, create_detector
from ppocr.compat.flags import create_parser, parse_flags
from ppocr.compat.page_results import PageResults, format_box
from ppocr.compat.result_file import print_log_line
from ppocr.document.layout.order import sort_regions
from ppocr.document.writers.drawing import draw_outlines
from ppocr.errors import ImageError


def main(arguments: Sequence[str]) -> None:
    parser = create_parser("Detect the text lines of whole images and PDFs.")
    add_detection_flags(parser)
    flags = parse_flags(parser, arguments)
    results = PageResults(flags, "det_results.txt", drawing_prefix="det_res_")
    detector = create_detector(flags)
    for reference in results.iterate_pages():
        try:
            image = reference.load_image()
        except ImageError as error:
            results.add_error(reference, error)
            continue
        boxes = [
            format_box(region.points, flags.det_box_type, image) for region in sort_regions(detector.detect(image))
        ]
        print_log_line("ppocr", results.add_page(reference, boxes, draw_outlines(image.copy(), boxes)))
    results.close()
