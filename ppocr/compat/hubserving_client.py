"""A hubserving client with the flags of PaddleOCR's `tools/test_hubserving.py`. It needs no extra."""

import argparse
import base64
import json
import os
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ppocr.compat.flags import parse_boolean
from ppocr.errors import InputError
from ppocr.imaging.decode import load_image
from ppocr.outputs import Outputs
from ppocr.serving.settings import KEY_VARIABLE
from ppocr.workflows.inputs import escape_field, list_images

_DEFAULT_OUTPUT_DIRECTORY = Path("hubserving_result")
_TIMEOUT_SECONDS = 120


def main(arguments: Sequence[str]) -> None:
    flags = _parse_arguments(arguments)
    paths = [Path(path) for path in list_images(flags.image_dir)]
    directory = flags.output or (_DEFAULT_OUTPUT_DIRECTORY if flags.visualize else None)
    should_draw = flags.visualize and not flags.server_url.rstrip("/").endswith("ocr_rec")
    outputs = Outputs(paths)
    if directory:
        outputs.check_paths(*(directory / f"{path.name}.json" for path in paths))
    if directory and should_draw:
        outputs.check_paths(*(_get_drawing_path(directory, path) for path in paths))
    failure_count, start_time = 0, time.perf_counter()
    for path in paths:
        try:
            records = request_prediction(flags.server_url, path.read_bytes())
        except ConnectionError:
            raise  # it would repeat for every image
        except (InputError, OSError) as error:
            failure_count += 1
            print(f"Error: {path}: {error}", file=sys.stderr)
            continue
        text = json.dumps(records, ensure_ascii=False)
        print(f"{escape_field(str(path))}\t{text}", flush=True)
        if directory:
            outputs.write(directory / f"{path.name}.json", f"{text}\n".encode())
        if directory and should_draw:
            drawing_path, drawing = _get_drawing_path(directory, path), _draw_records(load_image(path), records)
            outputs.write(drawing_path, cv2.imencode(drawing_path.suffix, drawing)[1].tobytes())
    print(f"avg time cost: {(time.perf_counter() - start_time) / len(paths):.4f} s", file=sys.stderr)
    sys.exit(1 if failure_count else 0)


def request_prediction(url: str, image_data: bytes) -> list[dict[str, Any]]:
    """Return `results[0]` of the response for one image file.

    Raises:
        InputError: The server refused the image. The message is the server's.
        ConnectionError: No JSON response came from `url`.
    """
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get(KEY_VARIABLE):
        headers["Authorization"] = f"Bearer {key}"
    body = json.dumps({"images": [base64.b64encode(image_data).decode()]}).encode()
    try:
        with urllib.request.urlopen(urllib.request.Request(url, body, headers), timeout=_TIMEOUT_SECONDS) as response:
            payload = json.load(response)
    except urllib.error.HTTPError as error:
        raise InputError(f"HTTP {error.code}: {error.read(500).decode(errors='replace')}") from error
    except (OSError, ValueError) as error:
        raise ConnectionError(f"{url}: {getattr(error, 'reason', error)}") from error
    if payload["status"] not in ("000", "0"):  # older PaddleHub sends "0"
        raise InputError(f"status {payload['status']}: {payload['msg']}")
    return payload["results"][0]


def _parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Send an image, or each image in a directory, to a hubserving URL.")
    parser.add_argument("url", nargs="?", help="Such as http://127.0.0.1:8868/predict/ocr_system.")
    parser.add_argument("path", nargs="?")
    parser.add_argument("--server_url", help="Instead of url.")
    parser.add_argument("--image_dir", help="Instead of path.")
    parser.add_argument(
        "--visualize", type=parse_boolean, metavar="BOOL", help="Draw what ocr_system or ocr_det finds."
    )
    parser.add_argument(
        "--output",
        type=Path,
        help=f"Where to save responses and drawings. With --visualize, the default is {_DEFAULT_OUTPUT_DIRECTORY}.",
    )
    flags = parser.parse_intermixed_args(arguments)
    flags.server_url, flags.image_dir = flags.server_url or flags.url, flags.image_dir or flags.path
    if not flags.server_url or not flags.image_dir:
        parser.error("give url and path, or --server_url and --image_dir")
    return flags


def _get_drawing_path(directory: Path, path: Path) -> Path:
    return directory / (path.name if path.suffix.lower() in (".jpg", ".jpeg", ".png") else f"{path.name}.png")


def _draw_records(image: np.ndarray, records: list[dict[str, Any]]) -> np.ndarray:
    from ppocr.document.types import Line, Page
    from ppocr.document.writers.drawing import draw_outlines, draw_page

    if not any("text" in record for record in records):
        return draw_outlines(image, [record["text_region"] for record in records])
    lines = [Line(record["text"], record["confidence"], tuple(map(tuple, record["text_region"]))) for record in records]
    return draw_page(image, Page.from_lines(lines, image.shape[1], image.shape[0]))
