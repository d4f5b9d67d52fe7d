"""The host's CPU time for each step of GPU training, and its batch sizes for GPU inference. Needs no GPU.

python benchmarks/gpu_host.py EXPORT SET
"""

import time
from pathlib import Path

import click
import numpy as np
import paddle
from figures import ResultTable
from timing import measure_call_rate

from ppocr.cli.base import Command
from ppocr.config.loading import load_config
from ppocr.data.labels import read_labels
from ppocr.document.recognizer import Recognizer
from ppocr.engine.batching import Batch
from ppocr.engine.loader import load_batches
from ppocr.engine.model import Model
from ppocr.engine.optimizers import Adam
from ppocr.engine.updater import Updater

CONFIG, BATCH = Path("configs/rec/umobilenet_stage1.yml"), (38, 3, 64, 640)
PADDLEOCR_BATCH = 6  # its rec_batch_num


def measure_optimizer_times() -> list[float]:
    """Milliseconds for Adam with L2 decay, on parameters cut to two elements a side, so that only dispatch is left."""
    network = Model.from_config(load_config(CONFIG)).network
    decay = paddle.regularizer.L2Decay(1e-5)
    parameters = {
        name: paddle.create_parameter([min(side, 2) for side in p.shape], "float32")
        for name, p in network.named_parameters()
        if p.trainable
    }
    paddle.add_n([p.sum() for p in parameters.values()]).backward()
    updater = Updater(Adam(), parameters, decay)
    paddle_adam = paddle.optimizer.Adam(parameters=list(parameters.values()), weight_decay=decay)

    def update(step: int) -> None:
        updater.update(paddle.concat([p.grad.flatten() for p in updater.parameters]), 1e-3, step)

    with paddle.no_grad():
        return [1000 / measure_call_rate(function, 1) for function in (update, lambda step: paddle_adam.step())]


class ConstantDataset(paddle.io.Dataset):
    """One repeated batch, for both loaders."""

    def __len__(self) -> int:
        return 10**4

    def __getitem__(self, index: int) -> np.ndarray:
        return np.ones(BATCH, np.float32)

    def build_batches(self, step: int) -> list[list[Batch]]:
        return [[Batch(self[step])]]

    def get_pool_end(self, step: int) -> int:
        return step + 1


def measure_transfer_times() -> list[float]:
    """Milliseconds of the trainer's process for each batch from a worker, until it is a tensor."""
    loader = (paddle.to_tensor(batch.images) for (batch,) in load_batches(ConstantDataset(), 0, 1))
    paddle_loader = iter(paddle.io.DataLoader(ConstantDataset(), batch_size=None, num_workers=1))
    times = []
    for batches in (loader, paddle_loader):
        next(batches)
        started = time.process_time()
        for _ in range(50):
            next(batches)
        times.append((time.process_time() - started) * 1000 / 50)
    return times


def measure_batch_size(export: Path, labels: Path) -> float:
    """Return the mean batch size of the float graph, with a GPU's batch limit, on a host of 16 cores."""
    recognizer = Recognizer(export, precision="float", threads=16)
    predictor = recognizer._predictor
    network = predictor.first_stage.network
    backend = network.backend
    sizes = []

    def run_and_record(images: np.ndarray) -> np.ndarray:
        sizes.append(len(images))
        return backend(images)

    network.backend = run_and_record
    predictor.batch_size = network.batch_size = 32
    samples = read_labels(labels).samples
    list(recognizer.read_items(samples, lambda sample: sample.load()))
    return float(np.mean(sizes))


@click.command(cls=Command, help=__doc__)
@click.argument("export", type=click.Path(exists=True, path_type=Path))
@click.argument("labels", metavar="SET", type=click.Path(exists=True, path_type=Path))
def command(export: Path, labels: Path) -> None:
    rows = {
        "Adam's dispatch, ms per step": measure_optimizer_times(),
        "Receiving a batch, ms": measure_transfer_times(),
        "Lines per inference batch": [measure_batch_size(export, labels), PADDLEOCR_BATCH],
    }
    ResultTable("The host", ["Ours", "Paddle's"], rows).print_table()


if __name__ == "__main__":
    command()
