"""Tunes a recognizer and a detector on a user's labelled whole images, into one directory, within a time limit."""

import contextlib
import logging
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from ppocr.config.settings import Config
from ppocr.data.labelled_image import LabelledImage
from ppocr.data.sample import LabelSet, Sample
from ppocr.detection.datasets import LabelledPage
from ppocr.detection.loading import DETECTOR_SUBDIRECTORY, TextDetector, find_tuned_detector
from ppocr.detection.matching import match_polygons
from ppocr.detection.predictor import EMBEDDED_NAME, Detector
from ppocr.detection.spec import DetectionSpec
from ppocr.document.reader import Reader
from ppocr.engine.local_ranks import get_local_rank_count
from ppocr.errors import ImageError
from ppocr.imaging.polygon import measure_polygon
from ppocr.runtime import model_directory as files
from ppocr.runtime.backends import find_gpu
from ppocr.workflows.finetune import (
    TrainingRun,
    TuningResult,
    require_tunable,
    restore_model,
    split_samples,
    train_and_export,
    tune_recognizer,
)
from ppocr.workflows.page_evaluation import score_pages, sum_page_counts
from ppocr.workflows.page_labels import format_label_row, get_labelled_boxes
from ppocr.workflows.page_scoring import PageCounts
from ppocr.workflows.recipe import TRAINING_LIST, VALIDATION_LIST
from ppocr.workflows.time_limit import TimeLimit
from ppocr.workflows.tuning_directory import DATA, TuningDirectory

log = logging.getLogger(__name__)

_RECOGNIZER_TIME_FRACTION = 0.6
_MAX_VALIDATION_IMAGES = 40
_EPOCH_SIZE, _MAX_CROPS_PER_IMAGE = 1024, 300
_MAX_JOINED_FRACTION = 0.7  # the labels are word boxes if joining neighbours leaves under this fraction of them


class LabelledPages(NamedTuple):
    images: list[LabelledImage]
    lines: LabelSet  # the same labels, as crops


class PageTuningResult(NamedTuple):
    recognizer: TuningResult
    detector_run: TrainingRun
    detector_regression: str | None  # why the tuned detector was discarded, or None if it was kept
    validation_image_count: int
    before: PageCounts
    after: PageCounts  # of the models in the output directory


def finetune_pages(
    labels: LabelledPages,
    validation_labels: LabelledPages | None,
    model: str,
    detector: str | None,
    output_directory: Path,
    start_time: float,
    minutes: float,
    use_gpu: bool,
) -> PageTuningResult:
    """Tune the recognizer, then the detector. Each is kept only if it does no worse on the validation images."""
    time_limit = TimeLimit(minutes, start_time, end_fraction=_RECOGNIZER_TIME_FRACTION)
    recognizer_directory = files.find_model(model)
    detector_directory = files.find_model(detector or find_tuned_detector(recognizer_directory) or EMBEDDED_NAME)
    detector_directory = find_tuned_detector(detector_directory) or detector_directory
    require_tunable(recognizer_directory, output_directory)
    require_tunable(detector_directory, output_directory / DETECTOR_SUBDIRECTORY)
    spec = files.read_spec(detector_directory, DetectionSpec)
    validation_set = validation_labels.lines if validation_labels else None
    inputs = {*labels.lines.iterate_files(), *(validation_set.iterate_files() if validation_set else ())}
    output = TuningDirectory(output_directory / DETECTOR_SUBDIRECTORY, (TRAINING_LIST, VALIDATION_LIST), inputs)
    training_lines, validation_lines = split_samples(labels.lines, validation_set)
    training, validation = _split_images(labels, validation_labels, validation_lines)

    before = baseline = _score_models(recognizer_directory, detector_directory, validation)

    def accept_recognizer(export_directory: Path) -> bool:
        nonlocal baseline
        counts = _score_models(export_directory, detector_directory, validation)
        if counts.f_score < baseline.f_score:
            return False
        baseline = counts
        return True

    recognizer_result = tune_recognizer(
        training_lines, validation_lines, inputs, model, output_directory, time_limit, use_gpu, accept_recognizer
    )

    time_limit = TimeLimit(minutes, start_time, start_fraction=_RECOGNIZER_TIME_FRACTION)
    spec = spec.replace_fields(margin=estimate_margin(Detector(detector_directory), spec.margin, training))
    with output.open_work_directory() as work_directory:
        for name, images in (TRAINING_LIST, training), (VALIDATION_LIST, validation):
            rows = (format_label_row(Path(image.name).absolute(), get_labelled_boxes(image)) for image in images)
            (work_directory / DATA / name).write_text("".join(rows), "utf-8")
        schedule, on_gpu = time_limit.schedule_training(), find_gpu(use_gpu)
        config = _create_detector_config(detector_directory, spec, work_directory, training, schedule.minutes, on_gpu)
        run = train_and_export(config, work_directory, 1 if on_gpu else get_local_rank_count(), schedule.deadline)
        after = _score_models(output_directory, run.export_directory, validation)
        if regression := find_detector_regression(baseline, after):
            restore_model(detector_directory, run.export_directory)
            after = baseline
        output.publish_model(run.export_directory)
    return PageTuningResult(recognizer_result, run, regression, len(validation), before, after)


def find_detector_regression(before: PageCounts, after: PageCounts) -> str | None:
    """Return the reason to discard a tuned detector, or None. Both counts must come from the same recognizer."""
    # The F-score alone can rise while short boxes are lost, because it weights a box by its characters.
    if after.missed > before.missed:
        return f"it missed {after.missed:,} boxes, and the starting one {before.missed:,}"
    if after.f_score < before.f_score:
        return f"its character F-score was {after.f_score:.2%}, and the starting one's {before.f_score:.2%}"
    return None


def estimate_margin(detector: TextDetector, max_margin: float, images: Sequence[LabelledImage]) -> float:
    """Return the margin that keeps a detector's boxes at their size after it learns labels that include a margin."""
    ratios = []
    for image in images[:: len(images) // 10 + 1]:
        with contextlib.suppress(ImageError):  # the check of the labels has reported it
            detected = [region.points for region in detector.detect(image.load())]
            labelled = [np.array(region.quad, np.float32) for region in image.regions if not region.ignored]
            ratios += [
                min(measure_polygon(detected[k])) / min(measure_polygon(labelled[j]))
                for k, j in match_polygons(detected, labelled).pairs
            ]
    if not ratios:
        return max_margin
    return round(min(max((median(ratios) - 1) / 2, 0), max_margin), 3)


def _split_images(
    labels: LabelledPages, validation_labels: LabelledPages | None, validation_lines: Sequence[Sample]
) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """Return the training images, and up to `_MAX_VALIDATION_IMAGES` of those that hold `validation_lines`."""
    names = {sample.name for sample in validation_lines}
    training = [image for image in labels.images if validation_labels or image.name not in names]
    validation = [image for image in (validation_labels or labels).images if image.name in names]
    return training, validation[:: len(validation) // (_MAX_VALIDATION_IMAGES + 1) + 1]


def _score_models(recognizer: Path, detector: Path, images: Sequence[LabelledImage]) -> PageCounts:
    counts = sum_page_counts(score_pages(Reader(recognizer, detector=detector), images))
    log.info(
        "%d held-out images: character F-score %.1f%%, %d boxes missed",
        len(images),
        100 * counts.f_score,
        counts.missed,
    )
    return counts


def _has_word_boxes(images: Sequence[LabelledImage]) -> bool:
    sample = images[:: len(images) // 20 + 1]
    box_count = sum(len(LabelledPage(image, False).get_lines()[0]) for image in sample)
    joined_count = sum(len(LabelledPage(image, True).get_lines()[0]) for image in sample)
    return joined_count < _MAX_JOINED_FRACTION * box_count


def _create_detector_config(
    model: Path, spec: DetectionSpec, directory: Path, images: Sequence[LabelledImage], minutes: float, use_gpu: bool
) -> Config:
    word_boxes = _has_word_boxes(images)

    def describe_dataset(name: str) -> dict[str, Any]:
        return {
            "name": "SimpleDataSet",
            "label_file_list": [directory / DATA / name],
            "label_format": "ppocrlabel",
            "word_boxes": word_boxes,
        }

    return Config.model_validate(
        {
            "Global": {
                "use_gpu": use_gpu,
                "pretrained_model": EMBEDDED_NAME if model.parent == files.EMBEDDED else str(model.absolute()),
                "save_model_dir": directory / "run",
                "save_inference_dir": directory / "run" / "inference",
                "epoch_num": max(round(_MAX_CROPS_PER_IMAGE * len(images) / _EPOCH_SIZE), 1),
                "max_minutes": round(minutes, 2),
                "ema_decay": 0.99,
                "freeze_norm_from": 0,
                "print_batch_step": 100,
                "eval_batch_step": 1000,
                "use_visualdl": False,
            },
            "Optimizer": {
                "name": "Muon",
                "clip_norm": 3,
                "lr": {"name": "Linear", "learning_rate": 0.0008, "warmup_share": 0.03, "hold": 0.2},
            },
            "Architecture": {"model_type": "det", **spec.architecture},
            "Loss": {"name": "LineLoss"},
            "PostProcess": {"thresh": spec.threshold, "box_thresh": spec.least_score, "margin": spec.margin},
            "Metric": {"name": "DetMetric", "main_indicator": "hmean"},
            "Train": {
                "dataset": describe_dataset(TRAINING_LIST)
                | {"ratio_list": _EPOCH_SIZE / len(images), "cache_megabytes": 300},
                "loader": {"batch_size_per_card": 8},
            },
            "Eval": {"dataset": describe_dataset(VALIDATION_LIST)},
        }
    )
