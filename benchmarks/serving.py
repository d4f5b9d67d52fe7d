"""The server's rate and latency, against a peer's server and against the library itself."""

import itertools
import json
import select
import socket
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import cv2
import numpy as np
from serving_load import SERVE, Response, build_hub_request, build_read_request, send_requests, start_server

from ppocr import Recognizer, Result
from ppocr.data.labels import read_labels
from ppocr.imaging.decode import load_image

BATCH = 30
DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)


def measure_requests(
    port: int, requests: Sequence[bytes], clients: int, seconds: float, texts: Sequence | None
) -> list[float]:
    """Requests/s, then p50 and p99 in ms. Responses are checked against `texts` after the clock has stopped."""
    numbered = [(request, k) for k, request in enumerate(requests)]
    send_requests(port, numbered[: 2 * clients], clients, lambda *_: None)
    replies: list[tuple[Response, int]] = []
    start_time = time.perf_counter()
    until_timeout = itertools.takewhile(lambda _: time.perf_counter() - start_time < seconds, itertools.cycle(numbered))
    send_requests(port, until_timeout, clients, lambda *response: replies.append(response))
    rate = len(replies) / (time.perf_counter() - start_time)
    for reply, k in replies:
        results = json.loads(reply.body)["results"]
        lines = results[0] if isinstance(results[0], list) else results
        assert texts is None or [line["text"] for line in lines] == texts[k], reply
    return [rate, *np.percentile([1000 * reply.seconds for reply, _ in replies], [50, 99])]


def measure_beside_expensive_request(port: int, images: list[bytes]) -> list[float]:
    """The p50 and the slowest, in ms, of one-crop requests sent while a client waits for a very expensive search."""
    long = np.hstack([cv2.resize(load_image(each), (220, 56)) for each in images[:25]])
    replies: list[Response] = []
    with socket.create_connection(("127.0.0.1", port)) as expensive:
        expensive.sendall(build_read_request([cv2.imencode(".jpg", long)[1].tobytes()] * 32, n_best=20, beam_width=128))
        time.sleep(0.5)
        send_requests(
            port, [(build_hub_request([each]), 0) for each in images[:100]], 1, lambda reply, _: replies.append(reply)
        )
        assert not select.select([expensive], [], [], 0)[0], "the expensive request ended too soon"
    assert all(reply.status == 200 for reply in replies)
    return list(np.percentile([1000 * reply.seconds for reply in replies], [50, 100]))


def measure_library_rate(recognizer: Recognizer, images: list[bytes], seconds: float) -> float:
    lines, start_time = 0, time.perf_counter()
    while time.perf_counter() - start_time < seconds:
        lines += len(list(recognizer.read_many(images)))
    return lines / (time.perf_counter() - start_time)


@click.command()
@click.option("--lines", type=DIRECTORY, required=True, help="A labelled directory.")
@click.option("--peer", type=DIRECTORY, required=True, help="A PP-OCR recognizer's ONNX directory.")
@click.option("--seconds", default=2.0, help="For each case in each round.")
@click.option("--rounds", default=3, help="Cases alternate, and the median round is shown.")
def main(lines: Path, peer: Path, seconds: float, rounds: int) -> None:
    images = [Path(sample.name).read_bytes() for sample in read_labels(lines).samples]
    images = images[: len(images) // BATCH * BATCH]
    recognizer = Recognizer()
    texts = [result.text if isinstance(result, Result) else None for result in recognizer.read_many(images)]
    peer_command = (sys.executable, str(Path(__file__).with_name("serving_peer.py")), str(peer), "--threads")

    def prepare_case(port: int, build: Callable, size: int, clients: int) -> Callable[[], list[float]]:
        starts = range(0, len(images), size)
        requests = [build(images[k : k + size]) for k in starts]
        expected = [texts[k : k + size] for k in starts] if port == ours.port else None
        return lambda: measure_requests(port, requests, clients, seconds, expected)

    with (
        start_server(*SERVE) as ours,
        start_server(*peer_command, "1") as single,
        start_server(*peer_command, str(recognizer.threads)) as spread,
    ):
        cases = {
            "peer, 16 clients": prepare_case(single.port, build_hub_request, 1, 16),
            "peer with each line on all cores, 16 clients": prepare_case(spread.port, build_hub_request, 1, 16),
            "hubserving, 16 clients": prepare_case(ours.port, build_hub_request, 1, 16),
            "plain API, 16 clients": prepare_case(ours.port, build_read_request, 1, 16),
            "peer, 1 client": prepare_case(single.port, build_hub_request, 1, 1),
            "hubserving, 1 client": prepare_case(ours.port, build_hub_request, 1, 1),
            f"hubserving, {BATCH} images, 4 clients": prepare_case(ours.port, build_hub_request, BATCH, 4),
            f"read_many, in units of {BATCH} images": lambda: [
                measure_library_rate(recognizer, images, seconds) / BATCH
            ],
        }
        table = [[run() for run in cases.values()] for _ in range(rounds)]
        beside = measure_beside_expensive_request(ours.port, images)
    print(f"{len(images)} lines, {recognizer.threads} cores; ready in {ours.seconds_to_ready:.2f} s")
    for name, runs in zip(cases, zip(*table, strict=True), strict=True):
        runs = tuple(sorted(runs))
        rate, *latencies = runs[rounds // 2]
        percentiles = "".join(f", p{p} {ms:.1f} ms" for p, ms in zip((50, 99), latencies, strict=False))
        print(f"{name}: {rate:.1f} requests/s ({runs[0][0]:.0f} to {runs[-1][0]:.0f}){percentiles}")
    print("one crop beside a expensive request: p50 {:.1f} ms, slowest {:.1f} ms".format(*beside))


if __name__ == "__main__":
    main()
