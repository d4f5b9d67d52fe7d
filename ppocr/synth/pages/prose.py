"""Running text: justified columns, lists, drop caps and ruby. Each block returns the height that it took."""

from dataclasses import replace

from ppocr.synth import technical
from ppocr.synth.faces import EM
from ppocr.synth.pages.blocks import Blocks
from ppocr.synth.pages.canvas import Box
from ppocr.synth.pages.lettering import set_line

_MAX_SPACE = 0.95  # ems: the widest space of a justified line


def _sample_row_text(blocks: Blocks, row: Box) -> str:
    return blocks.assets.sample_prose(
        blocks.han, int(row.width / blocks.em * (1.3 if blocks.han else 3)), blocks.random
    )


def _write_justified(blocks: Blocks, row: Box) -> None:
    """Fill `row` with whole words, widening the spaces between them."""
    text, font = _sample_row_text(blocks, row), replace(blocks.body, space=0.22)
    if not blocks.han:
        words, slack = [], row.width / blocks.em + font.space - 0.05
        for word in text.split():
            word += blocks.random.choice(("",) * 12 + (",", "."))
            if (width := sum(map(font.get_advance, word)) / EM + font.space) > slack:
                break
            words.append(word)
            slack -= width
        text = " ".join(words)
        font = replace(font, space=min(font.space + slack / max(len(words) - 1, 1), _MAX_SPACE))
    blocks.write_text(text, row, font=font)


def draw_justified(blocks: Blocks, box: Box) -> float:
    rows = blocks.split_rows(box, blocks.random.randint(2, 10), blocks.pitch)
    for row in rows:
        _write_justified(blocks, row)
    return len(rows) * blocks.pitch


def draw_article(blocks: Blocks, box: Box, column_count: int) -> None:
    """Fill `box` with columns that share their baselines, so that only a narrow gutter separates their lines."""
    random = blocks.random
    gutter = blocks.em * random.uniform(0.75, 1.8)
    column_pitch = (box.width + gutter) / column_count
    for index in range(column_count):
        left, indent = round(box.left + index * column_pitch), 0
        for row in blocks.split_rows(
            box._replace(left=left, right=round(left + column_pitch - gutter)), 99, blocks.pitch
        ):
            row = row._replace(left=row.left + indent)
            is_last = random.random() < 0.12
            if is_last:
                row = row._replace(right=row.left + round(row.width * random.random()))
                blocks.write_text(_sample_row_text(blocks, row), row)
            else:
                _write_justified(blocks, row)
            indent = round(blocks.em * (2 if blocks.han else 1)) if is_last else 0


def draw_list(blocks: Blocks, box: Box) -> float:
    """A marker is part of its item's line."""
    random, rows = blocks.random, blocks.split_rows(box, blocks.random.randint(2, 7), blocks.pitch)
    marker = random.choice(("•", "•", "●", "-", "–", "*", "■", "{}.", "{})", "({})", "[{}]"))
    spaces = " " * random.choice((1, 1, 2, 3))
    for number, row in enumerate(rows, 1):
        row = row._replace(right=row.left + round(row.width * random.uniform(0.3, 1)))
        text = marker.format(number) + spaces + _sample_row_text(blocks, row)
        blocks.write_text(text, row, font=replace(blocks.body, space=0.28))
    return len(rows) * blocks.pitch


def draw_drop_cap(blocks: Blocks, box: Box) -> float:
    """The initial is a line of its own."""
    random, depth = blocks.random, blocks.random.choice((2, 3, 3, 4))
    rows = blocks.split_rows(box, depth + random.randint(0, 3), blocks.pitch)
    height = (depth - 1) * blocks.pitch + 0.7 * blocks.em
    font = replace(blocks.body, size=height / (0.9 if blocks.han else 0.7))
    initial = set_line(blocks.sample_phrase()[:1].upper(), font, box.width / 2)
    if not initial or not initial.text.isalpha() or len(rows) < depth:
        return blocks.em
    written = blocks.canvas.write_line(
        initial, box.left, box.top + (blocks.pitch - 0.7 * blocks.em) / 2, blocks.foreground
    )
    left = written.right + round(blocks.em * random.uniform(0.1, 0.5))
    for index, row in enumerate(rows):
        _write_justified(blocks, row._replace(left=left) if index < depth else row)
    return len(rows) * blocks.pitch


def draw_ruby(blocks: Blocks, box: Box) -> float:
    """Spaced Chinese characters, with a row of pinyin above them."""
    random, size = blocks.random, blocks.em * blocks.random.uniform(1.4, 2.2)
    font = replace(blocks.assets.sample_font(True, "plain", size, random), tracking=random.uniform(0.1, 0.8))
    ruby_font = blocks.assets.sample_font(False, "plain", size * random.uniform(0.36, 0.5), random)
    pitch, step = size * random.uniform(1.8, 2.6), size * (1 + font.tracking)
    rows = blocks.split_rows(box, random.randint(1, 4), pitch)
    for row in rows:
        top = row.top + round(1.25 * ruby_font.size)
        text = "".join(c for c in blocks.assets.sample_prose(True, 16, random) if c.isalpha() and not c.isascii())
        written = blocks.write_text(text, row._replace(top=top, bottom=top + round(size)), font=font)
        for index in range(round((written.width + step - size) / step)):
            left = row.left + round(index * step - (step - size) / 2)
            syllable = technical.sample_pinyin(str, random).split()[0][: random.randint(2, 5)]
            blocks.write_text(syllable, Box(left + 3, row.top, left + round(step) - 3, top), 0.5, ruby_font)
    return len(rows) * pitch
