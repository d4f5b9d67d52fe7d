"""The one path from a page's content to its blocks. The command, `Reader`, the server and the Ray job all use it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from ppocr.detection.loading import TextDetector
from ppocr.document.layout.analysis import analyze_layout
from ppocr.document.sources.content import PageContent
from ppocr.document.stages.boxes import MapTasks, TextBox
from ppocr.document.stages.detection import DetectionOptions, detect_boxes, expand_line_crop, remove_known_boxes
from ppocr.document.stages.filtering import FilterOptions, filter_boxes
from ppocr.document.stages.merging import MergingOptions, merge_fragments
from ppocr.document.stages.orientation import (
    OrientationOptions,
    estimate_page_angle,
    orient_box,
    select_detection_angle,
)
from ppocr.document.stages.recognition import RecognitionOptions, build_line, recognize_boxes, to_page_points
from ppocr.document.stages.splitting import SplittingOptions, split_boxes
from ppocr.document.types import Page, Points
from ppocr.recognition.predictor import RecognitionPredictor
from ppocr.text.options import DecodeOptions


@dataclass(frozen=True, kw_only=True)
class PipelineOptions:
    """Every threshold of the stages."""

    detection: DetectionOptions = field(default_factory=DetectionOptions)
    orientation: OrientationOptions = field(default_factory=OrientationOptions)
    merging: MergingOptions = field(default_factory=MergingOptions)
    splitting: SplittingOptions = field(default_factory=SplittingOptions)
    recognition: RecognitionOptions = field(default_factory=RecognitionOptions)
    filtering: FilterOptions = field(default_factory=FilterOptions)


class OcrResult(NamedTuple):
    """The recognized boxes that hold text, those that do not, and the K x 2 x 2 ruling lines, in an image's pixels."""

    boxes: list[TextBox]
    rejected_boxes: list[TextBox]
    rules: np.ndarray


@dataclass(frozen=True)
class OcrPipeline:
    """Detect, orient, merge, split at rules, recognize, filter, and analyze layout. Safe to share between threads.

    Attributes:
        get_detector, get_predictor: Return the networks. They are not called for a page that needs no OCR.
        options: The thresholds.
    """

    get_detector: Callable[[], TextDetector]
    get_predictor: Callable[[], RecognitionPredictor]
    options: PipelineOptions = field(default_factory=PipelineOptions)

    def read_content(
        self, content: PageContent, decode_options: DecodeOptions | None = None, map_tasks: MapTasks = map
    ) -> Page:
        """Combine a PDF's own text with OCR of the regions that need it. The arguments are as in `read_image`."""
        lines = list(content.lines)
        rules = [content.rules]
        rejected_boxes: list[Points] = []
        for left, top, right, bottom in content.ocr_regions:
            offset = left, top
            known_polygons = [line.polygon - offset for line in lines]
            region = content.ocr_image[top:bottom, left:right]
            may_be_line_crop = content.dpi is None  # a PDF's small images are mostly icons
            result = self.read_image(region, decode_options, map_tasks, known_polygons, may_be_line_crop)
            lines += [build_line(box, offset, content.size) for box in result.boxes]
            rejected_boxes += [to_page_points(box.polygon, offset, content.size) for box in result.rejected_boxes]
            rules.append(result.rules + offset)
        image = content.ocr_image if len(content.ocr_regions) else None
        blocks = analyze_layout(lines, np.concatenate(rules), content.size, image)
        return Page(
            blocks,
            *content.size,
            dpi=content.dpi,
            rejected_count=len(rejected_boxes),
            rejected_boxes=tuple(rejected_boxes),
        )

    def read_image(
        self,
        image: np.ndarray,
        decode_options: DecodeOptions | None = None,
        map_tasks: MapTasks = map,
        known_polygons: Sequence[np.ndarray] = (),
        may_be_line_crop: bool = False,
    ) -> OcrResult:
        """Run the OCR stages.

        Args:
            image: H x W x 3, in BGR.
            decode_options: What a line may hold.
            map_tasks: An ordered `map`, which runs all the networks' work as short tasks. It may spread them over
                threads, or raise to cancel the page.
            known_polygons: Lines whose text is known. Boxes that they cover are not recognized.
            may_be_line_crop: Whether a small image may be recognized whole, as one line.
        """
        options = self.options
        height, width = image.shape[:2]

        def run_detector(angle: float) -> tuple[list[TextBox], np.ndarray]:
            ((boxes, rules),) = map_tasks(partial(detect_boxes, self.get_detector(), image), [angle])
            if may_be_line_crop:
                boxes = expand_line_crop(boxes, (width, height), options.detection)
            return remove_known_boxes(boxes, known_polygons, (width, height)), rules

        def run_recognizer(boxes: list[TextBox]) -> list[TextBox]:
            return recognize_boxes(self.get_predictor(), image, boxes, decode_options, options.recognition, map_tasks)

        boxes, rules = run_detector(0)
        if not boxes:
            return OcrResult([], [], rules)
        page_angle, boxes = estimate_page_angle(boxes, run_recognizer, options.orientation)
        if page_angle is not None:
            if detection_angle := select_detection_angle(page_angle, options.orientation):
                boxes, rules = run_detector(detection_angle)  # the detector is most accurate on upright text
            boxes = [orient_box(box, page_angle, options.orientation) for box in boxes]
        boxes = merge_fragments(boxes, page_angle or 0, options.merging)
        boxes = split_boxes(boxes, rules, options.splitting)
        boxes = run_recognizer(boxes)
        boxes, rejected_boxes = filter_boxes(boxes, options.filtering)
        return OcrResult(boxes, rejected_boxes, rules)
