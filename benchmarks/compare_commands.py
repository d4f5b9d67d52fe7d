"""Whole commands and servers, start-up included: their time and peak memory."""

import contextlib
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
from figures import ResultTable
from serving_load import SERVE, build_hub_request, check_hub_response, send_requests, start_server

from ppocr.runtime.cpu import count_usable_cores

HERE = Path(__file__).parent
CLIENTS = 16
MAX_PEER_FILES = 2000  # files; more would take it many minutes
Cost = tuple[float, float]  # seconds, and megabytes


def measure_best_round(measure: Callable[[], Cost]) -> Cost:
    """Of three rounds, or of as many as begin within ten seconds."""
    costs: list[Cost] = []
    while len(costs) < 3 and sum(seconds for seconds, _ in costs) < 10:
        costs.append(measure())
    return min(costs)


def measure_command(command: list[object]) -> Cost:
    """The memory is the largest process's peak, or that of all together, with shared pages counted once, if more."""
    timed, began, together = ["time", "-f", "%M", *map(str, command)], time.perf_counter(), 0
    with psutil.Popen(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while process.returncode is None:
            try:
                report = process.communicate(timeout=0.5)[1]
            except subprocess.TimeoutExpired:
                with contextlib.suppress(psutil.Error):
                    together = max(together, sum(p.memory_full_info().pss for p in process.children(recursive=True)))
    if process.returncode:
        sys.exit(f"{' '.join(timed)} failed: {report.decode()}")
    return time.perf_counter() - began, max(int(report.split()[-1]) * 1024, together) / 1e6


def measure_server(command: list[object], directory: Path) -> Cost:
    """Start a server, and send it each image in a request of its own."""
    began = time.perf_counter()
    with start_server(*map(str, command)) as server:
        requests = ((build_hub_request([path.read_bytes()]), path) for path in directory.iterdir())
        send_requests(server.port, requests, CLIENTS, check_hub_response)
        seconds, status = time.perf_counter() - began, Path(f"/proc/{server.pid}/status").read_text().split()
    return seconds, int(status[status.index("VmHWM:") + 1]) * 1024 / 1e6


def measure_commands(
    paths: list[str], model: str, peers: dict[str, Path], counts: tuple[int, ...]
) -> list[ResultTable]:
    predict = [Path(sys.executable).with_name("ppocr"), "predict", "--model", model]
    script = [sys.executable, HERE.parent / "tools/infer/predict_rec.py", "--rec_model_dir", model]
    ours = {
        "`ppocr predict`, 1 core": lambda directory: measure_command([*predict, "--threads", 1, directory]),
        f"`ppocr predict`, {count_usable_cores()} cores": lambda directory: measure_command([*predict, directory]),
        "`predict_rec.py`, 1 core": lambda directory: measure_command(
            [*script, "--cpu_threads", 1, "--image_dir", directory]
        ),
        "`ppocr serve`": lambda directory: measure_server([*SERVE, "--model", model], directory),
    }
    peer_script, (rival, rival_directory) = [sys.executable, HERE / "peers.py"], next(iter(peers.items()))
    theirs = {
        name: lambda directory, model_directory=model_directory: measure_command(
            [*peer_script, model_directory, directory]
        )
        for name, model_directory in peers.items()
    }
    theirs[f"{rival}, unpadded"] = lambda directory: measure_command([*peer_script, rival_directory, 16, directory])
    theirs[f"{rival}, served"] = lambda directory: measure_server(
        [sys.executable, HERE / "serving_peer.py", rival_directory], directory
    )
    costs: dict[str, list[Cost]] = {name: [] for name in ours | theirs}
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            for index, path in enumerate(np.resize(np.random.default_rng(0).permutation(paths), count)):
                Path(scratch, f"{index:06}{Path(path).suffix}").symlink_to(Path(path).absolute())
            for name, measure in (ours | theirs).items():
                skipped = name in theirs and count > MAX_PEER_FILES
                costs[name].append(
                    (math.nan,) * 2 if skipped else measure_best_round(lambda m=measure: m(Path(scratch)))
                )
    columns = [f"{count:,} file{'s' * (count > 1)}" for count in counts]
    seconds, memory = ({name: [cost[index] for cost in row] for name, row in costs.items()} for index in (0, 1))
    return [
        ResultTable("Seconds, with start-up", columns, seconds, tuple(columns[:2])).print_table(),
        ResultTable("Peak memory in MB", columns, memory, tuple(columns[:2])).print_table(),
    ]
