"""The latency and peak memory of `ppocr read` on small and large jobs, and the server's rate on whole images.

python benchmarks/page_commands.py SCREENSHOT PDF IMAGES --peer DIR

The PDF should have 300 pages or more. IMAGES is a directory of them to send to the servers. page_peers.py says what the
peer's DIR holds. This needs Linux, GNU time and the `benchmark` extra.
"""

import sys
import tempfile
import time
from pathlib import Path

import click
import cv2
import numpy as np
from compare_commands import HERE, measure_best_round, measure_command
from figures import ResultTable
from serving_load import SERVE, build_hub_request, check_hub_response, send_requests, start_server

from ppocr.cli.base import Command

PATH = click.Path(exists=True, path_type=Path)
READ = sys.executable, "-m", "ppocr", "read"
CLIENTS = 4


def measure_request_rate(command: list[object], images: list[Path]) -> float:
    requests = [(build_hub_request([path.read_bytes()], "ocr_system"), path) for path in images]
    with start_server(*map(str, command)) as server:
        send_requests(server.port, requests[:1], 1, check_hub_response)
        start_time = time.perf_counter()
        send_requests(server.port, requests, CLIENTS, check_hub_response)
        return len(requests) / (time.perf_counter() - start_time)


@click.command(cls=Command, help=__doc__)
@click.argument("screenshot", type=PATH)
@click.argument("pdf", type=PATH)
@click.argument("images", type=PATH)
@click.option("--peer", required=True, type=PATH)
def command(screenshot: Path, pdf: Path, images: Path, peer: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        strip = cv2.imread(str(screenshot))[:, :1080]
        for height in 5000, 50_000:
            cv2.imwrite(f"{temporary_directory}/{height}.png", np.resize(strip, (height, *strip.shape[1:])))
        jobs = {
            "Screenshot": [*READ, screenshot],
            "Screenshot, one thread": [*READ, screenshot, "--threads=1"],
            "Screenshot, the peer": [sys.executable, HERE / "page_peers.py", peer, screenshot],
            "Screenshot, `--thorough`": [*READ, screenshot, "--thorough"],
            "1080x5,000": [*READ, f"{temporary_directory}/5000.png"],
            "1080x50,000": [*READ, f"{temporary_directory}/50000.png"],
            "30 pages": [*READ, pdf, "--pages=136-165"],
            "30 pages, one thread": [*READ, pdf, "--pages=136-165", "--threads=1"],
            "30 pages, to a searchable PDF": [*READ, pdf, "--pages=136-165", "--format=pdf"],
            "300 pages": [*READ, pdf, "--pages=1-300"],
        }
        costs = {name: list(measure_best_round(lambda job=job: measure_command(job))) for name, job in jobs.items()}
    ResultTable("With start-up, on all cores unless stated", ["Seconds", "Peak MB"], costs).print_table()
    servers = {
        "ours": [*SERVE],
        "ours, one thread": [*SERVE, "--threads", 1],
        "the peer, one thread": [sys.executable, HERE / "serving_peer.py", peer],
    }
    rates = {name: [measure_request_rate(server, sorted(images.iterdir()))] for name, server in servers.items()}
    ResultTable(f"`ocr_system` with {CLIENTS} clients", ["Requests/s"], rates).print_table()


if __name__ == "__main__":
    command()
