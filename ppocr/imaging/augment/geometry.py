"""Changes of framing, like those of a text detector's imperfect boxes."""

import cv2
import numpy as np

from ppocr.imaging.augment.common import estimate_background, transpose_if_tall


@transpose_if_tall
def crop_edge(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Remove 1 to 8 rows, at most an eighth of them, from the top or the bottom."""
    max_rows = min(8, len(image) // 8)
    if max_rows == 0:
        return image
    row_count = rng.integers(1, max_rows + 1)
    cropped = image[row_count:] if rng.random() < 0.5 else image[:-row_count]
    return cropped.copy()


@transpose_if_tall
def shift_text(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shift the text diagonally, by adding margin on two sides so that none of it leaves the image."""
    shift = max(1, round(rng.uniform(0.03, 0.1) * len(image)))
    top, left = (rng.integers(2, size=2) * shift).tolist()
    return cv2.copyMakeBorder(
        image, top, shift - top, left, shift - left, cv2.BORDER_CONSTANT, value=estimate_background(image)
    )


@transpose_if_tall
def perturb_framing(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Tilt, slant, taper and widen the line a little, then grow or trim each margin, in one resampling."""
    height, width = image.shape[:2]
    tilt, slant, taper, widen, left, right, top, bottom = rng.triangular(-1, 0, 1, 8).tolist()
    angle = tilt * min(0.12, 0.3 * height / width)  # on a long line, limit how far the far end rises
    corners = [complex(x * width, y * height) for x in (-0.5, 0.5) for y in (-0.5, 0.5)]
    # Points are complex numbers, x + iy, relative to the center.
    moved = [
        complex(z.real * 1.25**widen + 0.3 * slant * z.imag, z.imag * (1 + 0.3 * taper * z.real / width))
        * complex(1, angle)
        for z in corners
    ]
    # The ends are barely trimmed: a full stop or a thin letter may be all there is in the last tenth of a height.
    low = complex(min(z.real for z in moved), min(z.imag for z in moved))
    low -= height * complex(_scale_margin(left, 0.03, 0.4), _scale_margin(top, 0.08, 0.2))
    high = complex(max(z.real for z in moved), max(z.imag for z in moved))
    high += height * complex(_scale_margin(right, 0.03, 0.4), _scale_margin(bottom, 0.08, 0.2))
    source = np.array([(z.real + (width - 1) / 2, z.imag + (height - 1) / 2) for z in corners], np.float32)
    target = np.array([(z.real - low.real - 0.5, z.imag - low.imag - 0.5) for z in moved], np.float32)
    size = max(1, round(high.real - low.real)), max(1, round(high.imag - low.imag))
    return cv2.warpPerspective(
        image, cv2.getPerspectiveTransform(source, target), size, borderValue=estimate_background(image)
    )


def _scale_margin(value: float, max_trim: float, max_growth: float) -> float:
    """Scale `value`, from -1 to 1, to the range from `-max_trim` to `max_growth`."""
    return value * (max_trim if value < 0 else max_growth)
