"""Lines per second on one core: a training step with and without our settings and kernels, and the loader.

python benchmarks/training.py [--loader CONFIG]
"""

import contextlib
from pathlib import Path

import click
import cv2
import numpy as np
from figures import ResultTable
from timing import measure_call_rate, run_in_subprocess

from ppocr.cli.base import Command
from ppocr.config.loading import load_config
from ppocr.recognition.batching import TextBatch

# Each config, with its batch size and line width.
MODELS = {"lite": (64, 192), "umobilenet_stage1": (4, 640)}


def measure_training_rate(name: str, kernels: bool = False, amp: bool = False) -> float:
    from ppocr.engine.learner import Learner
    from ppocr.engine.model import Model
    from ppocr.engine.ranks import Ranks
    from ppocr.modeling.kernels import use_cpu_kernels

    config = load_config(Path(f"configs/rec/{name}.yml"))
    batch_size, width = MODELS[name]
    rng = np.random.default_rng(0)
    model = Model.from_config(config)
    images = rng.normal(size=(batch_size, model.spec.preprocess.channels, model.spec.preprocess.height, width))
    batch = TextBatch(images.astype(np.float32), rng.integers(1, 3000, (batch_size, 7)), np.full(batch_size, 7), [], 0)
    learner = Learner(model, config, Ranks(False))
    learner.set_training(batch_statistics=True)
    with use_cpu_kernels(amp) if kernels else contextlib.nullcontext():
        return batch_size * measure_call_rate(lambda step: learner.train_step([batch], step, 1e-4, []), 4)


def measure_loader_rate(path: Path) -> float:
    from ppocr.engine.model import Model

    cv2.setNumThreads(0)
    config = load_config(path)
    model = Model.from_config(config)
    batcher = model.task.build_batcher(config, model.spec, 0, 1)
    steps = batcher.steps_per_pool
    return steps * batcher.examples_per_step * measure_call_rate(lambda pool: batcher.build_batches(pool * steps), 10)


@click.command(cls=Command, help=__doc__)
@click.option("--loader", type=click.Path(path_type=Path), help="Also time this config's data loader.")
def command(loader: Path | None) -> None:
    rows = {
        name: [
            run_in_subprocess(measure_training_rate, name, tuned=False),
            run_in_subprocess(measure_training_rate, name),
            run_in_subprocess(measure_training_rate, name, True),
            run_in_subprocess(measure_training_rate, name, True, True),
        ]
        for name in MODELS
    }
    ResultTable(
        "Lines per second", ["Paddle's defaults", "Our settings", "And kernels", "And `use_amp`"], rows
    ).print_table()
    if loader:
        print(f"\nOne loader core makes {run_in_subprocess(measure_loader_rate, loader):,.0f} lines per second")


if __name__ == "__main__":
    command()
