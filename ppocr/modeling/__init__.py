"""Backbones, necks, heads and losses."""

from ppocr.runtime.cpu import tune_for_paddle

tune_for_paddle()
