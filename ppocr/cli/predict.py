"""`ppocr predict`."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import click

from ppocr.cli.decoding_options import add_decoding_options
from ppocr.cli.model_options import add_model_options
from ppocr.cli.progress import track_lines
from ppocr.document.recognizer import Recognizer
from ppocr.errors import InputError
from ppocr.recognition.result import Result
from ppocr.text.options import DecodeOptions
from ppocr.workflows.inputs import escape_field, list_images, read_stdin_paths


def _group_paths(paths: tuple[str, ...]) -> Iterator[list[str] | tuple[str, InputError]]:
    group: list[str] = []
    for path in paths:
        if path == "-":
            yield group
            yield from read_stdin_paths()
            group = []
            continue
        try:
            group += list_images(path)
        except InputError as error:
            yield from (group, (path, error))
            group = []
    yield group


def _format_record(path: str, result: Result | InputError, as_json: bool, characters: bool) -> str:
    if as_json:
        fields = result.to_dict(characters) if isinstance(result, Result) else {"error": str(result)}
        return json.dumps({"path": path, **fields}, ensure_ascii=False)
    candidates = [(result.text, result.confidence), *result.alternatives] if isinstance(result, Result) else []
    return escape_field(path) + (
        "".join(f"\t{escape_field(text)}\t{confidence:.4f}" for text, confidence in candidates) or "\t\t"
    )


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--format", "output_format", type=click.Choice(["tsv", "jsonl"]), help="[default: tsv: path, text, confidence]"
)
@click.option("--characters", is_flag=True, help="Add each character's score and box. Implies --format jsonl.")
@add_model_options
@add_decoding_options
def command(
    paths: tuple[str, ...],
    output_format: str | None,
    characters: bool,
    model_settings: dict[str, Any],
    decoding: DecodeOptions,
) -> None:
    """Read images of text lines. A PATH is a file, a directory, or - for paths on standard input."""
    if characters and output_format == "tsv":
        raise click.UsageError("--characters needs --format jsonl")
    recognizer, failed = Recognizer(**model_settings, processes=True), False
    for group in _group_paths(paths):
        results: Any = [group]
        if isinstance(group, list):
            results = zip(group, recognizer.read_many(group, decoding), strict=True)
            results = track_lines(results, 0 if sys.stdout.isatty() else len(group))
        for path, result in results:
            if isinstance(result, InputError):
                failed = True
                click.echo(f"Error: {result}", err=True)
            sys.stdout.write(_format_record(path, result, characters or output_format == "jsonl", characters) + "\n")
        sys.stdout.flush()
    sys.exit(int(failed))
