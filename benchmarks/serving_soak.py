"""Random widths mixed with bad requests, then a flood of large images: responses and the server's memory."""

import itertools
import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np
import psutil
from serving_load import SERVE, Response, build_hub_request, build_post, build_read_request, send_requests, start_server

from ppocr import Recognizer
from ppocr.data.labels import read_labels

Expected = tuple[int, str]  # the HTTP status, and a part of the JSON response


def encode_png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def generate_requests(strip: np.ndarray, count: int) -> Iterator[tuple[bytes, Expected]]:
    """`count` cuts of `strip`, with what the library reads in each. A bad request follows about every fifth."""
    rng, recognizer = random.Random(0), Recognizer(threads=1)
    for _ in range(count):
        width = round(8 * 300 ** rng.random())  # 8 to 2,400, evenly over the logarithm
        left = rng.randrange(strip.shape[1] - width)
        image = encode_png(strip[:, left : left + width])
        result = recognizer.read(image)
        text, confidence = f'"text": {json.dumps(result.text)}', f'"confidence": {round(result.confidence, 4)}'
        if rng.random() < 0.5:
            yield build_hub_request([image]), (200, f"{text}}}]]")
        else:
            yield build_read_request([image]), (200, f"{text}, {confidence},")
        if rng.random() < 0.2:
            yield rng.choice(
                [
                    (build_hub_request([b"", image[:60]]), (200, "is truncated")),
                    (build_hub_request([b"P5 9000 9000 255 "]), (200, "more than the limit")),
                    (build_hub_request([b"x"] * 300), (413, "at most")),
                    (build_post("/predict/ocr_rec", "application/json", b"{"), (400, "JSON")),
                    (build_post("/predict/ocr_cls", "application/json", b"{}"), (200, '"111"')),
                    (build_read_request([b"words"]), (422, "not a JPEG")),
                    (build_post("/v1/read", "multipart/form-data", image), (400, "boundary")),
                ]
            )


def get_peak_memory_mb(pid: int) -> int:
    """Linux's own high-water mark, which no sampling can miss."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) // 1024


@click.command()
@click.option("--lines", type=click.Path(exists=True, path_type=Path), required=True, help="A labelled directory.")
@click.option("--count", default=20_000, help="Pictures of random widths.")
def main(lines: Path, count: int) -> None:
    images = [sample.load() for sample in read_labels(lines).samples]
    strip = np.hstack([cv2.resize(image, (1 + 32 * image.shape[1] // image.shape[0], 32)) for image in images])
    outcomes: Counter[str] = Counter()
    memory: list[int] = []
    with start_server(*SERVE, "--workers", "1", "--threads", "2") as server:

        def check_reply(reply: Response, expected: Expected) -> None:
            is_correct = reply.status == expected[0] and expected[1] in json.dumps(json.loads(reply.body))
            outcomes["correct" if is_correct else "wrong"] += 1
            if outcomes.total() % 100 == 0:
                memory.append(psutil.Process(server.pid).memory_info().rss >> 20)

        send_requests(server.port, generate_requests(strip, count), 16, check_reply)
        print(f"responses: {dict(outcomes)}; peak {get_peak_memory_mb(server.pid)} MB")
        print("resident MB, the maximum in each tenth:", *(part.max() for part in np.array_split(memory, 10)))

        statuses: Counter[int] = Counter()
        large = build_hub_request([encode_png(cv2.resize(images[0], (6000, 4000), interpolation=cv2.INTER_NEAREST))])
        send_requests(
            server.port, itertools.repeat((large, None), 64), 64, lambda reply, _: statuses.update([reply.status])
        )
        print(
            f"64 images of 24 megapixels at once: statuses {dict(statuses)}; peak {get_peak_memory_mb(server.pid)} MB"
        )
    sys.exit(outcomes["wrong"] > 0)


if __name__ == "__main__":
    main()
