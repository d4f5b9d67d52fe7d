"""Write clean lines of prose, addresses and amounts: python benchmarks/clean_lines.py OUT FONTS PROSE...

FONTS is a directory of fonts, and PROSE is text with a sentence a line; neither should be training data. Each line is
12 to 40 pixels high, with margins of up to one height. Score the directory with `ppocr eval OUT/labels.txt`.
"""

import sys
import textwrap
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw, ImageFont

from ppocr.synth.fonts import find_faces
from ppocr.synth.text import read_corpus

LINES = 2000


def generate_address(words: list[str], random: Random) -> str:
    a, b, c = random.sample(words, 3)
    street = f"{random.randint(1, 999)} {a.title()} {random.choice(('Road', 'Street', 'Lane'))}, {b.title()}"
    return random.choice((f"https://{a}.com/{b}/{c}", f"www.{a}{b}.org", f"{a}.{b}@{c}.net", street))


def generate_amount(random: Random) -> str:
    value = random.randint(1, 99_999) * 10 ** random.randint(-2, 4)
    return random.choice(("", "", "$", "€", "£", "-", "Total: ")) + f"{value:,.{random.choice((0, 2))}f}"


def render_line(text: str, font: ImageFont.FreeTypeFont, random: Random) -> Image.Image:
    left, top, right, bottom = font.getbbox(text)
    x, y = (round(random.random() * font.size) for _ in range(2))
    image = Image.new("L", (right - left + 2 * x, bottom - top + 2 * y), random.randint(225, 255))
    ImageDraw.Draw(image).text((x - left, y - top), text, random.randint(0, 70), font)
    return image


def main(output_directory: Path, fonts: Path, *prose: Path) -> None:
    random, faces, sentences, rows = Random(0), find_faces([fonts]), read_corpus(prose), []
    words = sorted({word for line in sentences for word in line.split() if word.isascii() and word.isalpha()})
    words = [word for word in words if word.islower() and len(word) > 2]
    (output_directory / "img").mkdir(parents=True)
    while len(rows) < LINES:
        sentence = random.choice(sentences)
        line = textwrap.wrap(sentence, 60 if sentence.isascii() else 24)[0]
        text = random.choice((line, line, line, generate_address(words, random), generate_amount(random)))
        if holders := [face for face in faces if face.has_glyphs(text)]:
            face, name = random.choice(holders), f"img/{len(rows):04}.png"
            render_line(text, ImageFont.truetype(face.path, random.randint(12, 40), face.index), random).save(
                output_directory / name
            )
            rows.append(f"{name}\t{text}\n")
    (output_directory / "labels.txt").write_text("".join(rows), "utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
