"""Contact sheets: many crops in one image."""

from collections.abc import Iterable

import cv2
import numpy as np


def draw_contact_sheet(images: Iterable[np.ndarray], width: int = 1400, row_height: int = 40) -> np.ndarray:
    """Arrange the BGR `images`, resized to `row_height`, in rows of `width` pixels. Tall ones are rotated."""
    gap = 6
    rows: list[np.ndarray] = []
    x = width
    for image in images:
        if image.shape[0] > 2 * image.shape[1]:
            image = np.rot90(image)
        tile_width = min(max(round(row_height * image.shape[1] / image.shape[0]), 1), width)
        if x + tile_width > width:
            rows.append(np.full((row_height + gap, width, 3), 128, np.uint8))
            x = 0
        rows[-1][:row_height, x : x + tile_width] = cv2.resize(image, (tile_width, row_height))
        x += tile_width + gap
    return np.vstack(rows)
