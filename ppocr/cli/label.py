"""`ppocr label`."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import click

from ppocr.cli.decoding_options import add_decoding_options
from ppocr.cli.model_options import add_model_options
from ppocr.cli.page_options import detector_option
from ppocr.cli.progress import track_files, track_lines
from ppocr.data.convert import write_lists
from ppocr.data.sample import ImageFile, Sample
from ppocr.document.reader import Reader
from ppocr.document.recognizer import Recognizer
from ppocr.document.sources.document import Document, iterate_page_references
from ppocr.errors import ImageError, InputError
from ppocr.outputs import Outputs
from ppocr.text.options import DecodeOptions
from ppocr.workflows.inputs import list_images
from ppocr.workflows.page_labels import format_label_row, get_predicted_boxes, get_relative_name


class _Job(NamedTuple):
    image_paths: list[str]
    decoding: DecodeOptions
    threshold: float
    outputs: Outputs
    label_path: Path
    review_path: Path

    def report_failure(self, image_path: str, error: InputError) -> None:
        self.outputs.failed_inputs.add(image_path)
        click.echo(f"Error: {error}", err=True)

    def report_output(self, path: Path, description: str) -> None:
        click.echo(f"{self.outputs.diverted_paths.get(path, path)}: {description}")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The list of confident lines, or Label.txt.",
)
@click.option(
    "--threshold", default=0.9, type=click.FloatRange(0, 1), show_default=True, help="The confidence to keep a line."
)
@click.option("--overwrite", is_flag=True, help="Replace earlier lists, unless you have edited them.")
@click.option("--whole", is_flag=True, help="Label whole images, for PPOCRLabel.  [default: if --out is Label.txt]")
@detector_option
@add_model_options
@add_decoding_options
def command(
    paths: tuple[str, ...],
    out: Path,
    threshold: float,
    overwrite: bool,
    whole: bool,
    detector: str | None,
    model_settings: dict[str, Any],
    decoding: DecodeOptions,
) -> None:
    """Label crops or whole images with a model. Lines under --threshold go to NAME.review.txt, lowest first."""
    image_paths = [str(Path(image_path).absolute()) for path in paths for image_path in list_images(path)]
    outputs = Outputs(image_paths, overwrite)
    job = _Job(image_paths, decoding, threshold, outputs, out, out.with_suffix(f".review{out.suffix}"))
    outputs.check_paths(job.label_path, job.review_path)
    if whole or out.name == "Label.txt":
        _label_pages(Reader(detector=detector, processes=True, **model_settings), job)
    else:
        _label_crops(Recognizer(**model_settings, processes=True), job)
    sys.exit(1 if outputs.failed_inputs else 0)


def _label_crops(recognizer: Recognizer, job: _Job) -> None:
    accepted, scored_for_review, multiline_count = [], [], 0
    results = track_lines(recognizer.read_many(job.image_paths, job.decoding), len(job.image_paths))
    for path, result in zip(job.image_paths, results, strict=True):
        if isinstance(result, ImageError):
            job.report_failure(path, result)
            continue
        sample = Sample(result.text.replace("\n", " "), path, ImageFile(path))
        is_multiline = "\n" in result.text
        if is_multiline:
            multiline_count += 1
        if result.text and result.confidence >= job.threshold and not is_multiline:
            accepted.append(sample)
        else:
            scored_for_review.append((result.confidence, sample))
    for_review = [sample for _, sample in sorted(scored_for_review, key=lambda row: row[0])]
    if accepted or for_review:
        write_lists({job.label_path: accepted, job.review_path: for_review}, job.outputs)
        job.report_output(job.label_path, f"{len(accepted):,} model-labelled lines")
        job.report_output(job.review_path, f"{len(for_review):,} lines to review")
    if multiline_count:
        click.echo(f"Images of several lines, which --whole would box one by one: {multiline_count:,}", err=True)


def _label_pages(reader: Reader, job: _Job) -> None:
    """Lines under the threshold keep their boxes, because a detector would learn unboxed text as background."""
    rows, for_review, line_count = [], [], 0
    references = iterate_page_references(job.image_paths, pages=[1])
    results = reader.read_pages(references, lambda reference, content, page: page, job.decoding, force_ocr=True)
    for reference, page in track_files(results, len(job.image_paths)):
        path = reference.path or ""
        name = get_relative_name(job.label_path, Path(path))
        try:
            if isinstance(page, ImageError):
                raise page
            if isinstance(reference.document, Document) and len(reference.document) > 1:
                raise InputError(f"{reference.document.name}: has several pages, and a label file names single images")
            rows.append(format_label_row(name, get_predicted_boxes(page)))
        except InputError as error:
            job.report_failure(path, error)
            continue
        line_count += len(page.lines)
        for_review += [
            (line.confidence, name.as_posix(), line.text) for line in page.lines if line.confidence < job.threshold
        ]
    if rows:
        review_rows = (f"{name}\t{text}\t{confidence:.4f}\n" for confidence, name, text in sorted(for_review))
        job.outputs.write(job.label_path, "".join(rows).encode())
        job.outputs.write(job.review_path, "".join(review_rows).encode())
        job.report_output(job.label_path, f"{line_count:,} model-labelled lines in {len(rows):,} images")
        job.report_output(job.review_path, f"{len(for_review):,} of them to review")
