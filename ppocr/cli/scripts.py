"""Gives PaddleOCR's scripts, which parse their own flags, the logging and error handling of the `ppocr` command."""

from collections.abc import Callable, Sequence

import click

from ppocr.cli.base import Command


def wrap_script(main: Callable[[Sequence[str]], None]) -> Command:
    """Return a command that passes its command line, unparsed, to `main(arguments)`."""
    return Command(
        None,
        callback=main,
        params=[click.Argument(["arguments"], nargs=-1, type=click.UNPROCESSED)],
        add_help_option=False,
        context_settings={"ignore_unknown_options": True},
    )
