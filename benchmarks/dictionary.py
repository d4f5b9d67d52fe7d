"""How much of its dictionary the embedded model reads in clean print: python benchmarks/dictionary.py FONT..."""

import sys
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from rapidfuzz.distance import LCSseq

from ppocr import Recognizer
from ppocr.synth.fonts import find_faces

LINE_LENGTH = 5  # characters in random order, so that no word helps


def main(fonts: list[Path]) -> None:
    recognizer = Recognizer()
    for face in find_faces(fonts):
        font = ImageFont.truetype(face.path, 32, face.index)
        characters = [c for c in recognizer.spec.characters if face.get_glyph(c)]
        Random(0).shuffle(characters)
        correct_count = 0
        for start in range(0, len(characters), LINE_LENGTH):
            text, page = "".join(characters[start : start + LINE_LENGTH]), Image.new("L", (240, 80))
            ImageDraw.Draw(page).text((16, 16), text, 255, font)
            line = 255 - np.asarray(ImageOps.expand(page.crop(page.getbbox()), 3))
            correct_count += LCSseq.similarity(recognizer.read(line).text, text)
        print(f"{face.name}: {correct_count / len(characters):.1%} of {len(characters):,} characters")


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
