"""Procedural surfaces, made once and cut from at random."""

from random import Random

import cv2
import numpy as np

_SHAPE = 192, 1024


def _generate_noise(rng: np.random.Generator, finest: int, coarsest: int) -> np.ndarray:
    total = np.zeros(_SHAPE, np.float32)
    cell, squash = finest, rng.choice((1, 1, 1, 4))
    while cell <= coarsest:
        coarse = rng.standard_normal((_SHAPE[0] // cell + 2, _SHAPE[1] // cell // squash + 2), np.float32)
        total += cv2.resize(coarse, _SHAPE[::-1], interpolation=cv2.INTER_CUBIC) * cell**0.4
        cell *= 2
    return total


def _generate_shapes(rng: np.random.Generator) -> np.ndarray:
    """Overlapping discs, boxes and strokes have the edges of a photograph's objects."""
    canvas, largest = np.full(_SHAPE, 128, np.uint8), rng.uniform(15, 90)
    for size in np.sort(largest * rng.random(int(rng.integers(80, 500))) ** 2 + 2)[::-1].astype(int).tolist():
        x, y, tone, kind = rng.integers((_SHAPE[1], _SHAPE[0], 256, 3)).tolist()
        dx, dy = rng.integers(-2 * size, 2 * size, 2).tolist()
        if kind == 0:
            cv2.ellipse(canvas, (x, y), (abs(dx), abs(dy)), x, 0, 360, tone, -1, cv2.LINE_AA)
        elif kind == 1:
            cv2.rectangle(canvas, (x, y), (x + dx, y + dy), tone, -1)
        else:
            cv2.line(canvas, (x, y), (x + 2 * dx, y + 2 * dy), tone, 1 + size // 12, cv2.LINE_AA)
    return cv2.GaussianBlur(canvas.astype(np.float32), (0, 0), rng.uniform(0.4, 2.2)) + 5 * _generate_noise(rng, 2, 16)


def _generate_stripes(rng: np.random.Generator) -> np.ndarray:
    y, x = np.indices(_SHAPE, np.float32)
    angle = float(rng.choice((0, np.pi / 2, rng.uniform(0, np.pi))))
    wave = np.sin((x * float(np.cos(angle)) + y * float(np.sin(angle))) * rng.uniform(0.15, 1.5))
    return np.maximum(wave, rng.uniform(-1, 0.7)) + 0.04 * _generate_noise(rng, 4, 32)


class Textures:
    """Each method gives a float32 patch of mean about 0 and deviation about 1, which must not be written to."""

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        banks = {
            "surface": [
                *(_generate_noise(rng, 2 ** (k % 4), 64) for k in range(12)),
                *(_generate_shapes(rng) for _ in range(24)),
                *(_generate_stripes(rng) for _ in range(6)),
            ],
            "light": [_generate_noise(rng, 32, 128) for _ in range(6)],
            "grain": [_generate_noise(rng, finest, finest) for finest in (1, 1, 1, 2)],
            "wear": [_generate_noise(rng, finest, 8) for finest in (1, 2, 2, 4)],
            "wobble": [_generate_noise(rng, cell, cell) for cell in (10, 14, 20)],
        }
        self._banks = {
            name: [(texture - texture.mean()) / texture.std() for texture in bank] for name, bank in banks.items()
        }

    def sample_patch(self, kind: str, shape: tuple[int, ...], random: Random) -> np.ndarray:
        """`kind` is surface, light, grain, wear or wobble."""
        texture = random.choice(self._banks[kind])
        if shape[1] > _SHAPE[1]:
            texture = np.tile(texture, (1, shape[1] // _SHAPE[1] + 1))
        y, x = random.randint(0, _SHAPE[0] - shape[0]), random.randint(0, texture.shape[1] - shape[1])
        return texture[y : y + shape[0], x : x + shape[1]]
