"""Pages that flow from top to bottom: print, forms, receipts and screens."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from random import Random

import numpy as np

from ppocr.synth.pages import degradation, overlays, prose, tables
from ppocr.synth.pages.assets import Assets
from ppocr.synth.pages.blocks import Blocks
from ppocr.synth.pages.canvas import Box, Canvas, sample_color, sample_contrasting_color

type _BlockWeights = Mapping[Callable[[Blocks, Box], float], float]

# The relative frequency of each block on each kind of page.
_PRINT: _BlockWeights = {
    Blocks.draw_paragraph: 7,
    prose.draw_justified: 3,
    prose.draw_list: 1.5,
    prose.draw_drop_cap: 0.7,
    prose.draw_ruby: 0.6,
    Blocks.draw_heading: 3,
    tables.draw_table: 2,
    Blocks.draw_figure: 1.5,
    Blocks.draw_prices: 1,
    Blocks.draw_code: 0.7,
    Blocks.draw_vertical_text: 0.7,
    Blocks.draw_isolated_number: 0.7,
    Blocks.draw_divider: 0.5,
}
_FORM: _BlockWeights = {
    Blocks.draw_form: 4,
    tables.draw_table: 8,
    Blocks.draw_heading: 2,
    Blocks.draw_paragraph: 1,
    Blocks.draw_isolated_number: 0.5,
    Blocks.draw_divider: 0.5,
}
_SPARSE: _BlockWeights = {
    Blocks.draw_isolated_number: 8,
    Blocks.draw_centered: 1,
    Blocks.draw_heading: 1,
    Blocks.draw_divider: 1,
}
_RECEIPT: _BlockWeights = {
    Blocks.draw_prices: 5,
    Blocks.draw_centered: 4,
    Blocks.draw_divider: 3,
    Blocks.draw_heading: 1,
    Blocks.draw_figure: 0.7,
}
_SCREEN: _BlockWeights = {
    Blocks.draw_menu: 6,
    Blocks.draw_paragraph: 3,
    prose.draw_list: 0.7,
    Blocks.draw_heading: 2,
    tables.draw_table: 2,
    Blocks.draw_figure: 1.5,
    Blocks.draw_code: 2,
    Blocks.draw_isolated_number: 0.5,
}


def _fill_columns(blocks: Blocks, box: Box, weights: _BlockWeights, columns: int = 1) -> None:
    random = blocks.random
    gutter = blocks.em * random.uniform(1, 3)
    width, ruled = (box.width + gutter) / columns, random.random() < 0.25
    for k in range(columns):
        left = round(box.left + k * width)
        rest = box._replace(left=left, right=round(left + width - gutter))
        if k and ruled:
            blocks.canvas.draw_rule((left - gutter / 2, box.top), (left - gutter / 2, box.bottom), blocks.foreground)
        while rest.height > 1.5 * blocks.em:
            (kind,) = random.choices(list(weights), list(weights.values()))
            taken = kind(blocks, rest) + blocks.em * random.choice((0.15, 0.15, 0.5, 1, 2))
            rest = rest._replace(top=rest.top + round(taken))


def _create_blank_page(assets: Assets, width: int, kind: str, han: bool, random: Random) -> Blocks:
    tone = random.choice((255, 255, random.randint(215, 255)))
    canvas = Canvas.create_blank(
        width, 704, tuple(tone - random.choice((0, 0, 8, 25)) * (tone < 255) for _ in range(3))
    )
    body = assets.sample_font(han, kind, random.uniform(13, 24), random)
    return Blocks(canvas, assets, body, han, (random.choice((0, 0, 30, 70)),) * 3, random)


def _draw_document(assets: Assets, weights: _BlockWeights, columns: int, random: Random) -> Canvas:
    kind = random.choice(("plain",) * 5 + ("any", "any", "monospace"))
    blocks = _create_blank_page(assets, 768, kind, random.random() < 0.5, random)
    box = blocks.canvas.box.shrink_by(random.uniform(2, 30))
    if random.random() < 0.08:
        box = overlays.draw_margin_note(blocks, box)
    if weights:
        _fill_columns(blocks, box, weights, columns)
    else:
        prose.draw_article(blocks, box, columns)
    if random.random() < 0.08:
        overlays.draw_tiled_watermark(blocks)
    for _ in range(random.choice((0, 0, 0, 0, 0, 0, 1, 3))):
        overlays.draw_stamp(blocks)
    if (draw := random.random()) < 0.35:
        degradation.simulate_scanner(blocks.canvas, random)
    elif draw < 0.55:
        return degradation.photograph_page(blocks.canvas, assets, random)
    return blocks.canvas


def draw_printed_page(assets: Assets, random: Random) -> Canvas:
    return _draw_document(assets, _PRINT, random.choice((1, 2, 2, 3)), random)


def draw_article_page(assets: Assets, random: Random) -> Canvas:
    return _draw_document(assets, {}, random.choice((2, 2, 3, 4)), random)


def draw_form_page(assets: Assets, random: Random) -> Canvas:
    return _draw_document(assets, _FORM, 1, random)


def draw_sparse_page(assets: Assets, random: Random) -> Canvas:
    """Nearly blank."""
    return _draw_document(assets, _SPARSE, 1, random)


def draw_receipt(assets: Assets, random: Random) -> Canvas:
    kind = random.choice(("monospace", "monospace", "plain", "screen"))
    blocks = _create_blank_page(assets, random.randint(360, 560), kind, random.random() < 0.2, random)
    blocks.body = replace(blocks.body, stretch=random.uniform(0.55, 1.1))
    if not blocks.han and random.random() < 0.5:  # capitals can be set closer than their size
        blocks.capitals, blocks.pitch = True, blocks.em * random.uniform(0.8, 1.1)
    _fill_columns(blocks, blocks.canvas.box.shrink_by(random.uniform(10, 40)), _RECEIPT)
    degradation.fade_print(blocks.canvas, random)
    return degradation.photograph_page(blocks.canvas, assets, random)


def draw_screen(assets: Assets, random: Random) -> Canvas:
    """Panels side by side, light or dark."""
    canvas, left, han = Canvas.create_blank(800, 608, (0, 0, 0)), 0, random.random() < 0.5
    while left < canvas.box.right:
        width = random.randint(200, 800)
        width = width if left + width < 650 else canvas.box.right - left
        background = random.choice(((255,) * 3, (243,) * 3, (30,) * 3, (52, 44, 40), sample_color(random)))
        panel = Canvas.create_blank(width, canvas.box.bottom, background)
        body = assets.sample_font(han, random.choice(("plain", "plain", "screen")), random.uniform(12, 22), random)
        plain = (20,) * 3 if sum(background) > 380 else (230,) * 3
        blocks = Blocks(
            panel,
            assets,
            body,
            han,
            random.choice((plain, plain, sample_contrasting_color(background, random))),
            random,
        )
        _fill_columns(blocks, panel.box.shrink_by(random.uniform(12, 24)), _SCREEN)
        canvas.image[:, left : left + width] = panel.image
        canvas.lines += [line._replace(points=np.add(line.points, (left, 0))) for line in panel.lines]
        left += width
    return canvas
