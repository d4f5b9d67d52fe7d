"""Pictures, label lists and small configs that the tests share."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import yaml

from ppocr import DecodeOptions, Recognizer
from ppocr.config.loading import load_config
from ppocr.synth.fonts import BUNDLED, find_faces

ROOT = Path(__file__).parent.parent


@functools.cache
def load_bundled_faces():
    return find_faces([BUNDLED])


def render_text(text, margin=5, face="Noto Sans CJK SC Regular", downwards=False):
    """Black text on white, 40 pixels to the em, cropped to `margin`."""
    face = next(each for each in load_bundled_faces() if each.name == face)
    size = 48 * len(text) + 160
    foreground, pen = np.zeros((size, 160) if downwards else (160, size), np.uint8), 60.0
    for character in text:
        if glyph := face.get_glyph(character):
            x, y = (
                (60 + glyph.left, round(pen) + glyph.top) if downwards else (round(pen) + glyph.left, 100 + glyph.top)
            )
            foreground[y : y + glyph.mask.shape[0], x : x + glyph.mask.shape[1]] |= glyph.mask
        pen += 44 if downwards else glyph.advance if glyph else 16
    x, y, width, height = cv2.boundingRect(foreground)
    return cv2.cvtColor(
        255 - foreground[y - margin : y + height + margin, x - margin : x + width + margin], cv2.COLOR_GRAY2BGR
    )


@functools.cache
def render_ambiguous_word():
    """A PNG file of a word, blurred until the embedded model is unsure of it."""
    recognizer, plain = Recognizer(), DecodeOptions(word_prior=False)
    blurred = (cv2.GaussianBlur(render_text("Restaurant"), (0, 0), sigma) for sigma in np.arange(2, 12, 0.2))
    image = next(image for image in blurred if recognizer.read(image, plain).log_probability < -0.5)
    return cv2.imencode(".png", image)[1].tobytes()


def write_lines(directory, texts, labels=None):
    """A PaddleOCR list of `texts`, printed, and labelled with `labels` if those differ."""
    directory.mkdir(parents=True, exist_ok=True)
    for k, text in enumerate(texts):
        cv2.imwrite(str(directory / f"{k:03}.png"), render_text(text) if text else np.full((32, 60), 255, np.uint8))
    rows = "".join(f"{k:03}.png\t{label}\n" for k, label in enumerate(labels or texts))
    (directory / "labels.txt").write_text(rows, "utf-8")
    return directory / "labels.txt"


NUMBERS = ["12", "345", "6789", "90", "1024", "77", "58", "603", "2", "4411", "86", "975"]


def create_tiny_config(directory, *overrides, texts=NUMBERS):
    """A model that trains a step in milliseconds. Returns its config's path, and the config with `overrides`."""
    path = directory / "tiny.yml"
    if not path.exists():
        labels = write_lines(directory / "lines", texts)
        (directory / "digits.txt").write_text("\n".join("0123456789"))
        dataset = {"name": "SimpleDataSet", "data_dir": None, "label_file_list": [str(labels)]}
        settings = {
            "_BASE_": str(ROOT / "configs/rec/lite.yml"),
            "Global": {
                "epoch_num": 2,
                "save_model_dir": str(directory / "run"),
                "character_dict_path": str(directory / "digits.txt"),
                "use_visualdl": False,
            },
            "Optimizer": {"lr": {"learning_rate": 0.01}},
            "Architecture": {
                "Backbone": {"stem": 8, "widths": [16, 16, 32], "depths": [0, 1, 0], "out_channels": 32},
                "Neck": {"hidden_size": 32, "num_heads": 2, "num_layers": 1, "out_channels": 32, "frames_per_step": 1},
                "Head": {"name": "CTCHead"},
            },
            "Train": {"dataset": dataset, "loader": {"batch_size_per_card": 4, "num_workers": 0}},
            "Eval": {"dataset": dataset},
        }
        path.write_text(yaml.safe_dump(settings))
    return path, load_config(path, overrides)


def run_python(*arguments, **options):
    """Run Python, or `ppocr` if that is the first word, as a user would."""
    command = [sys.executable, *(["-m"] if arguments[0] == "ppocr" else []), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=400, **options)


def launch_ranks(*arguments, cwd):
    """Run a script on two CPU ranks."""
    from ppocr.engine.local_ranks import find_free_endpoints

    flags = "--nproc_per_node", 2, "--master", *find_free_endpoints(1), "--host", "127.0.0.1", "--log_dir", "debug"
    environment = os.environ | {"PADDLE_DISTRI_BACKEND": "gloo", "GLOO_SOCKET_IFNAME": "lo"}
    return run_python("-m", "paddle.distributed.launch", *flags, *arguments, cwd=cwd, env=environment)
