"""What scanners, cameras and time do to a page."""

from random import Random

import cv2
import numpy as np

from ppocr.synth.pages.assets import Assets
from ppocr.synth.pages.canvas import IGNORED, Canvas, DrawnLine

_PIECE = 80  # pixels of a bent line's outline between two points


def generate_noise(shape: tuple[int, ...], across: float, down: float, random: Random) -> np.ndarray:
    """Smooth noise of deviation about 1, whose features have this size in pixels."""
    rng = np.random.default_rng(random.getrandbits(32))
    coarse = rng.standard_normal((int(shape[0] / down) + 2, int(shape[1] / across) + 2), np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _multiply_brightness(image: np.ndarray, factor: np.ndarray) -> np.ndarray:
    return cv2.multiply(image, cv2.merge([factor] * 3), dtype=cv2.CV_8U)


def add_shading(canvas: Canvas, random: Random) -> None:
    light = 0.85 + random.uniform(0.02, 0.12) * generate_noise(canvas.image.shape, 300, 300, random)
    if random.random() < 0.4:  # the edge of a shadow, or a crease
        light -= random.uniform(0.05, 0.3) * (
            generate_noise(light.shape, 400, 250, random) * random.uniform(3, 40)
        ).clip(0, 1)
    canvas.image = _multiply_brightness(canvas.image, light)


def fade_print(canvas: Canvas, random: Random) -> None:
    """Thermal print, with its pale streaks and patches."""
    shape, background = canvas.image.shape, Canvas.create_blank(*canvas.box[2:], canvas.image[0, 0].tolist()).image
    streaks = generate_noise(shape, 2, random.choice((2, 300)), random) * random.uniform(0, 0.2)
    strength = (random.uniform(0.55, 1) + streaks + 0.12 * generate_noise(shape, 120, 120, random)).clip(0.2, 1)
    canvas.image = cv2.blendLinear(canvas.image, background, strength, 1 - strength)


def _has_foreground(image: np.ndarray, line: DrawnLine) -> bool:
    """Whether a line has survived thresholding, which erases pale print."""
    left, top, width, height = cv2.boundingRect(line.points.clip(0).astype(np.float32))
    pixels = image[top : top + height, left : left + width]
    return bool(pixels.size) and cv2.mean(pixels)[0] < 240


def simulate_scanner(canvas: Canvas, random: Random) -> None:
    """Show-through, or a fax's threshold; and specks."""
    image = canvas.image
    if random.random() < 0.4:
        behind, fraction = cv2.blur(cv2.flip(image, 1), (4, 4)), random.uniform(0.04, 0.16)
        image = cv2.addWeighted(image, 1 - fraction, behind, fraction, 0)
    else:
        gray = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (3, 3), 0.6).astype(np.float32)
        gray += random.uniform(3, 18) * generate_noise(gray.shape, 1.5, 1.5, random)
        level = float(image[0, 0].mean()) - random.uniform(45, 85)
        image = cv2.cvtColor(((gray - level) * 5 + 128).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)
        canvas.lines = [line if _has_foreground(image, line) else line._replace(text=IGNORED) for line in canvas.lines]
    for _ in range(random.choice((0, 10, 150))):
        center = random.randrange(image.shape[1]), random.randrange(image.shape[0])
        cv2.circle(image, center, random.choice((0, 0, 1, 1, 2)), (40, 40, 40), cv2.FILLED)
    canvas.image = image


def subdivide_edges(corners: np.ndarray, pieces: int) -> np.ndarray:
    """A box's outline, with its top and bottom cut into `pieces`."""
    return np.concatenate([np.linspace(corners[k], corners[k + 1], pieces + 1) for k in (0, 2)])


def _curl_page(canvas: Canvas, random: Random) -> None:
    height, width = canvas.image.shape[:2]
    lift = random.uniform(2, 7) * generate_noise((height, width), 350, 400, random)
    y, x = np.indices((height, width), np.float32)
    canvas.image = cv2.remap(canvas.image, x, y + lift, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    for k, (text, corners) in enumerate(canvas.lines):
        points = subdivide_edges(corners, int((corners[1, 0] - corners[0, 0]) / _PIECE) + 1)
        columns, rows = points.clip(0, (width - 1, height - 1)).astype(int).T
        points[:, 1] -= lift[rows, columns]
        canvas.lines[k] = DrawnLine(text, points)


def paste_page(page: Canvas, scene: Canvas, corners: np.ndarray, cover: np.ndarray | None = None) -> None:
    """Put a sheet on the ground, in perspective. `cover` is its opacity, if it is not solid."""
    _, _, width, height = page.box
    x, y, *size = cv2.boundingRect(corners.astype(np.float32))
    source_corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    matrix = cv2.getPerspectiveTransform(source_corners, (corners - (x, y)).astype(np.float32))
    cover = np.full((height, width), 255, np.uint8) if cover is None else cover
    image = cv2.warpPerspective(page.image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    scene.paint_mask(cv2.warpPerspective(cover, matrix, size), x, y, image)
    for text, points in page.lines:
        scene.lines.append(DrawnLine(text, cv2.perspectiveTransform(points[None], matrix)[0] + (x, y)))


def photograph_page(page: Canvas, assets: Assets, random: Random) -> Canvas:
    """The sheet on a table, a little bent, from an angle, in uneven light."""
    if random.random() < 0.6:
        _curl_page(page, random)
    _, _, width, height = page.box
    scene = Canvas(assets.sample_background(width + 120, height + 80, random))
    corners = np.add([[0, 0], [width, 0], [width, height], [0, height]], (60, 40))
    paste_page(page, scene, corners + [[random.uniform(-35, 35) for _ in range(2)] for _ in range(4)])
    add_shading(scene, random)
    return scene
