"""From a foreground mask to an image: weight, wear, outline, shadow and light, then the faults of a lens and a file."""

import math
from random import Random

import cv2
import numpy as np

from ppocr.imaging import degrade
from ppocr.synth.styles import Style
from ppocr.synth.textures import Textures

_DISCS = {size: cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size)) for size in (3, 5, 7)}


def _vary_stroke_weight(alpha: np.ndarray, dense: bool, random: Random) -> np.ndarray:
    """Bolder or lighter strokes, but neither blots nor hairlines."""
    draw, coverage = random.random(), cv2.mean(alpha)[0]
    if draw < (0.55 if coverage < 0.11 else 0.25 if coverage < (0.24 if dense else 0.3) else 0):
        extent = random.choice(((5, 5), (5, 5), (5, 1), (1, 5)))  # all strokes, the uprights, or the bars
        soft = cv2.GaussianBlur(alpha, extent, 0.9 if dense else 1.3)
        return np.maximum(alpha, np.minimum(soft * random.uniform(1.5, 3.5) - 0.2, 1))
    if draw > 0.88 and coverage > 0.16:
        return alpha * cv2.blur(alpha, (3, 3))
    return alpha


def _wear_strokes(alpha: np.ndarray, dense: bool, textures: Textures, random: Random) -> np.ndarray:
    """Faded, ragged, dotted or streaked, as thermal and pin printers and scanners leave text."""
    draw, (height, width) = random.random(), alpha.shape
    if draw < 0.35:
        fade = textures.sample_patch("wear", alpha.shape, random) * random.uniform(0.15, 0.35) + random.uniform(
            0.6, 0.9
        )
        return alpha * np.clip(fade, 0.12, 1)
    if draw < 0.65:
        rough = alpha * (1 + textures.sample_patch("wear", alpha.shape, random) * random.uniform(0.1, 0.3))
        soft = cv2.GaussianBlur(rough, (3, 3), 0.7)
        return np.clip((soft - random.uniform(0.25, 0.6) * cv2.mean(soft, (alpha > 0.1).view(np.uint8))[0]) * 6, 0, 1)
    if draw < 0.85:
        scaled_height = random.randint(18, 24) if dense else random.randint(11, 18)
        cells = cv2.resize(
            alpha, (max(round(width * scaled_height / height), 2), scaled_height), interpolation=cv2.INTER_AREA
        )
        cells = np.clip(cells / max(cells.max(), 0.01) * 5 - 1, 0, 1)
        blocks = cv2.resize(cells, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        for axis, shape in enumerate(((-1, 1), (1, -1))):
            phase = (np.arange(alpha.shape[axis], dtype=np.float32) + 0.5) * (
                math.tau * cells.shape[axis] / alpha.shape[axis]
            )
            blocks *= 1 - random.uniform(0, 0.4) * (1 + np.cos(phase)).reshape(shape)
        return blocks
    streaks = textures.sample_patch("grain", (1, width), random)
    return alpha * np.clip(streaks * random.uniform(0.2, 0.5) + 1, 0.1, 1)


def _blend_tone(image: np.ndarray, alpha: np.ndarray, tone: float | np.ndarray) -> None:
    image += alpha * (tone - image)


def _add_occlusions(image: np.ndarray, random: Random) -> None:
    """Glare, dirt, wires and scratches: each hides a part of a character, never the whole."""
    (height, width), cover = image.shape, np.zeros(image.shape, np.uint8)
    for _ in range(random.randint(1, 1 + width // height)):
        x, y = random.randrange(width), random.randrange(height)
        if random.random() < 0.55:
            axes = random.randint(2, 6), random.randint(3, 10)
            cv2.ellipse(cover, (x, y), axes, random.uniform(0, 180), 0, 360, 255, -1)
        else:
            dx, dy = random.randint(-60, 60), random.randint(-30, 30)
            cv2.line(cover, (x - dx, y - dy), (x + dx, y + dy), 255, random.choice((1, 1, 2)), cv2.LINE_AA)
    soft = cv2.GaussianBlur(cover, (5, 5), random.uniform(0.3, 1.5)) * np.float32(random.uniform(0.5, 1) / 255)
    _blend_tone(image, soft, random.uniform(-0.5, 1.3))


def _draw_slats(shape: tuple[int, ...], random: Random) -> np.ndarray:
    """The bars or shutters that a shop's letters are mounted on. They may stand out as much as the letters do."""
    y, x = np.indices(shape, np.float32)
    angle = random.choice((0, math.pi / 2, math.pi / 2)) + random.gauss(0, 0.05)
    phase = (x * math.cos(angle) + y * math.sin(angle)) * (math.tau / random.uniform(5, 18)) + random.uniform(0, 7)
    bars = np.clip(2.5 * (np.sin(phase) - random.uniform(-0.3, 0.7)), 0, 1)
    return bars * random.choice((random.uniform(-1.3, -0.4), random.uniform(0.3, 0.8), random.uniform(1.4, 2)))


def paint_mask(
    mask: np.ndarray, style: Style, dense: bool, textures: Textures, random: Random, board: np.ndarray | None = None
) -> np.ndarray:
    """A float32 image whose paper is near 0 and whose ink is near 1. `dense` glyphs bear less damage."""
    shape, uniform = mask.shape, random.uniform
    alpha = _vary_stroke_weight(mask * np.float32(1 / 255), dense, random)
    if random.random() < style.worn:
        alpha = _wear_strokes(alpha, dense, textures, random)
    alpha *= 1 / max(float(alpha.max()), 0.3)
    if random.random() < style.watermark:  # one translucent tone over a busy image
        image = textures.sample_patch("surface", shape, random) * uniform(0.12, 0.35)
        _blend_tone(image, alpha * uniform(0.6, 1), float(image.mean()) + uniform(0.9, 1.2))
        return image
    outlined = random.random() < style.outline
    if random.random() < style.texture:
        image = textures.sample_patch("surface", shape, random) * uniform(0.03, 0.4 if outlined else 0.22)
    else:
        image = np.zeros(shape, np.float32)
    if random.random() < style.patchy:  # as under a watermark: in places the paper lies on the foreground's other side
        patches = np.clip(textures.sample_patch("light", shape, random) * uniform(3, 40) - uniform(0, 15), 0, 1)
        image += patches * random.choice((uniform(1.5, 2.5), uniform(-2, -0.5), uniform(0.3, 0.6)))
    elif random.random() < style.slats and cv2.mean(alpha)[0] > 0.26:  # thin strokes would be lost
        image += _draw_slats(shape, random)
    fill: float | np.ndarray = 1.0
    if random.random() < 0.3 * style.texture:
        fill = 1 + textures.sample_patch("surface", shape, random) * uniform(0.05, 0.22)
    elif random.random() < 0.2 * style.texture:
        fill = np.linspace(uniform(0.4, 1.2), uniform(0.7, 1.2), shape[0], dtype=np.float32)[
            :: random.choice((1, -1)), None
        ]
    body = cv2.dilate(alpha, _DISCS[random.choice((3, 3, 5, 5, 7))]) if outlined else alpha
    if random.random() < style.shadow:
        shift = np.array([[1, 0, uniform(-3, 3)], [0, 1, uniform(-1.5, 3)]])
        shadow = cv2.warpAffine(body, shift, shape[::-1])
        if random.random() < 0.25:  # the side of a raised letter
            shadow = np.maximum(shadow, cv2.warpAffine(shadow, shift, shape[::-1]))
        shadow = cv2.GaussianBlur(shadow, (7, 7), uniform(0.3, 2))
        _blend_tone(image, shadow, random.choice((uniform(-1.2, -0.3), uniform(0.2, 0.6))))
        if not outlined and random.random() < 0.12:  # embossed: only the shadow shows the shape
            _blend_tone(image, shadow, -0.8)
            fill = uniform(0.1, 0.4)
    if outlined:
        hollow = random.random() < 0.3
        if not hollow and random.random() < 0.25:  # a glow
            body = cv2.GaussianBlur(body, (7, 7), 2)
        _blend_tone(
            image, body, 1 if hollow else random.choice((uniform(-1.2, -0.2), uniform(-1.2, -0.2), uniform(1.5, 2.2)))
        )
        if hollow:
            fill = uniform(-0.3, 0.3)
    _blend_tone(image, alpha, fill)
    if random.random() < style.glow:  # a lit sign, whose strokes bloom and burn out
        image += cv2.GaussianBlur(alpha, (0, 0), uniform(0.8, 1.4 if dense else 2)) * uniform(0.5, 1.4)
        np.minimum(image, 1.15, out=image)
    if random.random() < style.occluded:
        _add_occlusions(image, random)
    if board is not None:
        outside = cv2.fillConvexPoly(np.ones(shape, np.float32), board.round().astype(np.int32), 0)
        _blend_tone(
            image,
            cv2.blur(outside, (2, 2)),
            textures.sample_patch("surface", shape, random) * uniform(0, 0.5) + uniform(-1, 1.5),
        )
    if random.random() < 0.06 * style.texture:  # part of the line in other colors
        part = image[:, random.randrange(shape[1]) :]
        part[:] = random.choice((1 - part, part * uniform(0.4, 0.7)))
    if random.random() < style.lighting:
        image *= np.maximum(1 + textures.sample_patch("light", shape, random) * uniform(0, 0.3), 0.3)
        image += textures.sample_patch("light", shape, random) * uniform(0, 0.35)
    return image


def simulate_camera(
    image: np.ndarray, style: Style, min_detail_height: float, textures: Textures, random: Random
) -> np.ndarray:
    """A gray uint8 image. All the losses together leave it about `min_detail_height` of detail or more."""
    uniform, (height, width) = random.uniform, image.shape
    scaled_height = height
    if random.random() < style.small:
        low = min(max(style.heights[0], min_detail_height), style.heights[1])
        scaled_height = round(low * (style.heights[1] / low) ** random.random())
    if random.random() < style.blur:
        max_blur = (
            max((height / min_detail_height) ** 2 - (height / scaled_height) ** 2, 0.5) ** 0.5
        )  # in pixels, after the shrinking
        if random.random() < 0.3:
            extent, angle = uniform(0.4, 1.0) * max_blur, random.choice((random.gauss(0, 0.3), uniform(0, math.pi)))
            image = degrade.apply_motion_blur(image, extent, angle)
        else:
            image = degrade.apply_gaussian_blur(image, uniform(0.2, 0.6) * max_blur)
    if scaled_height < height:
        method = cv2.INTER_LINEAR if scaled_height > 0.5 * height and random.random() < 0.4 else cv2.INTER_AREA
        image = cv2.resize(image, (max(round(width * scaled_height / height), 3), scaled_height), interpolation=method)
    if random.random() < 0.12:
        image = degrade.apply_unsharp_mask(image, 1.0, uniform(0.5, 2))
    low, high = cv2.minMaxLoc(image)[:2]
    span = max(high - low, 0.4)
    if random.random() < style.noise:
        grain = textures.sample_patch("grain", image.shape, random)
        image = degrade.add_noise(image, grain, span * uniform(0.005, 0.05) * (scaled_height / height) ** 0.5)
    contrast = uniform(30, 110) if random.random() < 0.25 else uniform(110, 290)
    darkest = uniform(min(0, 255 - contrast), max(0, 255 - contrast))
    gain = contrast / span if random.random() < style.light_text else -contrast / span
    gray = np.clip(image * gain + (darkest - gain * (low if gain > 0 else high)), 0, 255).astype(np.uint8)
    if random.random() < 0.55 and width < 60_000:
        quality = random.randint(25 if scaled_height > 1.6 * min_detail_height and contrast > 70 else 65, 95)
        gray = degrade.apply_jpeg_compression(gray, quality)
    return gray


def colorize_image(gray: np.ndarray, random: Random) -> np.ndarray:
    """A BGR image of the same brightness, with one hue for its dark parts and another for its light ones."""
    low, high = cv2.minMaxLoc(gray)[:2]
    levels, strength = np.arange(256), random.choice((4, 25, 45))
    chroma = [np.interp(levels, (low, high + 1), [random.gauss(128, strength) for _ in range(2)]) for _ in range(2)]
    palette = np.clip(np.stack([levels, *chroma], -1), 0, 255).astype(np.uint8)[:, None]
    return cv2.applyColorMap(gray, cv2.cvtColor(palette, cv2.COLOR_YCrCb2BGR))
