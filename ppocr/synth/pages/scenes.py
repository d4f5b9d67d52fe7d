"""Display type on images: posters, product images and signs."""

import math
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from ppocr.synth import figures
from ppocr.synth.pages import degradation
from ppocr.synth.pages.assets import Assets
from ppocr.synth.pages.canvas import Box, Canvas, Color, DrawnLine, sample_color, sample_contrasting_color
from ppocr.synth.pages.lettering import LineMask, set_line

_SIDE = 704


def _sample_lines(assets: Assets, han: bool, random: Random) -> list[LineMask]:
    """A few lines that belong together."""
    size, column = 13 * 7 ** random.random() ** 1.4, random.random() < (0.25 if han else 0.04)
    lines, font = [], None
    for _ in range(random.choice((1, 1, 1, 2, 2, 3, 5))):
        if not font or random.random() < 0.4:
            font = assets.sample_font(
                han, random.choice(("any", "any", "plain")), max(size * random.uniform(0.5, 1), 12), random
            )
            tracking = random.choice((-0.04, 0, 0, 0, 0, 0.08, 0.2, 0.5, 0.8 * han))
            slant, stretch = random.choice((0,) * 7 + (0.2,)), random.choice((1, 1, random.uniform(0.7, 1.3)))
            font = replace(font, tracking=tracking, slant=slant, stretch=stretch)
        text = assets.sample_phrase(han, random) if random.random() < 0.87 else figures.sample_figure(random)
        if random.random() < 0.1:
            text = text[:1]
        elif font.size < 24 and random.random() < 0.5:
            text += " " + assets.sample_phrase(han, random)
        if line := set_line(text if han or not column else text.upper(), font, 0.8 * _SIDE, column):
            heavier = round(font.size * random.choice((0, 0, 0.03, 0.05)))
            lines.append(line._replace(mask=cv2.dilate(line.mask, np.ones((heavier + 1,) * 2, np.uint8))))
    return lines


def _sample_fill(line: LineMask, color: Color, random: Random) -> Color | np.ndarray:
    if random.random() < 0.8:
        return color
    other = np.add(color, [random.randint(-90, 90) for _ in range(3)]).clip(0, 255)
    ends = np.array([color, other], np.uint8).reshape(random.choice(((2, 1, 3), (1, 2, 3))))
    return cv2.resize(ends, (line.width, line.height))


def _draw_panel(lines: list[LineMask], behind: Color, busy: bool, random: Random) -> tuple[Canvas, np.ndarray]:
    """The lines stacked, perhaps on a board, with an outline or a shadow; and the panel's opacity."""
    column, size = lines[0].column, min(min(line.mask.shape) for line in lines)
    gap, margin = (
        1 + size * random.uniform(0.2, 0.85) ** 2 + column * 0.25 * size,
        round(4 + size * random.uniform(0.15, 0.8)),
    )
    extents = np.array([line.mask.shape[::-1] if column else line.mask.shape for line in lines])
    deep, long = round(extents[:, 0].sum() + gap * (len(lines) - 1)), int(extents[:, 1].max())
    width, height = (side + 2 * margin for side in ((deep, long) if column else (long, deep)))
    boarded = random.random() < (0.55 if busy else 0.3)
    background = sample_color(random) if boarded else behind
    color = sample_contrasting_color(background, random, 85)
    if boarded and random.random() < 0.15:  # dark on dark, or embossed
        color = tuple(round(a + 0.35 * (b - a)) for a, b in zip(background, color, strict=True))
    edged, rim = (
        random.random() < (0.55 if busy and not boarded else 0.2),
        max(round(size * random.uniform(0.03, 0.1)), 1),
    )
    edge = sample_contrasting_color(color, random)
    panel = Canvas.create_blank(width, height, background if boarded else edge if edged else color)
    cover = np.full((height, width), 255 * boarded, np.uint8)
    if boarded and random.random() < 0.4:
        panel.draw_rectangle(panel.box.shrink_by(2), color, random.randint(1, 2))
    align, at, shadow = random.choice((0, 0.5, 0.5)), float(margin), random.random() < 0.4
    for line, (thickness, length) in zip(lines, extents, strict=True):
        start = margin + align * (long - length)
        x, y = (round(at), round(start)) if column else (round(start), round(at))
        mask = np.zeros_like(cover)
        mask[y : y + line.height, x : x + line.width] = line.mask
        if edged:
            mask |= (
                np.roll(mask, (rim, rim), (0, 1)) if shadow else cv2.dilate(mask, np.ones((2 * rim + 1,) * 2, np.uint8))
            )
            panel.paint_mask(mask, 0, 0, edge)
        if random.random() < 0.25:
            color = sample_contrasting_color(edge if edged else background, random, 85)
        panel.write_line(line, x, y, _sample_fill(line, color, random))
        if edged and not shadow and not boarded and size > 24 and random.random() < 0.2:  # hollow letters
            mask[y : y + line.height, x : x + line.width] &= ~line.mask
        cover |= mask
        at += thickness + gap
    if not boarded and random.random() < 0.12:  # a watermark
        cover = cv2.convertScaleAbs(cover, alpha=random.uniform(0.4, 0.7))
    return panel, cover


def _draw_watermark(canvas: Canvas, assets: Assets, occupied: np.ndarray, random: Random) -> None:
    """A line of one color, often faint, across whatever the image shows."""
    han = random.random() < 0.7
    font = assets.sample_font(han, random.choice(("any", "plain", "plain")), 14 * 6 ** random.random(), random)
    font = replace(font, tracking=random.choice((0, 0, 0.15, 0.6)), slant=random.choice((0, 0, 0.2)))
    text = (
        assets.sample_prose(True, 8, random)
        if han
        else f"http://{assets.sample_phrase(False, random)}{figures.sample_digits(random)}.com"
    )
    if not (line := set_line(text, font, 0.75 * _SIDE)):
        return
    half = np.array([line.width, line.height]) / 2
    rotation = cv2.getRotationMatrix2D((0, 0), random.choice((0, 0, random.uniform(-55, 55))), 1)[:, :2]
    corners = half * [[-1, -1], [1, -1], [1, 1], [-1, 1]] @ rotation.T
    corners += [random.uniform(extent, _SIDE - extent) for extent in corners.max(0)]
    footprint = cv2.dilate(
        cv2.fillConvexPoly(np.zeros_like(occupied), np.rint(corners).astype(np.int32), 1), np.ones((7, 7))
    )
    behind = canvas.image[::3, ::3][footprint[::3, ::3] > 0].astype(np.int16)
    colors = (sample_color(random) for _ in range(8))
    color = next((c for c in colors if (np.abs(behind - c).mean(1) < 45).mean() < 0.2), None)
    if color and not (footprint & occupied).any():
        panel = Canvas.create_blank(line.width, line.height, color)
        panel.write_line(line, 0, 0, color)
        degradation.paste_page(panel, canvas, corners, cv2.convertScaleAbs(line.mask, alpha=random.uniform(0.35, 1)))
        occupied |= footprint


def _draw_lockup(canvas: Canvas, assets: Assets, occupied: np.ndarray, random: Random) -> None:
    """A large name on a board, with two or three small lines close beside it."""
    han, size = random.random() < 0.7, random.uniform(36, 110)
    name = assets.sample_phrase(han, random)[: random.randint(1, 5)]
    if not (large := set_line(name, assets.sample_font(han, "any", size, random), 0.55 * _SIDE)):
        return
    row_count, margin = random.choice((2, 2, 3)), round(size * random.uniform(0.1, 0.5))
    pitch = large.height / row_count
    font = assets.sample_font(han, "plain", max(pitch * random.uniform(0.6, 0.9), 9), random)
    small = [line for _ in range(row_count) if (line := set_line(assets.sample_phrase(han, random), font, 0.3 * _SIDE))]
    gap, small_width = size * random.uniform(0.1, 0.5), max((line.width for line in small), default=0)
    width, height = round(large.width + gap + small_width + 2 * margin), large.height + 2 * margin
    left, top = random.randint(0, max(_SIDE - width, 0)), random.randint(0, _SIDE - height)
    board = Box(left, top, left + width, top + height)
    if font.size > pitch or occupied[top : board.bottom, left : board.right].any():
        return
    canvas.draw_rectangle(board, background := sample_color(random))
    color, is_name_first = sample_contrasting_color(background, random, 85), random.random() < 0.75
    canvas.write_line(large, left + margin + (0 if is_name_first else small_width + gap), top + margin, color)
    for index, line in enumerate(small):
        canvas.write_line(
            line, left + margin + (large.width + gap if is_name_first else 0), top + margin + index * pitch, color
        )
    occupied[top : board.bottom, left : board.right] = 1


def _bend_panel(panel: Canvas, cover: np.ndarray, random: Random) -> tuple[Canvas, np.ndarray]:
    """Along an arch or a bowl."""
    height, width = cover.shape
    radius = max(width / random.uniform(0.5, 3.6), 1.3 * height) * random.choice((1, 1, -1))

    def bend_points(points: np.ndarray) -> np.ndarray:
        angle, extent = (points[:, 0] - width / 2) / radius, radius + height / 2 - points[:, 1]
        return np.stack([extent * np.sin(angle), -extent * np.cos(angle)], axis=1)

    frame = bend_points(degradation.subdivide_edges(np.array([[0, 0], [width, 0], [width, height], [0, height]]), 16))
    origin, sign = frame.min(0), math.copysign(1, radius)
    y, x = np.indices(np.ptp(frame, axis=0)[::-1].astype(int) + 1, np.float32)
    extent, angle = cv2.cartToPolar(-sign * (y + float(origin[1])), sign * (x + float(origin[0])))
    angle[angle > np.pi] -= 2 * np.pi
    source = angle * radius + width / 2, radius + height / 2 - sign * extent
    result = Canvas(cv2.remap(panel.image, *source, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    result.lines = [
        DrawnLine(text, bend_points(degradation.subdivide_edges(points, 10)) - origin) for text, points in panel.lines
    ]
    return result, cv2.remap(cover, *source, cv2.INTER_LINEAR)


def _scatter_panels(canvas: Canvas, assets: Assets, han_fraction: float, tilt: float, random: Random) -> None:
    """Put panels wherever there is room. `tilt` is the fraction of them that are seen from an angle."""
    occupied = np.zeros(canvas.image.shape[:2], np.uint8)
    for _ in range(random.randint(0, 4) if random.random() > tilt else 0):
        _draw_watermark(canvas, assets, occupied, random)
    if random.random() < 0.3:
        _draw_lockup(canvas, assets, occupied, random)
    for _ in range(random.choice((8, 18, 28, 36))):
        if not (lines := _sample_lines(assets, random.random() < han_fraction, random)):
            continue
        width, height = max(line.width for line in lines), sum(line.height for line in lines)
        positions = ([random.randint(0, max(_SIDE - side, 0)) for side in (width, height)] for _ in range(12))
        boxes = (Box(x, y, x + width, y + height) for x, y in positions)
        box = next((s for s in boxes if not occupied[s.top : s.bottom, s.left : s.right].any()), None)
        if not box:
            continue
        busy = bool(cv2.meanStdDev(canvas.get_region(box))[1].mean() > 45)
        panel, cover = _draw_panel(lines, canvas.get_mean_color(box), busy, random)
        if not lines[0].column and width > 3 * height and random.random() < 0.15 + 0.3 * tilt:
            panel, cover = _bend_panel(panel, cover, random)
        half = np.array(cover.shape[::-1]) / 2
        corners = half * [[-1, -1], [1, -1], [1, 1], [-1, 1]]
        if random.random() < tilt:
            steepness = random.choice((0.2, 0.2, 0.45))
            corners[:, 1] *= 1 + random.uniform(-steepness, steepness) * np.array([1, -1, -1, 1])
            corners[:, 0] *= 1 - steepness * random.random()
            rotation = cv2.getRotationMatrix2D((0, 0), random.gauss(0, 14), 1)[:, :2]
            corners = corners @ (rotation @ [[1, 0], [random.uniform(-0.7, 0.7) * steepness, 1]]).T
        corners += np.rint([box.left + width / 2, box.top + height / 2] - half) + half
        footprint = cv2.fillConvexPoly(np.zeros_like(occupied), np.rint(corners).astype(np.int32), 1)
        if not (footprint & occupied).any() and corners.min() > -8 and corners.max() < _SIDE + 8:
            degradation.paste_page(panel, canvas, corners, cover)
            occupied |= footprint


def draw_poster(assets: Assets, random: Random) -> Canvas:
    """Like an advertisement or a product's image."""
    canvas = Canvas.create_blank(_SIDE, _SIDE, random.choice(((255,) * 3, sample_color(random))))
    for _ in range(random.randint(1, 4)):
        width, height = (min(random.randint(150, 2 * _SIDE), _SIDE) for _ in range(2))
        mask = np.full((height, width), random.choice((255, 255, 110)), np.uint8)
        if random.random() < 0.4:
            mask = cv2.ellipse(0 * mask, ((width / 2, height / 2), (width, height), 0), 255, cv2.FILLED)
        paint = assets.sample_background(width, height, random) if random.random() < 0.75 else sample_color(random)
        canvas.paint_mask(mask, random.randint(-60, _SIDE - width), random.randint(-60, _SIDE - height), paint)
    for _ in range(random.randint(0, 6)):
        icon = assets.sample_icon(random.randint(14, 70), random)
        canvas.paint_mask(icon, random.randrange(_SIDE), random.randrange(_SIDE), sample_color(random))
    _scatter_panels(canvas, assets, 0.7, 0.15, random)
    return canvas


def draw_signs(assets: Assets, random: Random) -> Canvas:
    canvas = Canvas(assets.sample_background(_SIDE, _SIDE, random))
    _scatter_panels(canvas, assets, 0.35, 0.7, random)
    degradation.add_shading(canvas, random)
    canvas.image = cv2.GaussianBlur(canvas.image, (5, 5), random.uniform(0.3, 1))
    return canvas


def draw_plaque(assets: Assets, random: Random) -> Canvas:
    """A few large characters, with no other text to show that they are text."""
    han = random.random() < 0.8
    text = (
        assets.sample_geometric_han(random)
        if han and random.random() < 0.6
        else assets.sample_phrase(han, random)[: random.randint(1, 4)]
    )
    font = assets.sample_font(han, random.choice(("plain", "plain", "any")), random.uniform(30, 110), random)
    canvas = Canvas.create_blank(512, 320, sample_color(random))
    if random.random() < 0.3:
        canvas.image = assets.sample_background(512, 320, random)
    if line := set_line(text, replace(font, tracking=random.choice((0, 0, 0.1, 0.3, 0.9 * han))), 440):
        panel, cover = _draw_panel(
            [line], canvas.get_mean_color(canvas.box), bool(canvas.image.std((0, 1)).max() > 30), random
        )
        corners = np.array(cover.shape[::-1]) / 2 * [[-1, -1], [1, -1], [1, 1], [-1, 1]] + (256, 160)
        degradation.paste_page(panel, canvas, corners, cover)
    return canvas


def draw_textless(assets: Assets, random: Random) -> Canvas:
    return Canvas(assets.sample_background(512, 512, random))
