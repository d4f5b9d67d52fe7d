"""Whole pages of every kind, and writing them with PaddleOCR's detection labels."""

import json
from collections.abc import Callable
from pathlib import Path
from random import Random

import cv2

from ppocr.data.ruling import RULE
from ppocr.synth.pages import documents, grids, scenes
from ppocr.synth.pages.assets import Assets
from ppocr.synth.pages.canvas import IGNORED, Canvas

KINDS: dict[Callable[[Assets, Random], Canvas], float] = {
    documents.draw_printed_page: 0.12,
    documents.draw_article_page: 0.05,
    documents.draw_form_page: 0.15,
    documents.draw_sparse_page: 0.025,
    documents.draw_receipt: 0.06,
    documents.draw_screen: 0.1,
    grids.draw_launcher: 0.025,
    grids.draw_keys: 0.02,
    scenes.draw_poster: 0.26,
    scenes.draw_plaque: 0.04,
    scenes.draw_signs: 0.11,
    scenes.draw_textless: 0.04,
}


def draw_page(assets: Assets, seed: int, number: int) -> Canvas:
    """The same page for the same stock, seed and number."""
    random = Random(f"{seed} {number}")
    (kind,) = random.choices(list(KINDS), list(KINDS.values()))
    return kind(assets, random)


def write_page(assets: Assets, seed: int, number: int, directory: Path) -> str:
    """Save a page under `directory`/img, and return its row of Label.txt."""
    page, name = draw_page(assets, seed, number), f"img/{number:06}.jpg"
    (directory / name).write_bytes(cv2.imencode(".jpg", page.image, (cv2.IMWRITE_JPEG_QUALITY, 95))[1].tobytes())
    regions = [
        {"transcription": text, "points": points.astype(float).round(1).tolist(), "difficult": text in (IGNORED, RULE)}
        for text, points in page.lines
    ]
    return f"{name}\t{json.dumps(regions, ensure_ascii=False)}\n"
