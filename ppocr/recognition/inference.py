"""Running a recognition network on horizontal line images: preprocessing, windows over long lines, and batching."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from ppocr.imaging.preprocess import WIDTH_UNIT
from ppocr.recognition.prediction import FrameGeometry
from ppocr.recognition.spec import LineSpec, TextSpec
from ppocr.runtime.backends import OnnxBackend
from ppocr.text.charset import BLANK
from ppocr.text.emissions import Emissions
from ppocr.text.language_model_search import MIN_PROBABILITY

Backend = Callable[[np.ndarray], np.ndarray]  # from N x C x H x W images to N x T x classes probabilities

CACHE_GROUP_SIZE = 8  # lines that pass each step together, which keeps its code and weights in the CPU's caches
_WINDOW_WIDTH, _WINDOW_OVERLAP = 40, 3  # in line heights
_PRUNING_THRESHOLD = np.array(MIN_PROBABILITY, np.float32)


class NetworkOutput(NamedTuple):
    """`line_index` is the position of the line in the input."""

    line_index: int
    emissions: Emissions
    geometry: FrameGeometry


class LineNetwork:
    """A network with its preprocessing.

    A line's output depends on that line alone: only unpadded inputs of equal shape share a batch.
    """

    def __init__(self, spec: TextSpec, backend: Backend, batch_size: int = 1) -> None:
        self.spec = spec
        self.backend = backend
        self.batch_size = batch_size
        self._can_prune = isinstance(backend, OnnxBackend) and backend.scalars == {"least"}

    def run(self, lines: Sequence[np.ndarray], all_classes: bool = False) -> Iterator[NetworkOutput]:
        """Yield an output for each line, in any order. Consume them one by one: unpruned emissions are large.

        Args:
            lines: Horizontal, upright images, already converted by `spec.preprocess.convert_color`.
            all_classes: Keep the classes that no frame shows, which a pruning graph otherwise omits.
        """
        prune = self._can_prune and not all_classes
        group_size = CACHE_GROUP_SIZE if self.batch_size == 1 else max(len(lines), 1)
        for start in range(0, len(lines), group_size):
            outputs = self._run_group(lines[start : start + group_size], start, prune)
            yield from list(outputs) if prune else outputs

    def _run_group(self, lines: Sequence[np.ndarray], first_index: int, prune: bool) -> Iterator[NetworkOutput]:
        inputs_by_shape = defaultdict(list)
        for index, line in enumerate(lines, first_index):
            tensor, geometry = self._preprocess_line(line)
            inputs_by_shape[tensor.shape].append((index, tensor, geometry))
        for (_, height, width), inputs in inputs_by_shape.items():
            is_long = self.spec.READS_LINES and width > (_WINDOW_WIDTH + 2 * _WINDOW_OVERLAP) * height
            for start in range(0, len(inputs), self.batch_size):
                indices, tensors, geometries = zip(*inputs[start : start + self.batch_size], strict=True)
                batch = np.array(tensors)
                emissions = self._run_windows(batch, prune) if is_long else self._run_batch(batch, prune)
                if isinstance(self.spec, LineSpec) and 8 * self.spec.pixels_per_step <= height:
                    for line_emissions in emissions:
                        line_emissions.merge_duplicate_spikes()
                        line_emissions.remove_decomposed_spikes()
                yield from map(NetworkOutput, indices, emissions, geometries)

    def _preprocess_line(self, line: np.ndarray) -> tuple[np.ndarray, FrameGeometry]:
        if not isinstance(self.spec, LineSpec):
            return self.spec.preprocess.to_input_tensor(line), FrameGeometry()
        preprocess = self.spec.preprocess
        line, start, end = preprocess.reframe_line(line)
        content_width, padded_width = preprocess.compute_widths(*line.shape[:2])
        step = (end - start) * self.spec.pixels_per_step / content_width
        return preprocess.resize_to_tensor(line, content_width, padded_width), FrameGeometry(start, end, step)

    def _run_batch(self, batch: np.ndarray, prune: bool) -> list[Emissions]:
        symbols = self.spec.charset.symbols
        if not prune:
            return [Emissions(probabilities, symbols) for probabilities in self.backend(batch)]
        outputs, classes = cast(OnnxBackend, self.backend).run_all_outputs(batch, least=_PRUNING_THRESHOLD)
        kept_symbols = [symbols[index] for index in classes.tolist()]
        return [Emissions(probabilities, kept_symbols) for probabilities in outputs]

    def _run_windows(self, batch: np.ndarray, prune: bool) -> list[Emissions]:
        """Run long lines in overlapping windows, which keeps the cost of attention linear in their width."""
        height, width = batch.shape[2:]
        frame_width = cast(LineSpec, self.spec).pixels_per_step
        window, overlap = (size * height // WIDTH_UNIT * WIDTH_UNIT for size in (_WINDOW_WIDTH, _WINDOW_OVERLAP))
        first_frames, windows = [], []
        for start in range(0, width - overlap, window):
            first_frames.append(max(start - overlap, 0) // frame_width)
            columns = slice(first_frames[-1] * frame_width, start + window + overlap)
            windows.append(self._run_batch(np.ascontiguousarray(batch[..., columns]), prune))
        return [_stitch_windows(line_windows, first_frames) for line_windows in zip(*windows, strict=True)]


def _stitch_windows(windows: Sequence[Emissions], first_frames: Sequence[int]) -> Emissions:
    """Join the emissions of overlapping windows, which start at `first_frames` of the whole line."""
    parts = [windows[0]]
    end_frame = len(windows[0].probabilities)
    for (probabilities, symbols), first_frame in zip(windows[1:], first_frames[1:], strict=True):
        overlap = end_frame - first_frame
        previous = parts[-1].probabilities
        seam = _find_seam(previous[-overlap:], probabilities[:overlap])
        parts[-1] = parts[-1]._replace(probabilities=previous[: len(previous) - overlap + seam])
        parts.append(Emissions(probabilities[seam:], symbols))
        end_frame = first_frame + len(probabilities)
    return Emissions.concatenate(parts)


def _find_seam(left: np.ndarray, right: np.ndarray) -> int:
    """The frame of the overlap at which to switch from the `left` window to the `right` one, away from both edges.

    The two may put a character one frame apart, so the seam goes where both give the blank the highest probability.
    """
    margin = len(left) // 4
    blank = left[:, BLANK] * right[:, BLANK]
    return margin + 1 + int((blank[:-1] * blank[1:])[margin : len(left) - margin].argmax())
