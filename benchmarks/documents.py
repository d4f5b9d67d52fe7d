"""CPU time of converting documents to Markdown, and of layout analysis alone.

    python benchmarks/documents.py convert INPUT_DIRECTORY OUTPUT_DIRECTORY [--force-ocr] [--peer-python PYTHON]
    python benchmarks/documents.py layout FILE... [--force-ocr]
    python benchmarks/documents.py scaling

`convert` writes OUTPUT_DIRECTORY/NAME.md for each input, ready to be scored. PYTHON is an interpreter that has
pymupdf4llm, which is then timed on the same files. Both times include start-up and worker processes.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np

from ppocr import Reader
from ppocr.document.layout.analysis import analyze_layout
from ppocr.document.types import Line

PEER_PROGRAM = "import sys, pymupdf4llm\nfor path in sys.argv[1:]: pymupdf4llm.to_markdown(path)"
COLUMN_COUNT = 20


def measure_command(command: list[str | Path]) -> float:
    """Return the CPU seconds of a command and its descendants."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_conversion(arguments: argparse.Namespace) -> None:
    paths = sorted(arguments.input_directory.iterdir())
    command = [sys.executable, "-m", "ppocr", "read", *paths, "--format", "markdown", "--threads", "1"]
    command += ["--out", f"{arguments.output_directory}/", *(["--force-ocr"] if arguments.force_ocr else [])]
    seconds = measure_command(command)
    print(f"ppocr: {len(paths) / seconds:.2f} files per CPU second")
    if arguments.peer_python:
        peer_seconds = measure_command([arguments.peer_python, "-c", PEER_PROGRAM, *paths])
        print(f"pymupdf4llm: {len(paths) / peer_seconds:.2f} files per CPU second; ratio {peer_seconds / seconds:.1f}")


def measure_layout(arguments: argparse.Namespace) -> None:
    durations = []

    def analyze_and_time(*values):
        start = time.thread_time()
        blocks = analyze_layout(*values)
        durations.append(time.thread_time() - start)
        return blocks

    reader = Reader(threads=1)
    list(reader.read(arguments.files[0], force_ocr=arguments.force_ocr))  # loads the networks
    start = time.process_time()
    with mock.patch("ppocr.document.pipeline.analyze_layout", analyze_and_time):
        for path in arguments.files:
            list(reader.read(path, force_ocr=arguments.force_ocr))
    fraction = sum(durations) / (time.process_time() - start)
    print(f"layout: median {1000 * statistics.median(durations):.1f} ms a page, {fraction:.1%} of this process's time")


def measure_scaling(_: argparse.Namespace) -> None:
    for row_count in (25, 50, 100, 200):
        xs, ys = range(0, 100 * COLUMN_COUNT + 1, 100), range(0, 30 * row_count + 1, 30)
        lines = [
            Line(f"{x + y:05}", 1, ((x + 20, y + 4), (x + 75, y + 4), (x + 75, y + 26), (x + 20, y + 26)))
            for y in ys[:-1]
            for x in xs[:-1]
        ]
        lattice = [[(0, y), (xs[-1], y)] for y in ys] + [[(x, 0), (x, ys[-1])] for x in xs]
        for name, rules in (("ruled", np.array(lattice)), ("unruled", np.empty((0, 2, 2)))):
            start = time.process_time()
            (table,) = analyze_layout(lines, rules, (xs[-1], ys[-1]))
            print(f"{len(table.cells)} cells, {name}: {1000 * (time.process_time() - start):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    convert, layout, scaling = map(commands.add_parser, ("convert", "layout", "scaling"))
    convert.add_argument("input_directory", type=Path)
    convert.add_argument("output_directory", type=Path)
    convert.add_argument("--peer-python")
    layout.add_argument("files", type=Path, nargs="+")
    for command in (convert, layout):
        command.add_argument("--force-ocr", action="store_true")
    for command, function in ((convert, measure_conversion), (layout, measure_layout), (scaling, measure_scaling)):
        command.set_defaults(function=function)
    arguments = parser.parse_args()
    arguments.function(arguments)


if __name__ == "__main__":
    main()
