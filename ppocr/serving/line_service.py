"""Reading line crops on worker threads. Each crop's cost is estimated from its header, before it is decoded."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from ppocr import Recognizer, Result
from ppocr.errors import ImageError
from ppocr.imaging.decode import Frames
from ppocr.serving.batch_queue import BatchQueue
from ppocr.serving.errors import TooManyImagesError
from ppocr.serving.metrics import count_images
from ppocr.serving.settings import EXPENSIVE_QUEUE_CAPACITY, ServerSettings
from ppocr.serving.uploads import Upload, strip_traceback
from ppocr.text.options import DEFAULT_BEAM_WIDTH, DecodeOptions

type Results = list[Result | ImageError]

# Costs are approximate milliseconds. A line's length is its aspect ratio.
_COST_PER_PIXEL = 1e-4
_COST_PER_LENGTH = 0.2
_COST_PER_LENGTH_AND_BEAM = 0.3
_THOROUGH_COST_FACTOR = 4
_MAX_BATCH_COST = 40
# A crop that exceeds one of these goes to the queue for expensive work.
_MAX_PIXELS = 1_000_000
_MAX_ASPECT_RATIO = 100
_MAX_COST = 300


class _ExpensiveCrop(ImageError):
    """A placeholder result: the crop needs so much memory or time that it must go to the queue for expensive work."""


def _get_beam_width(options: DecodeOptions | None) -> int:
    """Return the width of the search that `options` start, or 0 for greedy decoding."""
    if options is None:
        return 0
    uses_search = options.allow or options.pattern or options.lexicon or options.beam_width or options.n_best > 1
    return max(options.beam_width or DEFAULT_BEAM_WIDTH, options.n_best) if uses_search else 0


def _estimate_cost(pixel_count: int, aspect_ratio: float, options: DecodeOptions | None) -> float:
    cost_per_length = _COST_PER_LENGTH + _COST_PER_LENGTH_AND_BEAM * _get_beam_width(options)
    cost = pixel_count * _COST_PER_PIXEL + aspect_ratio * cost_per_length
    return cost * _THOROUGH_COST_FACTOR if options and options.thorough else cost


class LineService:
    """Expensive crops have a single-threaded queue, so that many of them neither exhaust memory nor delay others."""

    def __init__(self, settings: ServerSettings, recognizer: Recognizer) -> None:
        self._limits = settings.limits
        self._recognizer = recognizer
        capacity = self._limits.max_queue
        self.queue = BatchQueue(
            "usual",
            partial(self._read_batch, accept_expensive=False),
            thread_count=settings.threads,
            capacity=capacity,
            max_batch_size=16,
        )
        self._expensive_queue = BatchQueue(
            "large",
            partial(self._read_batch, accept_expensive=True),
            thread_count=1,
            capacity=min(capacity, EXPENSIVE_QUEUE_CAPACITY),
        )

    async def read(self, uploads: Sequence[Upload], options: DecodeOptions | None = None) -> Results:
        """Return a result or an error for each of one or more uploads. Raises `InputError` for invalid `options`."""
        if len(uploads) > self._limits.max_images:
            raise TooManyImagesError(self._limits.max_images)
        results = await self.queue.process_items(uploads, options)
        expensive_indices = [index for index, result in enumerate(results) if isinstance(result, _ExpensiveCrop)]
        if expensive_indices:
            remaining = await self._expensive_queue.process_items(
                [uploads[index] for index in expensive_indices], options
            )
            for index, result in zip(expensive_indices, remaining, strict=True):
                results[index] = result
        count_images(results)
        return results

    def _read_batch(self, uploads: Sequence[Upload], options: DecodeOptions | None, accept_expensive: bool) -> Results:
        """Read the first of `uploads`, until their cost exceeds `_MAX_BATCH_COST`."""
        opened: list[Frames | ImageError] = []
        total_cost = 0.0
        for upload in uploads:
            try:
                frames = Frames(upload.read_bytes(), name=upload.name, max_pixels=self._limits.max_pixels)
                short_side, long_side = sorted(frames.get_size(0))
            except ImageError as error:
                opened.append(strip_traceback(error))
                continue
            pixel_count = short_side * long_side
            aspect_ratio = long_side / short_side
            cost = _estimate_cost(pixel_count, aspect_ratio, options)
            is_expensive = pixel_count > _MAX_PIXELS or aspect_ratio > _MAX_ASPECT_RATIO or cost > _MAX_COST
            if is_expensive and not accept_expensive:
                opened.append(_ExpensiveCrop())
                continue
            opened.append(frames)
            total_cost += cost
            if total_cost > _MAX_BATCH_COST:
                break
        readable = [each for each in opened if isinstance(each, Frames)]
        predictions = self._recognizer.read_items(readable, Frames.load_single_page, attrgetter("name"), options)
        results = (next(predictions) if isinstance(each, Frames) else each for each in opened)
        return [strip_traceback(result) if isinstance(result, ImageError) else result for result in results]
