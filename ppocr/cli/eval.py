"""`ppocr eval`."""

import dataclasses
import json
from operator import attrgetter
from pathlib import Path
from typing import Any

import click

from ppocr.cli.decoding_options import add_decoding_options
from ppocr.cli.label_options import add_label_options
from ppocr.cli.model_options import add_model_options
from ppocr.cli.page_options import detector_option
from ppocr.cli.progress import track_lines
from ppocr.data.labels import read_all_labels
from ppocr.data.sample import LabelOptions, Sample
from ppocr.document.reader import Reader
from ppocr.document.recognizer import Recognizer
from ppocr.outputs import Outputs
from ppocr.recognition.scoring import Evaluation
from ppocr.runtime.model_directory import DEFAULT_MODEL
from ppocr.text.options import DecodeOptions
from ppocr.workflows.analysis import compute_calibration_error, evaluate_thresholds
from ppocr.workflows.page_errors import count_page_errors
from ppocr.workflows.page_evaluation import (
    ScoredPage,
    has_whole_images,
    read_all_labelled_images,
    score_pages,
    sum_page_counts,
)
from ppocr.workflows.report import render_report
from ppocr.workflows.tables import (
    format_table,
    tabulate_evaluations,
    tabulate_page_errors,
    tabulate_page_scores,
    tabulate_thresholds,
)


def _require_html_suffix(ctx: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{path} does not end in .html")
    return path


@click.command()
@click.argument("labels", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--compare", metavar="DIR|NAME", help="A second model to show beside the first.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_require_html_suffix,
    help="Write an HTML report of the errors.",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "jsonl"]),
    default="text",
    help="jsonl: one record for each model.",
)
@click.option("--lines-only", is_flag=True, help="Of whole images, score only the labelled boxes, as crops.")
@detector_option
@add_model_options
@add_decoding_options
@add_label_options
def command(
    labels: tuple[Path, ...],
    compare: str | None,
    report: Path | None,
    output_format: str,
    lines_only: bool,
    detector: str | None,
    model_settings: dict[str, Any],
    decoding: DecodeOptions,
    label_options: LabelOptions,
) -> None:
    """Score a model on labelled crops, or end to end on labelled whole images."""
    label_set = read_all_labels(labels, label_options)
    outputs = Outputs(label_set.iterate_files())
    outputs.check_paths(report)
    models = [model_settings.pop("model") or DEFAULT_MODEL, *filter(None, [compare])]
    images = read_all_labelled_images(labels, label_options) if has_whole_images(label_set) and not lines_only else []
    recognizers = {model: Recognizer(model, **model_settings) for model in models}
    evaluations, pages_by_model = {}, {}
    for model, recognizer in recognizers.items():
        results = recognizer.read_items(label_set.samples, Sample.load, attrgetter("name"), decoding)
        evaluations[model] = Evaluation(label_set, list(track_lines(results, len(label_set.samples))))
        if images and recognizer.spec.READS_LINES:
            reader = Reader(recognizer, detector=detector, threads=model_settings["threads"])
            pages_by_model[model] = score_pages(reader, images, decoding)
    if output_format == "jsonl":
        for model, evaluation in evaluations.items():
            click.echo(json.dumps(_create_record(model, evaluation, pages_by_model.get(model)), ensure_ascii=False))
    else:
        click.echo(_format_summary(evaluations, pages_by_model))
    if report:
        title, charset = ", ".join(map(str, labels)), recognizers[models[0]].spec.charset
        document = render_report(title, evaluations, charset, pages_by_model)
        outputs.write(report, document.encode(errors="backslashreplace"))
    evaluations[models[0]].require_readable()


def _create_record(model: str, evaluation: Evaluation, pages: list[ScoredPage] | None) -> dict[str, Any]:
    record = {
        "model": model,
        **dataclasses.asdict(evaluation.compute_scores()),
        "calibration_error": compute_calibration_error(*evaluation.collect_confidences()),
        "thresholds": [result._asdict() for result in evaluate_thresholds(evaluation)],
    }
    if pages:
        counts = sum_page_counts(pages)
        record["pages"] = {**counts.compute_scores(), **dataclasses.asdict(counts), "errors": count_page_errors(pages)}
    return record


def _format_summary(evaluations: dict[str, Evaluation], pages_by_model: dict[str, list[ScoredPage]]) -> str:
    line_count = len(next(iter(evaluations.values())).truths)
    parts = [
        f"{line_count:,} labelled boxes, as crops" if pages_by_model else f"{line_count:,} lines",
        format_table(tabulate_evaluations(evaluations)),
        format_table(tabulate_thresholds(evaluations)),
    ]
    if pages_by_model:
        parts += [
            f"{len(next(iter(pages_by_model.values()))):,} images, end to end",
            format_table(
                tabulate_page_scores({model: sum_page_counts(pages) for model, pages in pages_by_model.items()})
            ),
            format_table(tabulate_page_errors(pages_by_model)),
        ]
    return "\n\n".join(parts)
