"""The Python interface for whole images and PDFs."""

import os
from collections.abc import Callable, Container, Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ppocr.detection.loading import TextDetector
from ppocr.document.forked import is_reopenable, read_in_forks
from ppocr.document.models import RecognitionModel
from ppocr.document.pipeline import OcrPipeline
from ppocr.document.recognizer import Recognizer
from ppocr.document.sources.content import PageContent
from ppocr.document.sources.document import PageReference, iterate_page_references
from ppocr.document.sources.ranges import PageRanges
from ppocr.document.stages.boxes import MapTasks
from ppocr.document.types import Page
from ppocr.errors import ImageError, InputError
from ppocr.imaging.decode import ChannelOrder, ImageSource
from ppocr.runtime.cpu import resolve_thread_count
from ppocr.runtime.graph_choice import BackendName, Precision
from ppocr.runtime.parallel import is_fork_supported, open_executor, submit_in_order
from ppocr.text.options import DecodeOptions

if TYPE_CHECKING:
    from ppocr.recognition.spec import TextSpec

_MAX_CONCURRENT_PAGES = 8  # bounds the memory of decoded pages
_MIN_PAGES_TO_FORK = 16


class Reader:
    """Reads whole images and PDFs. Safe to share between threads.

    The embedded networks are loaded when a page first needs OCR. A model or detector that is named is loaded at once.

    Args:
        model: The recognizer: an embedded model's name, the directory of an export, ours or PP-OCR's, or a
            `Recognizer`, whose networks and settings are then shared.
        detector: The directory of a detector, ours or PP-OCR's, or an object with a `detect` method. The default is the
            one that was tuned with `model`, if there is one, or else the embedded one.
        threads: The number of threads, which share even a single page. The default is the usable cores.
        processes: Read long jobs in forks, a page each, on Linux. That is faster, and safe in a program that runs no
            other threads.
        fallback_model, backend, precision, use_gpu, dictionary, image_shape: As for `Recognizer`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Recognizer | None = None,
        *,
        detector: str | os.PathLike[str] | TextDetector | None = None,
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
        if isinstance(model, Recognizer):
            self._model = model.recognition_model
        else:
            self._model = RecognitionModel(model, backend, precision, use_gpu, dictionary, image_shape, fallback_model)
        if not self._model.reads_lines:
            raise InputError(f"{self._model.name}: reads single characters, not the lines of a page")
        get_predictor = self._model.get_predictor
        self._fork_pipeline: OcrPipeline | None = None
        if detector is None or isinstance(detector, str | os.PathLike):
            self._pipeline = OcrPipeline(self._model.create_detector_loader(detector, self.threads), get_predictor)
            if detector is not None or model is not None:
                self._pipeline.get_detector()
            if processes and is_fork_supported() and self._model.is_fork_safe:
                # A fork lacks its parent's threads, so it needs a detector without any.
                self._fork_pipeline = OcrPipeline(self._model.create_detector_loader(detector), get_predictor)
        else:
            self._pipeline = OcrPipeline(lambda: detector, get_predictor)

    @property
    def detector(self) -> TextDetector:
        return self._pipeline.get_detector()

    @property
    def spec(self) -> "TextSpec":
        """The description of the recognizer."""
        return self._model.get_predictor().spec

    def read(
        self,
        source: ImageSource,
        options: DecodeOptions | None = None,
        *,
        pages: str | Container[int] | None = None,
        dpi: float | None = None,
        channel_order: ChannelOrder = "bgr",
        force_ocr: bool = False,
        password: str | None = None,
    ) -> Iterator[Page]:
        """Lazily yield each page of an image or PDF, and raise `ImageError` on reaching one that cannot be read.

        Args:
            source: A path, a file's bytes, a binary file object, a Pillow image or an array.
            options: What a line may hold. A line that cannot match is returned as it was read.
            pages: The page numbers, from 1, such as `"1-3,7"` or `range(1, 4)`. The default is all.
            dpi: The resolution at which a PDF is rendered. The default is 200, or less for a huge page.
            channel_order: That of an array.
            force_ocr: Ignore a PDF's own text, and recognize the rendered page.
            password: That of an encrypted PDF.
        """
        results = self.read_many(
            [source], options, pages=pages, dpi=dpi, channel_order=channel_order, force_ocr=force_ocr, password=password
        )
        for result in results:
            if isinstance(result, ImageError):
                raise result
            yield result

    def read_many(
        self,
        sources: Iterable[ImageSource],
        options: DecodeOptions | None = None,
        *,
        pages: str | Container[int] | None = None,
        dpi: float | None = None,
        channel_order: ChannelOrder = "bgr",
        force_ocr: bool = False,
        password: str | None = None,
    ) -> Iterator[Page | ImageError]:
        """As `read` for several sources, but a file or page that cannot be read yields its error, and the rest follow.

        A list or tuple is read ahead. Any other iterable is advanced only after the previous source's last page.
        """
        if isinstance(sources, str | bytes) or hasattr(sources, "read"):
            raise TypeError("read_many takes several sources; use read for one")
        page_numbers = PageRanges.parse(pages) if isinstance(pages, str) else pages
        groups = [sources] if isinstance(sources, list | tuple) else ([source] for source in sources)

        def read_group(group: Iterable[ImageSource]) -> Iterator[Page | ImageError]:
            references = iterate_page_references(group, page_numbers, dpi, channel_order, password=password)
            results = self.read_pages(references, lambda reference, content, page: page, options, force_ocr=force_ocr)
            return (result for _, result in results)

        return (result for group in groups for result in read_group(group))

    def read_page(
        self,
        reference: PageReference,
        options: DecodeOptions | None = None,
        *,
        force_ocr: bool = False,
        map_tasks: MapTasks = map,
    ) -> tuple[Page, PageContent]:
        """Read one page, and return it with the content that was loaded for it. Raises `ImageError`.

        `map_tasks` is an ordered `map` that runs the networks' work: the detection, then a few lines in each task. It
        may spread the tasks over threads, or raise to cancel the page.
        """
        return _read_page(self._pipeline, reference, options, force_ocr, map_tasks)

    def read_pages[Output](
        self,
        references: Iterable[PageReference],
        finish: Callable[[PageReference, PageContent, Page], Output],
        options: DecodeOptions | None = None,
        *,
        force_ocr: bool = False,
    ) -> Generator[tuple[PageReference, Output | ImageError], None, None]:
        """Yield each reference in order, with its error or the result of `finish`, which runs on a thread or a fork."""
        if options and options.is_constrained:  # an invalid constraint must fail before any output
            self._model.get_predictor().check_options(options)

        def read(reference: PageReference, pipeline: OcrPipeline, map_tasks: MapTasks = map) -> Output | ImageError:
            try:
                page, content = _read_page(pipeline, reference, options, force_ocr, map_tasks)
                return finish(reference, content, page)
            except ImageError as error:
                return error

        if self.threads == 1:
            yield from ((reference, read(reference, self._pipeline)) for reference in references)
            return
        page_count = min(self.threads, _MAX_CONCURRENT_PAGES)
        if self._fork_pipeline:
            references = iter(references)
            first_references = list(islice(references, _MIN_PAGES_TO_FORK))
            is_long_job = sum(map(is_reopenable, first_references)) == _MIN_PAGES_TO_FORK
            references = chain(first_references, references)
            del first_references  # their files close once they have been read
            if is_long_job:
                yield from read_in_forks(partial(read, pipeline=self._fork_pipeline), references, page_count)
                return

        def map_tasks(function: Callable[[object], object], tasks: Iterable[object]) -> list[object]:
            futures = [submit_task(partial(function, task)) for task in tasks]
            return [future.result() for future in futures]

        # Pages overlap, so that one's decoding and layout analysis leave no core idle. Their tasks share the workers,
        # which shut down first: that cancels the pages in progress.
        with (
            open_executor(partial(read, pipeline=self._pipeline, map_tasks=map_tasks), page_count) as submit_page,
            open_executor(lambda task: task(), self.threads) as submit_task,
        ):
            yield from submit_in_order(submit_page, references, page_count)


def _read_page(
    pipeline: OcrPipeline, reference: PageReference, options: DecodeOptions | None, force_ocr: bool, map_tasks: MapTasks
) -> tuple[Page, PageContent]:
    content = reference.load_content(force_ocr)
    page = pipeline.read_content(content, options, map_tasks)
    return replace(page, number=reference.index_in_file + 1, path=reference.path), content
