"""Put an export into the package: python tools/embed_model.py EXPORT NAME

An embedded model keeps its description, its int8 graph, and its weights in half precision.
"""

import shutil
from pathlib import Path

import click
import numpy as np

from ppocr.cli.base import Command
from ppocr.engine.checkpoint import Checkpoint, load_checkpoint
from ppocr.runtime import model_directory as files
from ppocr.runtime.spec import Spec


@click.command(cls=Command, help=__doc__)
@click.argument("export", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("name")
@click.option("--weights-only", is_flag=True, help="For a model that users export or train on, and do not read with.")
@click.option("--graph-only", is_flag=True, help="For a fallback stage, which users read with and do not train on.")
def command(export: Path, name: str, weights_only: bool, graph_only: bool) -> None:
    target = files.EMBEDDED / name
    target.mkdir(exist_ok=True)
    if not graph_only:
        checkpoint = load_checkpoint(export)
        half = {key: array.astype(np.float16) for key, array in checkpoint.weights.items()}
        if not all(np.isfinite(array).all() for array in half.values()):
            raise click.ClickException(f"{export}: some weights are too large for half precision")
        spec = files.read_spec(export, Spec)
        Checkpoint(spec, half).save(target / files.WEIGHTS)
    for file in () if weights_only else (files.SPEC, files.INT8_GRAPH):
        shutil.copy(export / file, target)


if __name__ == "__main__":
    command()
