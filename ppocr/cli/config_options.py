"""PaddleOCR's `-c FILE -o Key=value ...`, shared by the commands that take a config."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ppocr.cli.base import Command, apply_options


class _ConfigCommand(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`-o` takes every item up to the next flag, so repeat it before each, as click requires."""
        expanded: list[str] = []
        for argument in args:
            follows_override = len(expanded) >= 2 and expanded[-2] in ("-o", "--opt")
            if follows_override and not argument.startswith("-"):
                expanded.append("-o")
            expanded.append(argument)
        return super().parse_args(ctx, expanded)


def _import_plugins(ctx: click.Context, parameter: click.Parameter, modules: tuple[str, ...]) -> None:
    for module in modules:
        importlib.import_module("ppocr.modeling")  # sets CPU options before a plugin imports Paddle
        sys.path.append(".")  # the working directory is searched after installed modules
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise click.BadParameter(f"{module}: {error}") from error


def config_command(function: Callable[..., Any]) -> click.Command:
    """Make a click command of `function`, which takes `path` and `overrides`."""
    options = (
        click.option("-c", "--config", "path", type=click.Path(path_type=Path), required=True, help="A YAML config."),
        click.option("-o", "--opt", "overrides", multiple=True, metavar="KEY=VALUE...", help="Settings to override."),
        click.option(
            "--plugin",
            multiple=True,
            metavar="MODULE",
            callback=_import_plugins,
            expose_value=False,
            help="A module that registers custom components.",
        ),
    )
    function = apply_options(function, options)
    return click.command(cls=_ConfigCommand, context_settings={"help_option_names": ["-h", "--help"]})(function)
