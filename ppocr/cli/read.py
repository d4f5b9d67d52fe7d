"""`ppocr read`."""

import contextlib
import sys
from pathlib import Path
from typing import Any

import click
import cv2

from ppocr.cli.decoding_options import add_decoding_options
from ppocr.cli.model_options import add_model_options
from ppocr.cli.output_options import choose_destination
from ppocr.cli.page_options import detector_option
from ppocr.cli.progress import BatchProgress
from ppocr.document.reader import Reader
from ppocr.document.sources.document import DOCUMENT_SUFFIXES, MAX_DPI, MIN_DPI
from ppocr.document.sources.ranges import PageRanges
from ppocr.document.writers.formats import WRITERS, WriterOptions
from ppocr.text.options import DecodeOptions
from ppocr.workflows.batch import BatchJob, BatchOptions, BatchSummary
from ppocr.workflows.inputs import list_input_files
from ppocr.workflows.resume import compute_settings_digest


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--format", "format_name", type=click.Choice(list(WRITERS)), help="[default: by the suffix of --out, or text]"
)
@click.option(
    "--out",
    metavar="FILE|DIR/",
    help="One file for all inputs, or a directory for one each.  [default: standard output]",
)
@click.option("--recursive", "-r", is_flag=True, help="Read subdirectories too, and mirror them under --out DIR/.")
@click.option("--resume", is_flag=True, help="Skip inputs whose results are finished and up to date.")
@click.option("--draw", type=click.Path(file_okay=False, path_type=Path), help="Draw each page's boxes and texts here.")
@click.option("--pages", type=PageRanges.parse, metavar="RANGES", help="Such as 1-3,7,10-.  [default: all]")
@click.option("--dpi", type=click.IntRange(MIN_DPI, MAX_DPI), help="The resolution to render PDFs at.  [default: 200]")
@click.option("--force-ocr", is_flag=True, help="Ignore a PDF's own text. In PDF output, replace an earlier OCR layer.")
@click.option("--password", envvar="PPOCR_PDF_PASSWORD", show_envvar=True, help="The password of encrypted PDFs.")
@click.option("--invalidate-signatures", is_flag=True, help="In PDF output, accept digitally signed PDFs.")
@click.option("--characters", is_flag=True, help="Add each character's score and points. Implies --format jsonl.")
@detector_option
@add_model_options
@add_decoding_options
def command(
    paths: tuple[str, ...],
    format_name: str | None,
    out: str | None,
    recursive: bool,
    resume: bool,
    draw: Path | None,
    pages: PageRanges | None,
    dpi: int | None,
    force_ocr: bool,
    password: str | None,
    invalidate_signatures: bool,
    characters: bool,
    detector: str | None,
    model_settings: dict[str, Any],
    decoding: DecodeOptions,
) -> None:
    """Read whole images and PDFs. A PATH is a file, a directory, or - for paths on standard input."""
    destination = choose_destination(out, format_name, characters, resume)
    inputs = list_input_files(paths, DOCUMENT_SUFFIXES, recursive, filter(None, [destination.directory, draw]))
    models = {"detector": detector, **model_settings}
    options = BatchOptions(
        destination.format_name,
        WriterOptions(
            characters=characters, force_ocr=force_ocr, password=password, invalidate_signatures=invalidate_signatures
        ),
        output_path=destination.path,
        output_directory=destination.directory,
        drawing_directory=draw,
        pages=pages,
        dpi=dpi,
        decoding=decoding,
        resume=resume,
        settings=compute_settings_digest(
            [destination.format_name, pages, dpi, force_ocr, characters, bool(draw)], models, decoding
        ),
    )
    writes_files = bool(destination.path or destination.directory)
    with contextlib.closing(BatchProgress(len(inputs), writes_files)) as progress:
        job = BatchJob(inputs, options, progress)
        reader = Reader(processes=True, **models)
        cv2.setNumThreads(0)  # its threads would only compete with the reader's
        summary = job.run(reader)
    _print_summary(summary, has_totals=recursive or resume or (writes_files and len(inputs) > 1))
    sys.exit(1 if summary.failed_count or summary.diverted_count else 0)


def _print_summary(summary: BatchSummary, has_totals: bool) -> None:
    if summary.table_count == 0:
        click.echo("No tables were found. CSV and XLSX hold only tables; --format markdown holds all text.", err=True)
    if summary.unchanged_page_count:
        click.echo(
            f"Pages that already have text were left unchanged: {summary.unchanged_page_count:,}. "
            "--force-ocr replaces an earlier OCR layer.",
            err=True,
        )
    if has_totals:
        counts = f"{summary.read_count:,} read, {summary.skipped_count:,} skipped, {summary.failed_count:,} failed"
        click.echo(f"Files: {counts}", err=True)
