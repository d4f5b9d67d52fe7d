"""The flags of every command that reads labels."""

import functools
from collections.abc import Callable
from pathlib import Path

import click

from ppocr.data.labels import LABEL_FORMATS
from ppocr.data.sample import LabelOptions

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}


def add_label_options(function: Callable[..., object]) -> Callable[..., object]:
    """Add the flags to a command, which receives them as one argument, `label_options: LabelOptions`."""

    @click.option("--label-format", type=click.Choice(LABEL_FORMATS), help="The labels' format. [default: detected]")
    @click.option("--encoding", help="The label file's encoding, such as big5. [default: UTF-8, GBK or UTF-16]")
    @click.option(
        "--data-dir",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="The directory that image paths are relative to. [default: the label file's]",
    )
    @click.option("--delimiter", help="What separates name and text: tab, space, or the characters themselves.")
    @functools.wraps(function)
    def call_with_options(
        *args: object,
        label_format: str | None,
        encoding: str | None,
        data_dir: Path | None,
        delimiter: str | None,
        **kwargs: object,
    ) -> object:
        options = LabelOptions(label_format, encoding, data_dir, _DELIMITERS.get(delimiter or "", delimiter))
        return function(*args, label_options=options, **kwargs)

    return call_with_options
