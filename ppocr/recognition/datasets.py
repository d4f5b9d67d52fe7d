"""Sources of training lines, by the names that a config gives them."""

import contextlib
import dataclasses
import hashlib
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from ppocr.config.registry import DATASETS
from ppocr.config.settings import Component
from ppocr.config.validation import Settings, validate_settings
from ppocr.data.check import check
from ppocr.data.labels import read_all_labels, read_labels
from ppocr.data.sample import LabelOptions, LabelSet, Sample
from ppocr.engine.batching import Mixture, Source, sample_keys
from ppocr.errors import ImageError, InputError
from ppocr.imaging.orientation import infer_labeled_angle, rotate_image
from ppocr.imaging.preprocess import Preprocess
from ppocr.recognition.transforms import Augmentation, Line, RecConAug, read_transforms
from ppocr.text.charset import Charset

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Limits:
    """What the model can learn from."""

    charset: Charset
    preprocess: Preprocess
    max_length: int | None = None
    lower_case: bool = False
    max_rows: int | None = None  # of each label file, spread evenly over it
    min_length: int = 0


class Filter(Settings):
    """A dataset's `filter`: the image widths, in pixels, and label lengths that it keeps. Bounds are inclusive."""

    min_image_width: NonNegativeInt = 0
    max_image_width: PositiveInt | None = None
    min_string_length: NonNegativeInt = 0
    max_string_length: PositiveInt | None = None

    def accepts_line(self, text: str, width: int | None) -> bool:
        """A `width` of None is unknown, and passes."""
        return self.min_string_length <= len(text) <= (self.max_string_length or len(text)) and (
            width is None or self.min_image_width <= width <= (self.max_image_width or width)
        )

    def accepts_sample(self, sample: Sample) -> bool:
        """An image that cannot be read stays, so that it is reported."""
        width = None
        if self.min_image_width or self.max_image_width:
            with contextlib.suppress(ImageError):
                width = sample.load().shape[1]
        return self.accepts_line(sample.text, width)


class LineSource(Source[Line]):
    """A dataset of labelled crops. A subclass gives `prepare`, `epoch` and `load`."""

    augmentations: Sequence[Augmentation | RecConAug] = ()
    filter = Filter()
    limits: Limits

    def prepare(self, limits: Limits) -> str:
        """Check and load what training needs. Returns a digest of the data, by which a resumed run knows it."""
        raise NotImplementedError

    def load(self, key: int, rng: np.random.Generator) -> Line:
        raise NotImplementedError

    def read_rows(self) -> LabelSet:
        """The labelled images, unchecked, for evaluation."""
        raise InputError(f"{type(self).__name__} cannot be evaluated on: write its lines to a label list first")

    def example(self, key: int, keys: np.ndarray, rng: np.random.Generator) -> Line:
        """The augmented line for `key`. Lines to append to it are drawn from `keys`."""
        line = self.load(key, rng)
        for step in self.augmentations:
            if isinstance(step, RecConAug):
                line = step.concatenate_lines(
                    line, lambda: self.load(int(rng.choice(keys)), rng), " " in self.limits.charset.index, rng
                )
            else:
                line = Line(step(line.image, line.text, rng), line.text)
        return line

    def _prepare_line(self, image: np.ndarray, text: str) -> Line:
        preprocess, angle = self.limits.preprocess, infer_labeled_angle(len(image), image.shape[1], text)
        return Line(preprocess.reframe_line(rotate_image(preprocess.convert_color(image), angle)).image, text)


def build_source(settings: Mapping[str, Any]) -> LineSource:
    source = DATASETS.build({key: value for key, value in settings.items() if key not in ("transforms", "filter")})
    source.filter = validate_settings(Filter, settings.get("filter") or {}, "the dataset's filter")
    source.augmentations = read_transforms(settings.get("transforms")).augmentations
    return source


def _expand_ratios(ratio_list: list[float] | float, count: int) -> list[float]:
    ratios = ratio_list if isinstance(ratio_list, list) else [ratio_list]
    if len(ratios) not in (1, count) or not any(ratios):
        raise InputError(f"ratio_list needs one value for each of the {count} sources, and one above 0, not {ratios}")
    return ratios * (count // len(ratios))


@DATASETS.register()
class SimpleDataSet(LineSource):
    """Label files of any form, LMDB included. An epoch takes `ratio_list` times each file's lines.

    A line with a character seen fewer than `oversample_below` times is repeated until it is seen about that often.
    """

    def __init__(
        self,
        label_file_list: Annotated[list[Path], Field(min_length=1)] | Path,
        data_dir: Path | None = None,
        ratio_list: list[NonNegativeFloat] | NonNegativeFloat = 1.0,
        delimiter: str | None = None,
        label_format: str | None = None,
        encoding: str | None = None,
        oversample_below: NonNegativeInt = 0,
    ) -> None:
        self._files = label_file_list if isinstance(label_file_list, list) else [label_file_list]
        self._ratios = _expand_ratios(ratio_list, len(self._files))
        self._options = LabelOptions(
            label_format=label_format, encoding=encoding, data_dir=data_dir, delimiter=delimiter
        )
        self._oversample_below = oversample_below
        self._samples: list[Sample] = []
        self._keys: list[np.ndarray] = []

    def read_rows(self) -> LabelSet:
        labels = read_all_labels(self._files, self._options)
        return dataclasses.replace(labels, samples=list(filter(self.filter.accepts_sample, labels.samples)))

    def prepare(self, limits: Limits) -> str:
        self.limits, digest, ends = limits, hashlib.sha256(repr((self._ratios, self._oversample_below)).encode()), []
        for path in self._files:
            labels = read_labels(path, self._options)
            if limits.max_rows:
                labels.samples[:] = labels.samples[:: len(labels.samples) // limits.max_rows + 1]
            if limits.lower_case:
                labels.samples[:] = [dataclasses.replace(sample, text=sample.text.lower()) for sample in labels.samples]
            checked = check(labels, limits.charset, limits.max_length, progress=log.isEnabledFor(logging.INFO))
            if not checked.samples:
                raise InputError(f"{path}: no row can be used: {checked.summary()}")
            log.info("%s: %s", path, checked.summary())
            rows = zip(checked.samples, checked.sizes, strict=True)
            kept = [
                sample
                for sample, size in rows
                if len(sample.text) >= limits.min_length and self.filter.accepts_line(sample.text, size[1])
            ]
            if not kept:
                raise InputError(f"{path}: no row passes the limits on width and length")
            if left_out := len(checked.samples) - len(kept):
                log.info("%s: left out %d more for their width or length", path, left_out)
            self._samples += kept
            ends.append(len(self._samples))
            digest.update(repr(([sample.text for sample in kept], checked.sizes)).encode())
        # Cut now, in order: a shuffled epoch would decode a whole page for each of its lines.
        self._crops = {index: sample.load() for index, sample in enumerate(self._samples) if sample.quad}
        seen = Counter(character for sample in self._samples for character in sample.text)
        rarest = np.array(
            [
                min((seen[character] for character in sample.text), default=len(self._samples))
                for sample in self._samples
            ]
        )
        repeats = np.maximum(-(-self._oversample_below // rarest), 1)
        self._keys = [np.repeat(keys, repeats[keys]) for keys in np.split(np.arange(ends[-1]), ends[:-1])]
        return digest.hexdigest()

    def epoch(self, rng: np.random.Generator) -> np.ndarray:
        counts = [
            max(round(len(keys) * ratio), ratio > 0) for keys, ratio in zip(self._keys, self._ratios, strict=True)
        ]
        return np.concatenate([sample_keys(keys, count, rng) for keys, count in zip(self._keys, counts, strict=True)])

    def load(self, key: int, rng: np.random.Generator) -> Line:
        sample = self._samples[key]
        return self._prepare_line(self._crops[key] if sample.quad else sample.load(), sample.text)


@DATASETS.register("LMDBDataSet")
def _build_lmdb_dataset(
    data_dir: Path, ratio_list: list[NonNegativeFloat] | NonNegativeFloat = 1.0, oversample_below: NonNegativeInt = 0
) -> LineSource:
    return SimpleDataSet(data_dir, ratio_list=ratio_list, label_format="lmdb", oversample_below=oversample_below)


@DATASETS.register()
class SynthDataSet(LineSource):
    """`lines` new synthetic lines an epoch."""

    def __init__(
        self,
        lines: PositiveInt = 100_000,
        fonts: tuple[Path, ...] = (),
        corpus: tuple[Path, ...] = (),
        kinds: dict[str, NonNegativeFloat] | None = None,
        styles: tuple[str, ...] = (),
    ) -> None:
        self._lines, self._fonts, self._corpus, self._kinds, self._styles = lines, fonts, corpus, kinds, styles

    def prepare(self, limits: Limits) -> str:
        from ppocr.synth.fonts import find_faces
        from ppocr.synth.synthesizer import Synthesizer
        from ppocr.synth.text import KINDS, read_corpus

        self.limits, faces, corpus = limits, find_faces(self._fonts), read_corpus(self._corpus)
        longest = min(filter(None, (limits.max_length, self.filter.max_string_length)), default=None)
        self._synthesiser = Synthesizer(
            faces, limits.charset.characters, corpus, self._kinds or KINDS, longest, self._styles
        )
        log.info("synthesiser: %s", self._synthesiser.describe_coverage())
        data = self._lines, self._kinds, corpus, [face.name for face in faces], *self._styles
        return hashlib.sha256(repr(data).encode()).hexdigest()

    def epoch(self, rng: np.random.Generator) -> np.ndarray:
        return np.zeros(self._lines, np.int64)

    def load(self, key: int, rng: np.random.Generator) -> Line:
        for _ in range(1000):
            line = self._prepare_line(*self._render_line(int(rng.integers(2**63))))
            if len(line.text) >= self.limits.min_length and self.filter.accepts_line(line.text, line.image.shape[1]):
                return line
        raise InputError("hardly any synthetic line passes the dataset's filter")

    def _render_line(self, seed: int) -> tuple[np.ndarray, str]:
        return self._synthesiser.sample_line(seed, self.limits.preprocess.colour != "GRAY")


@DATASETS.register()
class MixedDataSet(LineSource):
    """An epoch of `lines`, divided among `datasets` as `ratio_list` says. Each may have `transforms` of its own."""

    def __init__(
        self,
        datasets: Annotated[list[Component], Field(min_length=1)],
        ratio_list: list[NonNegativeFloat],
        lines: PositiveInt = 100_000,
    ) -> None:
        ratios = _expand_ratios(ratio_list, len(datasets))
        self._parts = [build_source(part) for part, ratio in zip(datasets, ratios, strict=True) if ratio]
        self._ratios, self._lines = [ratio for ratio in ratios if ratio], lines

    def prepare(self, limits: Limits) -> str:
        self.limits = limits
        for part in self._parts:
            part.filter = self.filter.model_copy(update=part.filter.model_dump(exclude_unset=True))
        digests = [part.prepare(limits) for part in self._parts]
        self._mixture = Mixture(self._parts, self._ratios, self._lines)
        return hashlib.sha256(repr((digests, self._mixture.counts)).encode()).hexdigest()

    def epoch(self, rng: np.random.Generator) -> np.ndarray:
        return self._mixture.epoch(rng)

    def load(self, key: int, rng: np.random.Generator) -> Line:
        return self._mixture.example(key, None, rng)
