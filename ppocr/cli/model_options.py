"""The flags that choose and run an exported model."""

import functools
from collections.abc import Callable
from typing import Any

import click

from ppocr.cli.base import apply_options

_FLAGS = (
    click.option("--model", metavar="DIR|NAME", help="An exported model, ours or PP-OCR's.  [default: lite, embedded]"),
    click.option(
        "--fallback-model",
        metavar="DIR|NAME",
        help="A model, ours or PP-OCR's, that rereads the lines of low confidence.  [default: the one --model names]",
    ),
    click.option(
        "--threads", type=click.IntRange(min=1), metavar="N", help="Lines read at once.  [default: the cores]"
    ),
    click.option("--backend", type=click.Choice(["onnx", "paddle"]), help="[default: onnx]"),
    click.option("--precision", type=click.Choice(["int8", "float"]), help="[default: int8, if the model has it]"),
    click.option("--gpu", "use_gpu", is_flag=True, help="Run on a GPU, with a GPU build of Paddle or ONNX Runtime."),
)


def add_model_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command's function, which gets `model_settings`: the arguments of `Recognizer`."""

    @functools.wraps(function)
    def with_model(*args: Any, **kwargs: Any) -> Any:
        names = "model", "fallback_model", "threads", "backend", "precision", "use_gpu"
        settings = {name: kwargs.pop(name) for name in names}
        return function(*args, model_settings=settings, **kwargs)

    return apply_options(with_model, _FLAGS)
