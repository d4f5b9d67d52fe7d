"""The peers on whole images. Each prints what `ppocr read --format jsonl` does, and runs on one thread.

python benchmarks/page_peers.py PEER IMAGE...

PEER is `rapidocr`, for that package as it is installed; Tesseract's tessdata; or a directory whose det/ and rec/ each
hold a PP-OCR model's ONNX graph and inference.yml, which are run the way their own tools run them.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import yaml
from peers import LANGUAGES, load_scoring_peer

Lines = Iterator[tuple[str, np.ndarray]]
Read = Callable[[str], Lines]
MIN_SIDE, MAX_SIDE, MIN_SCORE = 736, 4000, 0.5


def load_ppocr(directory: Path) -> Callable[[np.ndarray], Lines]:
    recognize = load_scoring_peer(directory / "rec")
    import onnxruntime

    settings = yaml.safe_load((directory / "det/inference.yml").read_bytes())["PostProcess"]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(next(directory.glob("det/*.onnx")), options)

    def detect_boxes(image: np.ndarray) -> Iterator[np.ndarray]:
        size = np.array(image.shape[1::-1])
        scale = min(max(MIN_SIDE / size.min(), 1), MAX_SIDE / size.max())
        scaled = 32 * np.maximum(np.rint(size * scale / 32).astype(int), 1)
        blob = cv2.dnn.blobFromImage(image, 1 / 255, scaled.tolist(), (123.675, 116.28, 103.53))
        probabilities = session.run(None, {"x": blob / np.float32([0.229, 0.224, 0.225])[:, None, None]})[0][0, 0]
        contours, _ = cv2.findContours(
            np.uint8(probabilities > settings["thresh"]), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )
        for center, sides, angle in map(cv2.minAreaRect, contours):
            kernel = cv2.boxPoints((center, sides, angle))
            if (
                min(sides) >= 3
                and rectify_box(probabilities, kernel, cv2.INTER_NEAREST).mean() >= settings["box_thresh"]
            ):
                expanded_sides = np.add(sides, settings["unclip_ratio"] * np.prod(sides) / sum(sides)).tolist()
                corners = (cv2.boxPoints((center, expanded_sides, angle)) * size / scaled).clip(0, size - 1)
                start = min(np.argsort(corners[:, 0])[:2], key=lambda k: corners[k, 1])
                yield np.roll(corners, -start, axis=0).astype(np.float32)

    def read(image: np.ndarray) -> Lines:
        for box in sorted(detect_boxes(image), key=lambda box: (box[0, 1] // 10, box[0, 0])):
            text, score = recognize(rectify_box(image, box, cv2.INTER_CUBIC))
            if score >= MIN_SCORE:
                yield text, box

    return read


def rectify_box(image: np.ndarray, box: np.ndarray, method: int) -> np.ndarray:
    width, height = np.maximum(np.linalg.norm(box[[1, 3]] - box[0], axis=1), 1).astype(int).tolist()
    warp = cv2.getPerspectiveTransform(box, np.float32([[0, 0], [width, 0], [width, height], [0, height]]))
    return cv2.warpPerspective(image, warp, (width, height), flags=method, borderMode=cv2.BORDER_REPLICATE)


def load_rapidocr() -> Read:
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "error"})

    def read(path: str) -> Lines:
        if texts := getattr(result := engine(path), "txts", None):
            yield from zip(texts, result.boxes, strict=True)

    return read


def load_tesseract(directory: Path) -> Read:
    os.environ["OMP_THREAD_LIMIT"] = "1"
    import tesserocr

    engine, level = tesserocr.PyTessBaseAPI(str(directory), "+".join(LANGUAGES)), tesserocr.RIL.TEXTLINE

    def read(path: str) -> Lines:
        engine.SetImageFile(path)
        engine.Recognize()
        for line in tesserocr.iterate_level(engine.GetIterator(), level):
            if not line.Empty(level):
                left, top, right, bottom = line.BoundingBox(level)
                yield line.GetUTF8Text(level), np.array([[left, top], [right, top], [right, bottom], [left, bottom]])

    return read


def load_peer(name: str) -> Read:
    if name == "rapidocr":
        return load_rapidocr()
    if not Path(name, "det").is_dir():
        return load_tesseract(Path(name))
    read = load_ppocr(Path(name))
    return lambda path: read(cv2.imread(path))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    name, *images = sys.argv[1:]
    peer = load_peer(name)
    for image in images:
        lines = [{"text": text, "points": points.tolist()} for text, points in peer(image)]
        print(json.dumps({"path": image, "lines": lines}))
