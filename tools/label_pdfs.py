"""Render pages of PDFs, and label their lines from the PDFs' own text: python tools/label_pdfs.py OUT PDF...

OUT gets img/ and Label.txt, to train the detector on, or to cut lines from with cut_words.py.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

import click
import numpy as np
import pypdfium2 as pdfium

from ppocr.cli.base import Command
from ppocr.workflows.page_labels import Box, format_label_row

GAP = 1.2  # in characters' heights: a wider one ends a line
# A typesetter leaves a little room beside Han characters, which PDFium reports as a space.
GLUE = re.compile(r" (?=[\u3000-\u9fff\uff00-\uffef])|(?<=[\u3000-\u9fff\uff00-\uffef]) ")


def extract_lines(page: pdfium.PdfPage) -> Iterator[tuple[str, np.ndarray]]:
    """Each line's text, and its characters' boxes as rows of left, bottom, right and top, in points."""
    characters, text, boxes = page.get_textpage(), "", []
    for index in range(characters.count_chars()):
        character = chr(pdfium.raw.FPDFText_GetUnicode(characters, index)).replace("\x02", "-")
        if character.isspace():
            text += " "
            continue
        _, bottom, _, top = characters.get_charbox(index, loose=True)
        box = characters.get_charbox(index)
        if boxes:
            gap, size = box[0] - boxes[-1][2], top - bottom
            if not (-size < gap < GAP * size and bottom < boxes[-1][3] and boxes[-1][1] < top):
                yield text, np.array(boxes)
                text, boxes = "", []
        text += character
        boxes.append(box)
    if boxes:
        yield text, np.array(boxes)


def label_page(page: pdfium.PdfPage, scale: float) -> Iterator[Box]:
    """Leaders and lone marks are to be ignored."""
    for text, boxes in extract_lines(page):
        left, right = boxes[:, 0].min(), boxes[:, 2].max()
        top, bottom = page.get_height() - boxes[:, 3].max(), page.get_height() - boxes[:, 1].min()
        words = GLUE.sub("", " ".join(text.split()))
        ignored = not words.isprintable() or not any(map(str.isalnum, words)) or ". . ." in words or "...." in words
        outline = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        yield "###" if ignored else words, scale * outline, ignored


@click.command(cls=Command, help=__doc__)
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("pdfs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--pages", default=30, show_default=True, help="The most to take from each PDF, at random.")
def command(out: Path, pdfs: tuple[Path, ...], pages: int) -> None:
    random, rows = Random(0), []
    (out / "img").mkdir(parents=True)
    for document in map(pdfium.PdfDocument, pdfs):
        for index in random.sample(range(len(document)), min(pages, len(document))):
            page, scale, name = document[index], random.uniform(1.2, 2.4), Path(f"img/{len(rows)}.png")
            if boxes := list(label_page(page, scale)):
                page.render(scale).to_pil().save(out / name, compress_level=1)
                rows.append(format_label_row(name, boxes))
    (out / "Label.txt").write_text("".join(rows), "utf-8")


if __name__ == "__main__":
    command()
