"""What every command shares: logging to standard error, and errors without tracebacks."""

import contextlib
import io
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from ppocr.errors import InputError
from ppocr.signals import INTERRUPTED_EXIT_STATUS, raise_on_first_interrupt

_MODULES_BY_EXTRA = {
    "train": {"paddle", "paddle2onnx", "onnx", "numba", "safetensors", "wordfreq", "tensorboardX"},
    "serve": {"fastapi", "fastapi_offline", "starlette", "uvicorn", "prometheus_client"},
}


def apply_options(function: Callable[..., Any], flags: Sequence[Callable[..., Any]]) -> Callable[..., Any]:
    """Apply click's option decorators so that the help lists them in the order of `flags`."""
    for flag in reversed(flags):
        function = flag(function)
    return function


@contextlib.contextmanager
def _flush_stdout_on_exit() -> Iterator[None]:
    """Report a failed write to standard output as one error, instead of a traceback at interpreter shutdown."""
    try:
        yield
    finally:
        try:
            sys.stdout.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            error.filename = "standard output"
            raise


class Command(click.Command):
    """A command that writes UTF-8, logs to standard error, and reports `InputError` and `OSError` as one line."""

    def invoke(self, ctx: click.Context) -> object:
        if sys.platform == "linux" and sys.stdout is sys.__stdout__:
            # Paddle prints from C++ to standard output, among the results. From here on, only Python writes there.
            sys.stdout = os.fdopen(os.dup(1), "w")
            os.dup2(2, 1)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        log = logging.getLogger("ppocr")
        if not log.handlers:
            log.addHandler(logging.StreamHandler())
            log.setLevel(logging.INFO)
            log.propagate = False
        try:
            with raise_on_first_interrupt(), _flush_stdout_on_exit():
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            sys.exit(INTERRUPTED_EXIT_STATUS)
        except BrokenPipeError:
            raise  # click ends quietly on a closed pipe
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(message) from error
        except ModuleNotFoundError as error:
            for extra, modules in _MODULES_BY_EXTRA.items():
                if error.name in modules:
                    raise click.ClickException(
                        f"this needs {error.name}: install the project with its '{extra}' extra, "
                        f"as in pip install '.[{extra}]'"
                    ) from error
            raise
