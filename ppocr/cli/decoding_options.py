"""The decoding flags, shared by every command that reads lines."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ppocr.cli.base import apply_options
from ppocr.text.lexicon import Lexicon
from ppocr.text.options import DEFAULT_BEAM_WIDTH, DecodeOptions

_FLAGS = (
    click.option(
        "--lexicon",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Read each line as an entry of this file, which has one a line.",
    ),
    click.option(
        "--lexicon-prior",
        type=float,
        metavar="P",
        help="The probability, from 0 to 1, that a line is in the lexicon. Other texts may then be returned too.",
    ),
    click.option("--ignore-case", is_flag=True, help="Ignore case in --lexicon, --allow and --pattern."),
    click.option("--allow", metavar="CHARS", help="The only characters that may appear, such as 0123456789."),
    click.option("--pattern", metavar="REGEX", help="A regular expression that the whole line must match."),
    click.option("--word-prior/--no-word-prior", default=True, help="Let the language model resolve near ties."),
    click.option("--fast", is_flag=True, help="Use only the first, smallest network: faster and less accurate."),
    click.option("--thorough", is_flag=True, help="Spend more time on lines of low confidence, for higher accuracy."),
    click.option("--n-best", default=1, metavar="N", help="Return up to N texts of each line."),
    click.option(
        "--beam-width",
        type=int,
        metavar="N",
        help=f"How many prefixes a search keeps.  [default: {DEFAULT_BEAM_WIDTH}]",
    ),
)


def add_decoding_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a click command's function, which gets them as one argument, `decoding`."""

    @functools.wraps(function)
    def with_decoding(*args: Any, **kwargs: Any) -> Any:
        settings = {field.name: kwargs.pop(field.name) for field in dataclasses.fields(DecodeOptions)}
        if settings["lexicon"] is not None:
            settings["lexicon"] = Lexicon.from_file(settings["lexicon"])
        return function(*args, decoding=DecodeOptions(**settings), **kwargs)

    return apply_options(with_decoding, _FLAGS)
