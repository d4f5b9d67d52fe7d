"""The `ppocr` command. Each subcommand's module is imported only when it runs, to keep start-up short."""

import atexit
import gc
import importlib
import os

import click

from ppocr.cli.base import Command

# Cores are given a line or a process each. NumPy's own threads would only spin beside them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# On its way out, Python would search every loaded module for cycles, which is a tenth of a short command's time.
atexit.register(gc.freeze)

SUBCOMMANDS = (
    "read",
    "predict",
    "serve",
    "finetune",
    "eval",
    "data",
    "label",
    "synth",
    "synth-pages",
    "train",
    "export",
    "convert",
)


class _Subcommands(Command, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = f"ppocr.cli.{cmd_name.replace('-', '_')}"
        return importlib.import_module(module).command if cmd_name in SUBCOMMANDS else None


@click.group(cls=_Subcommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ultralight-ocr")
def main() -> None:
    """Read Chinese and English text in pictures and PDFs, and train models that do."""
