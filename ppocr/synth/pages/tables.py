"""Tables: ruled, partly ruled or unruled, loose or tight, with one kind of value in each column."""

import itertools
from collections.abc import Callable
from random import Random

from ppocr.synth.pages.blocks import Blocks
from ppocr.synth.pages.canvas import Box, Color

type _Column = tuple[Callable[[], str], float]  # a function that samples its values, and their width in ems

_SINGLE_HAN = "一一二二三三十口日中男女是否有无优良甲乙丙上下大小回个"
_MARKS = "----–—/×√*+0"


def _choose_column(blocks: Blocks) -> _Column:
    random = blocks.random
    digit_count, decimal_count = random.randint(4, 9), random.choice((0, 0, 2))
    characters = _SINGLE_HAN if blocks.han else "ABCDFILMNXY"
    columns: list[_Column] = [
        (lambda: str(random.randrange(10)), 0.7),
        (lambda: str(random.randrange(random.choice((100, 100, 400)))), 1.9),
        (lambda: f"{random.uniform(-3, 30):.{decimal_count or 1}f}", 3),
        (lambda: f"{10 ** random.uniform(digit_count - 2, digit_count):,.{decimal_count}f}", 0.7 * digit_count + 1.5),
        (lambda: random.choice(characters), 1.1),
        (lambda: random.choice(_MARKS), 1.1),
        (blocks.sample_phrase, random.uniform(3, 12)),
        (lambda: blocks.assets.sample_value(blocks.han, random), random.uniform(3, 10)),
    ]
    return random.choices(columns, (2, 2, 2, 2.5, 2, 0.7, 3, 2))[0]


def _draw_rule(blocks: Blocks, box: Box, color: Color, thickness: int, dash_length: int) -> None:
    """A horizontal or vertical ruling line from the top left of `box` to its bottom right."""
    if not dash_length:
        blocks.canvas.draw_rule(box[:2], box[2:], color, thickness)
        return
    pixels = blocks.canvas.get_region(box._replace(right=box.right + 1, bottom=box.bottom + 1))
    for offset in range(dash_length):
        (pixels[:, offset :: 2 * dash_length] if box.width else pixels[offset :: 2 * dash_length])[:] = color
    blocks.canvas.label_rule(box[:2], box[2:])


def _choose_rule_color(blocks: Blocks, random: Random) -> Color:
    opacity = random.choice((1, 1, 0.5, 0.25, 0.14))
    return tuple(round(a + opacity * (b - a)) for a, b in zip(blocks.background, blocks.foreground, strict=True))


def draw_table(blocks: Blocks, box: Box) -> float:
    """Draw a table at the top of `box`, and return its height."""
    random, em = blocks.random, blocks.em
    horizontal, has_vertical = random.choice(
        (*[("all", True)] * 3, ("all", False), ("outer", False), *[("", False)] * 2)
    )
    min_pitch = 1.2 if horizontal == "all" else 0.95 + 0.2 * blocks.han
    rows = blocks.split_rows(box, random.randint(2, 18), em * (min_pitch + 1.5 * random.random() ** 2))
    padding = em * (random.choice((0.08, 0.15, 0.3, 0.6, 1.5)) if has_vertical else random.choice((0.5, 0.7, 1, 2)))
    edges, repeated = [box.left], random.random() < 0.35
    columns: list[_Column] = []
    while True:
        column = columns[-1] if repeated and len(columns) > 1 else _choose_column(blocks)
        if (edge := edges[-1] + round(em * column[1] + 2 * padding)) >= box.right:
            break
        edges.append(edge)
        columns.append(column)
    if not rows or not columns:
        return em
    alignments = [random.choice((0, 0.5, 0.5, 1, 1)) for _ in columns]
    color, thickness = _choose_rule_color(blocks, random), random.choice((1, 1, 1, 2))
    dash_length = random.choice((0,) * 12 + (1, 3))
    tint, stripe_period = blocks.sample_tint(), random.choice((2, 99, 99))
    empty_fraction, dash_fraction = random.choice((0, 0, 0.1, 0.5)), random.choice((0, 0, 0.1, 0.3))
    for index, row in enumerate(rows):
        if index % stripe_period == 0 and random.random() < 0.5:
            blocks.canvas.draw_rectangle(row._replace(right=edges[-1]), tint)
    for index, row in enumerate(rows):
        is_merged = random.random() < 0.07
        row_edges = [edges[0], edges[-1]] if is_merged else edges
        for (left, right), (sample, _), alignment in zip(
            itertools.pairwise(row_edges), columns, alignments, strict=False
        ):
            text = blocks.sample_phrase() if is_merged or index == 0 else sample()
            if random.random() < dash_fraction:
                text = random.choice("----–—")
            if random.random() >= empty_fraction:
                blocks.write_text(
                    text, row._replace(left=round(left + padding), right=round(right - padding)), alignment
                )
        for x in row_edges if has_vertical else ():
            _draw_rule(blocks, row._replace(left=x, right=x), color, thickness, dash_length)
    boundaries = [rows[0].top, *(row.bottom for row in rows)]
    for y in {"all": boundaries, "outer": [*boundaries[:2], boundaries[-1]], "": []}[horizontal]:
        _draw_rule(blocks, Box(edges[0], y, edges[-1], y), color, thickness, dash_length)
    return rows[-1].bottom - box.top
