"""`ppocr finetune`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ppocr.cli.label_options import add_label_options
from ppocr.cli.page_options import detector_option
from ppocr.data.labels import read_all_labels
from ppocr.data.sample import LabelOptions
from ppocr.detection.loading import find_tuned_detector
from ppocr.errors import InputError
from ppocr.workflows.page_evaluation import has_whole_images, read_all_labelled_images
from ppocr.workflows.tables import format_table, tabulate_line_scores, tabulate_page_scores

if TYPE_CHECKING:
    from ppocr.workflows.finetune import TrainingRun, TuningResult

_PATH = click.Path(path_type=Path)
_MIN_CONCLUSIVE_STEPS = 200  # a run that timed out before this many steps says nothing about the labels


@click.command()
@click.argument("labels", nargs=-1, required=True, type=_PATH)
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The output directory.")
@click.option(
    "--minutes",
    default=10.0,
    type=click.FloatRange(0, 100_000, min_open=True),
    show_default=True,
    help="The time limit of the whole command.",
)
@click.option("--model", default="lite", metavar="DIR|NAME", show_default=True, help="The model to start from.")
@click.option("--val", multiple=True, type=_PATH, help="Validation labels.  [default: a held-out part of LABELS]")
@detector_option
@click.option("--lines-only", is_flag=True, help="With labels of whole images, tune only the recognizer.")
@click.option("--gpu", is_flag=True, help="Train on a GPU.")
@click.option("--overwrite", is_flag=True, help="Use --out even if it is not empty, replacing an earlier model.")
@add_label_options
def command(
    labels: tuple[Path, ...],
    out: Path,
    minutes: float,
    model: str,
    val: tuple[Path, ...],
    detector: str | None,
    lines_only: bool,
    gpu: bool,
    overwrite: bool,
    label_options: LabelOptions,
) -> None:
    """Tune a model on your labelled crops or whole images, and export it."""
    if out.is_dir() and any(out.iterdir()) and not overwrite:
        raise InputError(f"{out}: is not empty; choose another --out, or pass --overwrite")
    start_time = time.monotonic()
    lines = read_all_labels(labels, label_options)
    validation_lines = read_all_labels(val, label_options) if val else None
    if lines_only or not all(map(has_whole_images, filter(None, (lines, validation_lines)))):
        from ppocr.workflows.finetune import finetune_crops

        _print_line_result(finetune_crops(lines, validation_lines, model, out, start_time, minutes, gpu), out, minutes)
        if earlier_detector := find_tuned_detector(out):
            click.echo(f"{earlier_detector} is from an earlier run, and `ppocr read` still uses it.")
        click.echo(f"Read with it: ppocr predict IMAGES --model {out}")
        return
    from ppocr.workflows.page_finetune import LabelledPages, finetune_pages

    pages = LabelledPages(read_all_labelled_images(labels, label_options), lines)
    validation_pages = None
    if validation_lines:
        validation_pages = LabelledPages(read_all_labelled_images(val, label_options), validation_lines)
    result = finetune_pages(pages, validation_pages, model, detector, out, start_time, minutes, gpu)
    _print_line_result(result.recognizer, out, minutes)
    click.echo(f"On {result.validation_image_count:,} held-out images:")
    click.echo(format_table(tabulate_page_scores({"before": result.before, "after": result.after})))
    if result.detector_regression:
        click.echo(f"{out} holds the starting detector. The tuned one was discarded: {result.detector_regression}.")
        click.echo(suggest_remedy(result.detector_run, minutes))
    click.echo(f"Read with it: ppocr read IMAGES --model {out}")


def suggest_remedy(run: "TrainingRun", minutes: float) -> str:
    """Return the advice for a run whose model was discarded. `minutes` is the command's time limit."""
    if not run.timed_out:
        return f"Training completed all {run.step_count:,} steps. Check the labels with `ppocr eval --report`."
    cause = f"The time limit of {minutes:g} minutes ended training after {run.step_count:,} steps."
    if run.step_count < _MIN_CONCLUSIVE_STEPS:
        return f"{cause} Pass a larger --minutes."
    return f"{cause} Pass a larger --minutes, or check the labels with `ppocr eval --report`."


def _print_line_result(result: "TuningResult", out: Path, minutes: float) -> None:
    click.echo(f"On {result.before.lines:,} held-out lines:")
    click.echo(format_table(tabulate_line_scores({"before": result.before, "after": result.after})))
    if not result.is_kept:
        click.echo(f"{out} holds the starting recognizer, because the tuned one scored lower on the held-out data.")
        click.echo(suggest_remedy(result.run, minutes))
