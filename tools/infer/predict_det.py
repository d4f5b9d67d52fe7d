"""Detect the text lines of whole images, with PaddleOCR's flags."""

from ppocr.cli.scripts import wrap_script
from ppocr.compat.predict_det import main

if __name__ == "__main__":
    wrap_script(main)()
