"""Labelled images, and batches of training crops from them."""

import dataclasses
import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt

from ppocr.config.registry import Registry
from ppocr.data.labelled_image import LabelledImage
from ppocr.data.labels import read_labelled_images
from ppocr.data.ruling import RULE
from ppocr.data.sample import LabelOptions
from ppocr.detection import maps
from ppocr.detection.crops import sample_crop
from ppocr.detection.polygons import TextPolygon, parse_polygons
from ppocr.detection.targets import LabelGeometry, create_geometry, split_rules
from ppocr.engine.batching import Batch, Batcher, Source, sample_keys
from ppocr.errors import ImageError, InputError

log = logging.getLogger(__name__)

_Side = Annotated[int, Field(ge=2 * maps.MULTIPLE, le=2048, multiple_of=maps.MULTIPLE)]

IMAGE_SETS = Registry("detection dataset", __name__)


class LabelledPage(NamedTuple):
    image: LabelledImage
    has_word_boxes: bool  # whether its regions are words, to be joined into lines
    has_rule_labels: bool = False  # whether its label file marks ruling lines

    def get_lines(self) -> tuple[list[TextPolygon], list[np.ndarray]]:
        """The lines, and the polygons to ignore."""
        regions = (region for region in self.image.regions if region.text != RULE)
        return parse_polygons(((np.array(r.polygon), r.text, r.ignored) for r in regions), self.has_word_boxes)

    def get_rules(self) -> np.ndarray | None:
        polygons = [np.array(region.polygon) for region in self.image.regions if region.text == RULE]
        return split_rules(polygons) if self.has_rule_labels else None


class Crop(NamedTuple):
    cells: np.ndarray
    target: np.ndarray
    weight: np.ndarray


@dataclasses.dataclass(frozen=True)
class CropBatch(Batch):
    targets: np.ndarray  # N x H x W x channels
    weights: np.ndarray


class CropBatcher(Batcher[Crop]):
    def collate(self, examples: list[Crop]) -> list[CropBatch]:
        cells, targets, weights = map(np.stack, zip(*examples, strict=True))
        return [CropBatch(np.ascontiguousarray(cells.transpose(0, 3, 1, 2)).astype(np.float32), targets, weights)]


def _broadcast_setting[T](value: list[T] | T, count: int, key: str) -> list[T]:
    values = value if isinstance(value, list) else [value]
    if len(values) not in (1, count):
        raise ValueError(f"{key} needs one value, or one for each of the {count} label files")
    return values * (count // len(values))


@IMAGE_SETS.register("SimpleDataSet")
class ImageSet(Source[Crop]):
    """Label files of whole images. An epoch takes `ratio_list` crops from each image of each file.

    `word_boxes` says, for each file, whether it outlines words and not lines. Up to `cache_megabytes` of images are
    kept decoded, by each process.
    """

    def __init__(
        self,
        label_file_list: Annotated[list[Path], Field(min_length=1)] | Path,
        data_dir: Path | None = None,
        ratio_list: list[NonNegativeFloat] | NonNegativeFloat = 1.0,
        word_boxes: list[bool] | bool = False,
        crop_size: tuple[_Side, _Side] = (256, 256),
        cache_megabytes: NonNegativeInt = 1000,
        label_format: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self._files = label_file_list if isinstance(label_file_list, list) else [label_file_list]
        self._ratios = _broadcast_setting(ratio_list, len(self._files), "ratio_list")
        self._words = _broadcast_setting(word_boxes, len(self._files), "word_boxes")
        if not any(self._ratios):
            raise ValueError("ratio_list needs a value above 0")
        self._options = LabelOptions(label_format=label_format, encoding=encoding, data_dir=data_dir)
        self._crop_size, self._free_cache_bytes = crop_size, cache_megabytes * 10**6
        self._pages: list[LabelledPage] = []
        self._keys: list[np.ndarray] = []
        self._images: dict[int, np.ndarray] = {}
        self._outlines: dict[int, LabelGeometry] = {}

    def read_pages(self) -> list[list[LabelledPage]]:
        """The pages of each file. No image is opened."""
        groups = []
        for path, words in zip(self._files, self._words, strict=True):
            images, problems = read_labelled_images(path, self._options)
            if problems:
                first = problems[0]
                log.warning(
                    "%s: %d rows or boxes skipped; the first: %s: %s", path, len(problems), first.origin, first.detail
                )
            has_rule_labels = any(region.text == RULE for image in images for region in image.regions)
            groups.append([LabelledPage(image, words, has_rule_labels) for image in images])
        return groups

    def prepare(self) -> str:
        """Open every image, and leave out those that cannot be read. Returns a digest of the data."""
        digest = hashlib.sha256(repr((self._ratios, self._words, self._crop_size)).encode())
        for path, pages in zip(self._files, self.read_pages(), strict=True):
            start = len(self._pages)
            for page in pages:
                try:
                    image = page.image.load()
                except ImageError as error:
                    log.warning("skipped: %s", error)
                    continue
                if image.nbytes <= self._free_cache_bytes:
                    self._images[len(self._pages)] = image
                    self._free_cache_bytes -= image.nbytes
                self._pages.append(page)
                digest.update(repr((image.shape, [region.polygon for region in page.image.regions])).encode())
            if start == len(self._pages):
                raise InputError(f"{path}: none of its images can be read")
            self._keys.append(np.arange(start, len(self._pages)))
            log.info("%s: %d images", path, len(self._keys[-1]))
        return digest.hexdigest()

    def epoch(self, rng: np.random.Generator) -> np.ndarray:
        ratios = zip(self._keys, self._ratios, strict=True)
        return np.concatenate(
            [sample_keys(keys, max(round(len(keys) * ratio), ratio > 0), rng) for keys, ratio in ratios]
        )

    def example(self, key: int, keys: np.ndarray, rng: np.random.Generator) -> Crop:
        page = self._pages[key]
        if key not in self._outlines:
            self._outlines[key] = create_geometry(*page.get_lines(), page.get_rules())
        image = self._images[key] if key in self._images else page.image.load()
        crop, target, weight = sample_crop(image, self._outlines[key], *self._crop_size, rng)
        return Crop(maps.to_cells(crop), target, weight)


def build_set(settings: Mapping[str, Any]) -> ImageSet:
    return IMAGE_SETS.build(settings)


def read_pages(settings: Mapping[str, Any]) -> list[LabelledPage]:
    return [page for pages in build_set(settings).read_pages() for page in pages]
