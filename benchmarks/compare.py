"""Accuracy, size, speed, start-up and memory of our models beside their peers, in one run.

python benchmarks/compare.py SET... --peer tiny=DIR --peer small=DIR --peer Tesseract=DIR --plot compare.png

Each SET is a directory with img/ and labels.txt. A peer's DIR holds its ONNX graph and inference.yml, or is Tesseract's
tessdata, with eng and chi_sim. This needs Linux, GNU time and the `benchmark` extra.
"""

import itertools
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import cv2
import numpy as np
from compare_commands import measure_commands
from figures import ResultTable, plot_tables
from peers import list_peer_files, load_peer, rotate_if_vertical

from ppocr import DecodeOptions, Recognizer
from ppocr.cli.base import Command
from ppocr.data.labels import read_labels
from ppocr.data.sample import Sample
from ppocr.imaging.decode import find_images
from ppocr.runtime.cpu import count_usable_cores
from ppocr.runtime.model_directory import FLOAT_GRAPH, INT8_GRAPH, find_model, read_spec
from ppocr.text import language_model
from ppocr.text.metrics import normalize_text, score_predictions
from ppocr.workflows.analysis import compute_calibration_error

DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)
Sets = dict[str, list[Sample]]
ReadAll = Callable[[list[str]], list[str]]


def create_our_reader(model: str, options: DecodeOptions | None = None, **settings: object) -> ReadAll:
    recognizer = Recognizer(model, **{"threads": 1} | settings)
    return lambda paths: [result.text for result in recognizer.read_many(paths, options)]


def create_peer_reader(directory: Path, threads: int = 1, **settings: int) -> ReadAll:
    """Several threads take a line each, which is faster than sharing each line among them."""
    read, pool = load_peer(directory, **settings), ThreadPoolExecutor(threads)
    return lambda paths: list((pool.map if threads > 1 < len(paths) else map)(lambda p: read(cv2.imread(p)), paths))


def list_our_files(model: str) -> list[Path]:
    graph = next(path for name in (INT8_GRAPH, FLOAT_GRAPH) if (path := find_model(model) / name).exists())
    return [graph, *[language_model.ENGLISH, language_model.CHINESE] * bool(read_spec(find_model(model)).word_prior)]


def measure_accuracy(sets: Sets, readers: dict[str, ReadAll]) -> list[ResultTable]:
    scores = {
        name: [
            score_predictions(read([s.name for s in samples]), [s.text for s in samples]) for samples in sets.values()
        ]
        for name, read in readers.items()
    }
    tables = []
    for rule, title, plotted in ("folded", "Normalized accuracy (%)", ("mean",)), ("strict", "Exact accuracy (%)", ()):
        rows = {name: [100 * getattr(each, rule) for each in values] for name, values in scores.items()}
        rows = {name: [*row, np.mean(row)] for name, row in rows.items()}
        tables.append(ResultTable(title, [*sets, "mean"], rows, plotted).print_table())
    return tables


def measure_calibration(sets: Sets, model: str) -> None:
    samples = list(itertools.chain(*sets.values()))
    results = list(Recognizer(model).read_many([sample.name for sample in samples]))
    for title, rule in ("ignoring case and marks", normalize_text), ("exactly", str):
        correct = [rule(result.text) == rule(sample.text) for result, sample in zip(results, samples, strict=True)]
        error = compute_calibration_error([result.confidence for result in results], correct)
        print(f"\nCalibration error over all sets, where right is {title}: {error:.3f}", flush=True)


def write_unusual_images(paths: list[str], directory: Path) -> dict[str, list[str]]:
    """Lines 100 heights long, made by repeating a crop; and crops enlarged to a phone photograph's 256 rows."""

    def scale_image(path: str, rows: int) -> np.ndarray:
        image = rotate_if_vertical(cv2.imread(path))
        return cv2.resize(image, (round(image.shape[1] * rows / len(image)), rows), interpolation=cv2.INTER_CUBIC)

    some = np.random.default_rng(0).choice(paths, 60).tolist()
    kinds = {
        "very long": [
            np.pad(scale_image(path, 40), ((0, 0), (0, 4000), (0, 0)), "wrap")[:, :4000] for path in some[:20]
        ],
        "large": [scale_image(path, 256) for path in some],
    }
    for kind, images in kinds.items():
        (directory / kind).mkdir()
        for index, image in enumerate(images):
            cv2.imwrite(str(directory / kind / f"{index}.jpg"), image)
    return {kind: find_images(directory / kind) for kind in kinds}


def measure_seconds(read: ReadAll, paths: list[str]) -> float:
    started = time.perf_counter()
    read(paths)
    return time.perf_counter() - started


def measure_speed(
    tuned: dict[str, list[str]], others: dict[str, list[str]], readers: dict[str, ReadAll]
) -> list[ResultTable]:
    """Readers alternate for three rounds and keep their best time, so that load affects them equally."""
    pooled = list(itertools.chain(*tuned.values()))
    groups = {"pooled": pooled} | tuned | others
    best = {name: np.full(len(groups), np.inf) for name in readers}
    for round_index, (name, read) in itertools.product(range(3), readers.items()):
        if not round_index or best[name].sum() < 20:  # a slow reader's first round is long enough
            best[name] = np.minimum(best[name], [measure_seconds(read, paths) for paths in groups.values()])
    rates = {name: list(np.array([*map(len, groups.values())]) / values) for name, values in best.items()}
    latencies = {
        name: list(np.percentile([1000 * measure_seconds(read, [path]) for path in pooled], (50, 99)))
        for name, read in readers.items()
        if ", " not in name or name.endswith("unpadded")
    }
    return [
        ResultTable("Lines a second in Python", list(groups), rates, ("pooled", "very long")).print_table(),
        ResultTable("Milliseconds for one line", ["p50", "p99"], latencies, ("p50", "p99")).print_table(),
    ]


@click.command(cls=Command, help=__doc__)
@click.argument("directories", metavar="SET...", nargs=-1, required=True, type=DIRECTORY)
@click.option("--peer", "peers", multiple=True, metavar="NAME=DIR", help="The first is also run at its best.")
@click.option("--model", "models", multiple=True, default=["lite"], help="The first is raced.  [default: lite]")
@click.option("--float-model", help="An export of the first model, to score and time its float graph too.")
@click.option("--also-time", multiple=True, type=DIRECTORY, help="A set that is only timed.")
@click.option(
    "--part", "parts", multiple=True, type=click.Choice(["accuracy", "speed", "commands"]), help="[default: all]"
)
@click.option("--every", default=6, show_default=True, help="Time every Nth line of each set.")
@click.option("--files", multiple=True, default=(1, 2000, 5000, 50_000), show_default=True, help="For each command.")
@click.option("--plot", "plot_path", type=click.Path(path_type=Path), help="Draw the main figures in this PNG file.")
def command(
    directories: tuple[Path, ...],
    peers: tuple[str, ...],
    models: tuple[str, ...],
    float_model: str | None,
    also_time: tuple[Path, ...],
    parts: tuple[str, ...],
    every: int,
    files: tuple[int, ...],
    plot_path: Path | None,
) -> None:
    cv2.setNumThreads(0)
    parts, model, cores = parts or ("accuracy", "speed", "commands"), models[0], count_usable_cores()
    if "commands" in parts and not (peers and shutil.which("time")):
        raise click.ClickException("timing the commands needs a --peer, and GNU time on the PATH")
    sets, timed_only = (
        {directory.name.removesuffix("_test"): read_labels(directory / "labels.txt").samples for directory in group}
        for group in (directories, also_time)
    )
    others = {name: Path(directory) for name, _, directory in (peer.partition("=") for peer in peers)}
    weights = {name: list_our_files(name) for name in models} | {
        name: list_peer_files(values) for name, values in others.items()
    }
    sizes = {name: [sum(path.stat().st_size for path in paths) / 1e6] for name, paths in weights.items()}
    tables = [ResultTable("Size", ["MB"], sizes, ("MB",)).print_table()]

    readers = {name: create_our_reader(name) for name in models}
    if language_model.ENGLISH in weights[model]:
        readers[f"{model}, no language model"] = create_our_reader(model, DecodeOptions(word_prior=False))
    readers[f"{model}, thorough"] = create_our_reader(model, DecodeOptions(thorough=True))
    if float_model:
        readers[f"{model}, float"] = create_our_reader(float_model, precision="float")
    readers |= {name: create_peer_reader(directory) for name, directory in others.items()}
    paths = [sample.name for samples in sets.values() for sample in samples]
    if "accuracy" in parts:
        tables += measure_accuracy(sets, readers)
        measure_calibration(sets, model)
    if "speed" in parts:
        for name, directory in list(others.items())[:1]:
            readers[f"{name}, unpadded"] = create_peer_reader(directory, min_width=16)
            readers[f"{name}, unpadded, {cores} cores"] = create_peer_reader(directory, cores, min_width=16)
            readers[f"{model}, {cores} cores"] = create_our_reader(model, threads=cores)
        tuned, untuned = (
            {name: [s.name for s in values[::every]] for name, values in g.items()} for g in (sets, timed_only)
        )
        with tempfile.TemporaryDirectory() as scratch:
            tables += measure_speed(tuned, untuned | write_unusual_images(paths, Path(scratch)), readers)
    if "commands" in parts:
        tables += measure_commands(paths, model, others, files)
    if plot_path:
        plot_tables(tables, tuple(others), plot_path)


if __name__ == "__main__":
    command()
