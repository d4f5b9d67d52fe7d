"""Accuracy, reading order and processor time on whole images, beside the peers, in one run.

python benchmarks/pages.py SET... --peer tiny=DIR --peer RapidOCR=rapidocr --peer Tesseract=DIR

Each SET is a directory with a Label.txt in PaddleOCR's detection form. page_peers.py says what a peer's DIR holds.
Every reader is one command for each set, on one thread, and its time includes start-up. This needs Linux or macOS.
"""

import itertools
import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import click
from figures import ResultTable

from ppocr import Line
from ppocr.cli.base import Command
from ppocr.data.labelled_image import LabelledImage
from ppocr.data.labels import read_labelled_images
from ppocr.runtime.cpu import read_cpu_features
from ppocr.workflows.page_evaluation import score_page, sum_page_counts

INSTRUCTION_SETS = "avx2", "avx512f", "avx_vnni", "avx512_vnni", "amx_int8"


def get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_command(command: list[object], images: list[LabelledImage]) -> dict[str, float]:
    before = get_child_cpu_seconds()
    arguments = [*map(str, command), *(image.name for image in images)]
    process = subprocess.run(
        arguments, stdout=subprocess.PIPE, check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    seconds = get_child_cpu_seconds() - before
    page_lines = (
        [Line(line["text"], 1, line["points"]) for line in json.loads(row)["lines"]]
        for row in process.stdout.splitlines()
    )
    scores = sum_page_counts(
        score_page(image, lines, ignore_punctuation=True) for image, lines in zip(images, page_lines, strict=True)
    ).compute_scores()
    return {name: 100 * value for name, value in scores.items()} | {"time": 1000 * seconds / len(images)}


@click.command(cls=Command, help=__doc__)
@click.argument("directories", metavar="SET...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--peer", "peers", multiple=True, metavar="NAME=DIR", help="Speeds are ratios to the first.")
@click.option("--model", help="Our recognizer.  [default: the embedded one]")
@click.option("--detector", help="Our detector.  [default: the embedded one]")
@click.option("--thorough", is_flag=True, help="Also run with --thorough.")
@click.option("--ordered", multiple=True, default=["documents"], show_default=True, help="Labelled in reading order.")
@click.option("--limit", type=click.IntRange(min=1), help="Use only so many images of each set, evenly spread.")
@click.option("--rounds", type=click.IntRange(min=1), default=1, show_default=True, help="The fastest one counts.")
def command(
    directories: tuple[Path, ...],
    peers: tuple[str, ...],
    model: str | None,
    detector: str | None,
    thorough: bool,
    ordered: tuple[str, ...],
    limit: int | None,
    rounds: int,
) -> None:
    ours: list[object] = [sys.executable, "-m", "ppocr", "read", "--format=jsonl", "--threads=1"]
    ours += [f"--{flag}={value}" for flag, value in (("model", model), ("detector", detector)) if value]
    readers = {"ours": ours} | ({"ours, thorough": [*ours, "--thorough"]} if thorough else {})
    script = [sys.executable, Path(__file__).with_name("page_peers.py")]
    peer_commands = {name: [*script, location] for name, _, location in (peer.partition("=") for peer in peers)}
    sets = {}
    for directory in directories:
        images, _ = read_labelled_images(directory / "Label.txt")
        sets[directory.name.removesuffix("_test")] = (
            images[:: max(len(images) // limit, 1)][:limit] if limit else images
        )
    print(
        "Instruction sets:", ", ".join(name for name in INSTRUCTION_SETS if name in read_cpu_features()) or "not known"
    )
    print("Images:", ", ".join(f"{name} {len(images)}" for name, images in sets.items()))
    results: dict[str, dict[str, dict[str, float]]] = {name: {} for name in readers | peer_commands}
    # Readers alternate on each set, so that a period of load affects all of them.
    for key, _, (name, arguments) in itertools.product(sets, range(rounds), (readers | peer_commands).items()):
        figures = measure_command(arguments, sets[key])
        results[name][key] = min(figures, results[name].get(key, figures), key=lambda result: result["time"])

    def show_table(title: str, rows: dict[str, list[float]]) -> None:
        ResultTable(title, [*sets, "mean"], {name: [*row, fmean(row)] for name, row in rows.items()}).print_table()

    times = {name: [figures["time"] for figures in by_set.values()] for name, by_set in results.items()}
    show_table(
        "Character F-score",
        {name: [figures["f_score"] for figures in by_set.values()] for name, by_set in results.items()},
    )
    if keys := [key for key in ordered if key in sets]:
        order = {name: [by_set[key]["order"] for key in keys] for name, by_set in results.items()}
        ResultTable("Lines read right after the line before them, per cent", keys, order).print_table()
    show_table("Processor milliseconds an image, with start-up", times)
    if first_peer := next(iter(peer_commands), None):
        ratios = {name: [a / b for a, b in zip(times[first_peer], row, strict=True)] for name, row in times.items()}
        show_table(f"Times as fast as {first_peer}", ratios)


if __name__ == "__main__":
    command()
