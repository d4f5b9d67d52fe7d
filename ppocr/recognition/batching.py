"""Making batches of similar width."""

import dataclasses
from typing import Self

import numpy as np

from ppocr.config.settings import LoaderSettings
from ppocr.engine.batching import Batch, Batcher
from ppocr.imaging.preprocess import WIDTH_UNIT, BucketedResize, PaddedResize, VariableWidthResize, round_up
from ppocr.recognition.datasets import LineSource
from ppocr.recognition.spec import LineSpec
from ppocr.recognition.transforms import Line
from ppocr.text.charset import Charset
from ppocr.text.ctc import count_required_frames

_POOL_LINES = 2048  # lines sorted by width together, where lines keep their own width
_MAX_PADDING = 4000  # columns of padding that cost more than running another batch
_MIN_SCALE, _MAX_SCALE = 0.8, 1.3  # how far such a line may be resized to meet its batch's width


@dataclasses.dataclass(frozen=True)
class TextBatch(Batch):
    labels: np.ndarray  # N x longest, padded with 0
    lengths: np.ndarray
    texts: list[str]
    widened: int = 0  # lines stretched so that their labels fit

    @classmethod
    def from_texts(cls, images: np.ndarray, texts: list[str], charset: Charset, widened: int = 0) -> Self:
        lengths = np.array([len(text) for text in texts])
        labels = np.zeros((len(texts), max(lengths.max(), 1)), np.int64)
        for row, text in zip(labels, texts, strict=True):
            row[: len(text)] = charset.encode(text)
        return cls(images, labels, lengths, texts, widened)

    def count_events(self) -> dict[str, int]:
        return {"lines widened to fit their labels": self.widened}

    def apply_mixup(self, rng: np.random.Generator) -> list[tuple[float, Self]]:
        """Mixup: the images blended with a permutation of themselves, under each set of labels with its weight."""
        weight, order = float(rng.beta(0.5, 0.5)), rng.permutation(len(self.images))
        blended = dataclasses.replace(self, images=weight * self.images + (1 - weight) * self.images[order])
        return [
            (weight, blended),
            (1 - weight, dataclasses.replace(blended, labels=self.labels[order], lengths=self.lengths[order])),
        ]


class LineBatcher(Batcher[Line]):
    def __init__(
        self, source: LineSource, digest: str, spec: LineSpec, loader: LoaderSettings, seed: int, rank: int, ranks: int
    ) -> None:
        pool = 0 if isinstance(spec.preprocess, PaddedResize) else _POOL_LINES
        super().__init__(source, digest, loader, seed, rank, ranks, pool)
        self._spec = spec

    def get_sort_key(self, example: Line) -> int:
        return self._compute_widths(example)[1]

    def collate(self, lines: list[Line]) -> list[TextBatch]:
        """Sorted lines as one batch, unless the widest few would leave the others mostly padding."""
        cut = len(lines) - len(lines) // 4
        usual, widest = (self._compute_widths(line)[1] for line in (lines[cut - 1], lines[-1]))
        if (_MIN_SCALE * widest - usual) * cut > _MAX_PADDING:
            return self.collate(lines[:cut]) + self.collate(lines[cut:])
        return [self._build_batch(lines)]

    def _compute_widths(self, line: Line) -> tuple[int, int, int]:
        """The line's resized and padded widths, and the minimum width that gives its label enough steps."""
        min_width = self._spec.compute_min_width(count_required_frames(line.text))
        content, padded = self._spec.preprocess.compute_widths(*line.image.shape[:2])
        return content, max(padded, min_width), min_width

    def _build_batch(self, lines: list[Line]) -> TextBatch:
        preprocess = self._spec.preprocess
        natural, padded, min_width = np.array([self._compute_widths(line) for line in lines]).T
        content, width = np.maximum(natural, min_width), padded.max()
        if isinstance(preprocess, VariableWidthResize):
            width = max(np.median(padded), _MIN_SCALE * width, min_width.max())
        if isinstance(preprocess, BucketedResize):
            width = round_up(width, preprocess.bucket_width)
        # Few distinct widths mean few kernels to compile.
        width = round_up(width, WIDTH_UNIT * (1 if width <= max((256, *preprocess.shape[2:])) else 4))
        if isinstance(preprocess, VariableWidthResize):
            content = np.minimum(np.maximum(_MAX_SCALE * content, content + 24).astype(int), width)
        images = np.array(
            [
                preprocess.resize_to_tensor(line.image, int(size), width)
                for line, size in zip(lines, content, strict=True)
            ]
        )
        return TextBatch.from_texts(
            images, [line.text for line in lines], self._spec.charset, int((min_width > natural).sum())
        )
