"""Runs commands in the test's process, and writes labels of whole images for them."""

import json
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from ppocr.cli import main


def invoke_command(command, *arguments, exit_code=0):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def invoke_ppocr(*arguments, exit_code=0):
    return invoke_command(main, *arguments, exit_code=exit_code)


def write_page_labels(path, boxes_by_image):
    """Write a Label.txt. `boxes_by_image` maps each image's name to its (text, polygon) pairs."""
    rows = []
    for name, boxes in boxes_by_image.items():
        records = [{"transcription": text, "points": np.asarray(polygon).tolist()} for text, polygon in boxes]
        rows.append(f"{name}\t{json.dumps(records)}\n")
    Path(path).write_text("".join(rows), "utf-8")
    return Path(path)
