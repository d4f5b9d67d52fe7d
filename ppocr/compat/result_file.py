"""PaddleOCR's output for crops: a log line for each image, and a file of names and texts."""

import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ppocr.errors import ImageError, InputError
from ppocr.outputs import Outputs
from ppocr.recognition.prediction import LinePrediction
from ppocr.workflows.inputs import escape_field


class ScoredText(NamedTuple):
    text: str
    score: float  # the mean character score, which is what PaddleOCR calls confidence


def print_log_line(logger_name: str, message: str) -> None:
    print(f"{time.strftime('[%Y/%m/%d %H:%M:%S]')} {logger_name} INFO: {message}")


def write_rows(outputs: Outputs, path: Path, rows: Iterable[str]) -> None:
    outputs.write(path, "".join(f"{row}\n" for row in rows).encode(errors="backslashreplace"))


def report_predictions(
    paths: Sequence[str], results: Iterable[LinePrediction | ImageError], save_path: Path | None
) -> dict[str, ScoredText]:
    """Print each of `results`, and write the texts to `save_path`. Return them by path, without the failed images."""
    outputs = Outputs(paths)
    outputs.check_paths(save_path)
    start_time, predictions = time.perf_counter(), {}
    for path, result in zip(paths, results, strict=True):
        if isinstance(result, ImageError):
            print(f"Error: {result}", file=sys.stderr)
            outputs.failed_inputs.add(path)
            continue
        scores = result.alignment[:, 0]
        score = float(scores.mean()) if len(scores) else 0.0
        predictions[path] = ScoredText(result.text, score)
        print_log_line("root", f"Predicts of {escape_field(path)}:{(result.text, round(score, 6))}")
    seconds = time.perf_counter() - start_time
    print_log_line("root", f"Total predict time for {len(predictions)} images, cost: {seconds:.3f}")
    if save_path and predictions:
        rows = (f"{escape_field(Path(path).name)}\t{escape_field(text)}" for path, (text, _) in predictions.items())
        write_rows(outputs, save_path, rows)
    return predictions


def require_all_read(image_count: int, read_count: int) -> None:
    if read_count < image_count:
        raise InputError(f"{image_count - read_count} of {image_count} images could not be read")
