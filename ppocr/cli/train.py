"""`ppocr train` and tools/train.py."""

import sys
from pathlib import Path

import click

from ppocr.cli.config_options import config_command


@config_command
@click.option("--local-rank-until", "deadline", type=float, hidden=True)  # how `ppocr finetune` starts its ranks
def command(path: Path, overrides: tuple[str, ...], deadline: float | None) -> None:
    """Train a model from a config."""
    from ppocr.config.loading import load_config
    from ppocr.engine.local_ranks import exit_with_parent

    if deadline:
        exit_with_parent()
    config = load_config(path, overrides)
    from ppocr.engine.trainer import train

    if train(config, deadline).interrupted:
        sys.exit(130)
