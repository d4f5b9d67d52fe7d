"""The Python interface for crops of lines."""

import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ppocr.document.crops import needs_detection
from ppocr.document.models import RecognitionModel
from ppocr.errors import ImageError
from ppocr.imaging.decode import ChannelOrder, ImageSource, format_source_name, load_image
from ppocr.recognition.result import Result
from ppocr.runtime.cpu import resolve_thread_count
from ppocr.runtime.graph_choice import BackendName, Precision
from ppocr.runtime.parallel import is_fork_supported, map_chunks
from ppocr.text.options import DecodeOptions

if TYPE_CHECKING:
    from ppocr.recognition.spec import TextSpec

_MIN_LINES_FOR_THREADS = 4
_MIN_LINES_PER_FORK = 400
_GPU_THREAD_COUNT = 2  # one prepares lines while the other waits for the GPU. More would only split its batches


class Recognizer:
    """Reads images of single text lines. Safe to share between threads.

    An image that turns out to hold several rows, or a small line far from its edges, is read with the detector, and
    its rows are separated by line breaks. For the lines of whole images, each with its position, use `Reader`.

    Args:
        model: An embedded model's name, or the directory of an export, ours or PP-OCR's.
        threads: The number of threads for `read_many`. The default is the usable cores.
        processes: Read long lists in forks instead, on Linux. That is faster, and safe in a program that runs no other
            threads.
        fallback_model: The model that rereads lines of low confidence. The default is the one that `model` names.
        backend, precision: Restrict the choice of graph. The default is the fastest: int8 on ONNX Runtime.
        use_gpu: Run a float graph on a GPU, if there is one.
        dictionary, image_shape: The characters and the input's (C, H, W), for a PP-OCR model that does not state them.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        threads: int | None = None,
        processes: bool = False,
        fallback_model: str | os.PathLike[str] | None = None,
        backend: BackendName | None = None,
        precision: Precision | None = None,
        use_gpu: bool = False,
        dictionary: Path | None = None,
        image_shape: tuple[int, ...] | None = None,
    ) -> None:
        self.threads = resolve_thread_count(threads)
        self.recognition_model = RecognitionModel(
            model, backend, precision, use_gpu, dictionary, image_shape, fallback_model
        )
        self._predictor = self.recognition_model.get_predictor()
        self.spec: TextSpec = self._predictor.spec
        self._can_fork = processes and is_fork_supported() and self._predictor.is_fork_safe
        self._get_detector = self.recognition_model.create_detector_loader()

    def read(
        self, image: ImageSource, options: DecodeOptions | None = None, *, channel_order: ChannelOrder = "bgr"
    ) -> Result:
        """Read a path, a file's bytes, a binary file object, a Pillow image, or an array in `channel_order`.

        Raises `ImageError` for an image that cannot be read.
        """
        (result,) = self.read_many([image], options, channel_order=channel_order)
        if isinstance(result, ImageError):
            raise result
        return result

    def read_many(
        self,
        images: Iterable[ImageSource],
        options: DecodeOptions | None = None,
        *,
        channel_order: ChannelOrder = "bgr",
    ) -> Iterator[Result | ImageError]:
        """Lazily yield a result, or the error, for each image in order.

        A list or tuple is read on all threads. Any other iterable is advanced only after the previous result has been
        consumed, so that a live source gets each result at once.
        """
        if isinstance(images, str | bytes) or hasattr(images, "read"):
            raise TypeError("read_many takes several images; use read for one")
        return self.read_items(
            images, functools.partial(load_image, channel_order=channel_order), format_source_name, options
        )

    def read_items[Item](
        self,
        items: Iterable[Item],
        load: Callable[[Item], np.ndarray],
        name: Callable[[Item], str] = str,
        options: DecodeOptions | None = None,
    ) -> Iterator[Result | ImageError]:
        """As `read_many`, for items that `load` turns into BGR images, or rejects with an `ImageError`."""
        self._predictor.check_options(options)
        read = functools.partial(self._read_serially, load=load, name=name, options=options)
        if not isinstance(items, list | tuple):
            return (result for item in items for result in read([item]))
        if self.threads == 1 or len(items) < _MIN_LINES_FOR_THREADS:
            return read(items)
        use_forks = self._can_fork and len(items) >= _MIN_LINES_PER_FORK * self.threads
        batch_size = self._predictor.batch_size
        worker_count = self.threads if batch_size == 1 else min(self.threads, _GPU_THREAD_COUNT)
        return map_chunks(read, items, worker_count, use_forks, batch_size)

    def _read_serially[Item](
        self,
        items: Iterable[Item],
        load: Callable[[Item], np.ndarray],
        name: Callable[[Item], str],
        options: DecodeOptions | None,
    ) -> Iterator[Result | ImageError]:
        pending_images: deque[np.ndarray | None] = deque()  # None where `load` raised

        def load_and_retain(item: Item) -> np.ndarray:
            pending_images.append(None)
            pending_images[-1] = image = load(item)
            return image

        for result in self._predictor.read_each(items, load_and_retain, name, options):
            image = pending_images.popleft()
            if isinstance(result, ImageError) or image is None or not self.spec.READS_LINES:
                yield result
            elif needs_detection(image, result):
                yield self._read_rows(image, result, options)
            else:
                yield result

    def _read_rows(self, image: np.ndarray, line_result: Result, options: DecodeOptions | None) -> Result:
        from ppocr.document.crop_rows import read_rows  # most jobs never need the page pipeline
        from ppocr.document.pipeline import OcrPipeline

        pipeline = OcrPipeline(self._get_detector, self.recognition_model.get_predictor)
        return read_rows(pipeline, image, line_result, options)
