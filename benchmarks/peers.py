"""The peers: PP-OCR's recognizers, run the way their own tools run them, and Tesseract.

Run as a script, it is a minimal command that reads a directory: python benchmarks/peers.py MODEL [MIN_WIDTH] IMAGES
"""

import math
import os
import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import yaml

HEIGHT, USUAL_WIDTH = 48, 320
LANGUAGES = "eng", "chi_sim"


def list_peer_files(directory: Path) -> list[Path]:
    """The files that hold a peer's weights."""
    return [*directory.glob("*.onnx")] or [directory / f"{language}.traineddata" for language in LANGUAGES]


def load_tesseract(directory: Path) -> Callable[[np.ndarray], str]:
    """Through its library, on one thread, told that an image is one line."""
    os.environ["OMP_THREAD_LIMIT"] = "1"
    import tesserocr

    engine = tesserocr.PyTessBaseAPI(str(directory), "+".join(LANGUAGES), tesserocr.PSM.SINGLE_LINE)

    def read(image: np.ndarray) -> str:
        height, width = (gray := cv2.cvtColor(rotate_if_vertical(image), cv2.COLOR_BGR2GRAY)).shape
        engine.SetImageBytes(gray.tobytes(), width, height, 1, width)
        return engine.GetUTF8Text().strip()

    return read


def rotate_if_vertical(image: np.ndarray) -> np.ndarray:
    return cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE) if image.shape[0] >= 1.5 * image.shape[1] else image


def load_peer(directory: Path, min_width: int = USUAL_WIDTH, threads: int = 1) -> Callable[[np.ndarray], str]:
    """`directory` holds an ONNX graph and its inference.yml, or Tesseract's data. A low `min_width` spares padding."""
    if list_peer_files(directory)[0].suffix != ".onnx":
        return load_tesseract(directory)
    read = load_scoring_peer(directory, min_width, threads)
    return lambda image: read(image)[0]


def load_scoring_peer(
    directory: Path, min_width: int = USUAL_WIDTH, threads: int = 1
) -> Callable[[np.ndarray], tuple[str, float]]:
    """A PP-OCR recognizer, which gives a text and the mean of its characters' probabilities."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    settings = yaml.load((directory / "inference.yml").read_bytes(), yaml.CSafeLoader)
    symbols = np.array(["", *settings["PostProcess"]["character_dict"], " "])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(next(directory.glob("*.onnx")), options)

    def read(image: np.ndarray) -> tuple[str, float]:
        image = rotate_if_vertical(image)
        width = math.ceil(HEIGHT * image.shape[1] / image.shape[0])
        line = cv2.dnn.blobFromImage(image, 1 / 127.5, (width, HEIGHT), (127.5,) * 3)
        padded = np.pad(line, ((0, 0), (0, 0), (0, 0), (0, max(min_width - width, 0))))
        probabilities = session.run(None, {"x": padded})[0][0]
        path = probabilities.argmax(1)
        steps = np.flatnonzero((np.diff(path, prepend=0) != 0) & (path > 0))
        return "".join(symbols[path[steps]]), float(probabilities[steps, path[steps]].sum()) / max(len(steps), 1)

    return read


if __name__ == "__main__":
    cv2.setNumThreads(1)
    peer, images = load_peer(Path(sys.argv[1]), *map(int, sys.argv[2:-1])), Path(sys.argv[-1])
    for path in sorted(images.iterdir()) if images.is_dir() else [images]:
        print(path, peer(cv2.imread(str(path))), sep="\t")
