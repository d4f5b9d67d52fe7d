"""PaddleOCR's output for whole images: a result file with a name and JSON for each page, and a drawing of each."""

import argparse
import json
import sys
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ppocr.compat.result_file import print_log_line, require_all_read, write_rows
from ppocr.document.sources.document import DOCUMENT_SUFFIXES, Document, PageReference, iterate_page_references
from ppocr.errors import ImageError
from ppocr.imaging.polygon import to_corners
from ppocr.outputs import Outputs
from ppocr.workflows.inputs import escape_field, list_images

_WRITABLE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff"}


def format_box(points: ArrayLike, box_type: str, image: np.ndarray) -> list[list[int]]:
    """Return a polygon's integer points inside `image`: all of them for the `box_type` "poly", and 4 for "quad"."""
    polygon = np.array(points, np.float32)
    if box_type == "quad":
        polygon = to_corners(polygon)
    height, width = image.shape[:2]
    return polygon.clip(0, (width - 1, height - 1)).round().astype(int).tolist()


class PageResults:
    """Writes the directory `--draw_img_save_dir`. The constructor checks that no output would lose a file."""

    def __init__(self, flags: argparse.Namespace, result_name: str, drawing_prefix: str = "") -> None:
        self._paths = list_images(flags.image_dir, DOCUMENT_SUFFIXES)
        self._page_numbers = range(1, flags.page_num + 1) if flags.page_num else None
        self._directory, self._drawing_prefix = flags.draw_img_save_dir, drawing_prefix
        self._result_path = self._directory / result_name
        self._rows: list[str] = []
        self._failure_count = 0
        self._outputs = Outputs(self._paths)
        self._outputs.check_paths(self._result_path, *(self._get_drawing_path(Path(path).name) for path in self._paths))

    def iterate_pages(self) -> Iterable[PageReference]:
        return iterate_page_references(self._paths, self._page_numbers)

    def add_page(self, reference: PageReference, record: object, drawing: np.ndarray) -> str:
        """Write `drawing`, and return the page's row of the result file."""
        name = Path(reference.path or "").name
        drawing_path = self._get_drawing_path(name)
        if isinstance(reference.document, Document) and len(reference.document) > 1:
            name = f"{name}_{reference.index_in_file}"
            drawing_path = drawing_path.with_stem(f"{drawing_path.stem}_{reference.index_in_file}")
        self.write_image(drawing_path, drawing)
        self._rows.append(f"{escape_field(name)}\t{json.dumps(record, ensure_ascii=False)}")
        return self._rows[-1]

    def add_error(self, reference: PageReference, error: ImageError) -> None:
        self._failure_count += 1
        self._outputs.failed_inputs.add(reference.path or "")
        print(f"Error: {error}", file=sys.stderr)

    def write_image(self, path: Path, image: np.ndarray) -> None:
        with self._outputs.stage_file(path, failures=()) as temporary_path:  # complete, whichever other inputs failed
            temporary_path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())

    def close(self) -> None:
        """Write the result file, and raise `InputError` if any page failed."""
        if self._rows:
            write_rows(self._outputs, self._result_path, self._rows)
            print_log_line("ppocr", f"The results and the visualized images are saved in {self._directory}")
        require_all_read(len(self._rows) + self._failure_count, len(self._rows))

    def _get_drawing_path(self, name: str) -> Path:
        added_suffix = "" if Path(name).suffix.lower() in _WRITABLE_SUFFIXES else ".png"
        return self._directory / f"{self._drawing_prefix}{name}{added_suffix}"
