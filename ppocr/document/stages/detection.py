"""The detection stage: from an image to text boxes and ruling lines."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ppocr.detection.loading import TextDetector
from ppocr.document.stages.boxes import TextBox
from ppocr.imaging.polygon import deskew_page, interpolate_edges, measure_polygon
from ppocr.recognition.predictor import MAX_ASPECT_RATIO

NO_RULES = np.empty((0, 2, 2), np.float32)
_SAMPLE_FRACTIONS = np.linspace(0.05, 0.95, 10)  # where a box's centerline is compared with known text


@dataclass(frozen=True, kw_only=True)
class DetectionOptions:
    """When an image is itself the crop of one line. Such a line has no background around it for the detector to see."""

    max_crop_thickness: int = 128  # pixels, of the image's shorter side
    min_crop_coverage: float = 0.4  # the fraction of the image that its only box covers
    undetected_crop_score: float = 0.85  # the box's score if nothing was detected; otherwise it is 1


def detect_boxes(detector: TextDetector, image: np.ndarray, angle: float = 0) -> tuple[list[TextBox], np.ndarray]:
    """Return the text boxes and the K x 2 x 2 ruling lines of a BGR image, in its pixels.

    Args:
        detector: One without `detect_page`, such as PP-OCR's, finds no ruling lines.
        image: H x W x 3.
        angle: The direction of the text, in radians. The detector sees the image rotated so that this is horizontal.
    """
    if angle:
        rotated_image, to_original = deskew_page(image, angle)
        matrix, offset = to_original[:, :2].T, to_original[:, 2]
        boxes, rules = detect_boxes(detector, rotated_image)
        return [box._replace(polygon=box.polygon @ matrix + offset) for box in boxes], rules @ matrix + offset
    if hasattr(detector, "detect_page"):
        regions, rules = detector.detect_page(image)
    else:
        regions, rules = detector.detect(image), NO_RULES
    return [TextBox(region.points, region.score) for region in regions if _is_recognizable(region.points)], rules


def expand_line_crop(boxes: list[TextBox], image_size: tuple[int, int], options: DetectionOptions) -> list[TextBox]:
    """Return one box around the whole image if that is the crop of a line, or else `boxes`."""
    width, height = image_size
    frame = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    if min(image_size) > options.max_crop_thickness or len(boxes) > 1 or not _is_recognizable(frame):
        return boxes
    if not boxes:
        return [TextBox(frame, options.undetected_crop_score)]
    covered_area = cv2.contourArea(boxes[0].polygon.clip(0, image_size).astype(np.float32))
    return [TextBox(frame)] if covered_area >= options.min_crop_coverage * width * height else boxes


def _is_recognizable(polygon: np.ndarray) -> bool:
    short_side, long_side = sorted(measure_polygon(polygon))
    return 0 < long_side <= MAX_ASPECT_RATIO * short_side


def remove_known_boxes(
    boxes: list[TextBox], known_polygons: Sequence[np.ndarray], image_size: tuple[int, int]
) -> list[TextBox]:
    """Return the boxes whose centerline lies mostly outside `known_polygons`, such as a PDF's own lines."""
    if not boxes or not known_polygons:
        return boxes
    width, height = image_size
    known_mask = np.zeros((height, width), np.uint8)
    for polygon in known_polygons:  # in one call, overlaps would cancel out
        cv2.fillPoly(known_mask, [np.rint(polygon).astype(np.int32)], 1)

    def is_known(box: TextBox) -> bool:
        top, bottom = interpolate_edges(box.polygon, _SAMPLE_FRACTIONS)
        x, y = ((top + bottom) / 2).clip(0, (width - 1, height - 1)).astype(int).T
        return bool(known_mask[y, x].mean() >= 0.5)

    return [box for box in boxes if not is_known(box)]
