"""Scheduling the pages of uploaded images and PDFs on worker threads."""

import threading
from collections.abc import Callable, Container, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple, NoReturn

from ppocr import Reader, Recognizer
from ppocr.document.sources.content import PageContent
from ppocr.document.sources.document import Document, PageReference
from ppocr.document.types import Page
from ppocr.errors import ImageError
from ppocr.runtime.parallel import submit_in_order
from ppocr.serving.batch_queue import BatchQueue
from ppocr.serving.errors import TooManyImagesError, TooManyPagesError
from ppocr.serving.metrics import count_images
from ppocr.serving.settings import EXPENSIVE_QUEUE_CAPACITY, ServerSettings
from ppocr.serving.uploads import Upload, strip_traceback
from ppocr.text.options import DecodeOptions

_SPARE_THREAD_COUNT = 3  # each may hold a decoded page, so this bounds memory too

type ReadPage = Callable[[PageReference], tuple[Page, PageContent]]


class UploadedPage(NamedTuple):
    """A page of an upload. A file that cannot be opened has one, with a `page_count` of 0.

    Attributes:
        name: The file's name.
        number: The page's position in the file, from 1.
        page_count: The number of pages in the file.
        file_index: The file's position in the request.
        open_document: Returns the file's `Document`, or raises its `ImageError`.
    """

    name: str
    number: int
    page_count: int
    file_index: int
    open_document: Callable[[], Document]


class _RequestCancelledError(Exception):
    pass


def _raise_error(error: ImageError) -> NoReturn:
    raise strip_traceback(error)


def _run_task(tasks: Sequence[Callable[[], Any]], _: None) -> list[Any]:
    return [tasks[0]()]


class PageService:
    """Pages have as many threads as crops have, in a queue of their own. Constrained searches share one more."""

    def __init__(self, settings: ServerSettings, recognizer: Recognizer) -> None:
        self._settings = settings
        self._limits = settings.limits
        self._recognizer = recognizer
        self._task_executor = ThreadPoolExecutor(settings.threads, "page-tasks")  # gives a single page every core
        capacity = self._limits.max_queue
        self.queue = BatchQueue(
            "whole", _run_task, thread_count=settings.threads, capacity=capacity, spare_thread_count=_SPARE_THREAD_COUNT
        )
        search_capacity = min(capacity, EXPENSIVE_QUEUE_CAPACITY)
        self._search_queue = BatchQueue("searched", _run_task, thread_count=1, capacity=search_capacity)
        self._reader_lock = threading.Lock()
        self._reader: Reader | None = None
        if settings.detector:
            self.get_reader()

    def get_reader(self) -> Reader:
        """Create the reader on first use. It raises `InputError` for a model that can serve only crops."""
        with self._reader_lock:
            if self._reader is None:
                self._reader = Reader(
                    self._recognizer, detector=self._settings.detector, threads=self._settings.threads
                )
            return self._reader

    async def run_task[T](self, task: Callable[[], T]) -> T:
        """Run `task` in the queue for pages, which bounds the number that run at once."""
        (result,) = await self.queue.process_items([task])
        return result

    async def list_pages(
        self,
        uploads: Sequence[Upload],
        page_numbers: Container[int] | None = None,
        dpi: float | None = None,
        password: str | None = None,
    ) -> list[UploadedPage]:
        """Return the pages of each upload whose numbers, from 1, are in `page_numbers`."""
        max_count = self._limits.max_images
        if len(uploads) > max_count:
            raise TooManyImagesError(max_count)

        open_upload = partial(Document, dpi=dpi, max_pixels=self._limits.max_pixels, password=password)

        def list_file_pages(file_index: int, upload: Upload) -> list[UploadedPage]:
            try:
                open_document = partial(open_upload, upload.read_bytes(), name=upload.name)
                document = open_document()
                count = len(document)
                numbers = [number for number in range(1, count + 1) if page_numbers is None or number in page_numbers]
                if not numbers:
                    raise ImageError(f"{upload.name}: ends at page {count:,}, before the requested pages")
            except ImageError as error:
                return [UploadedPage(upload.name, 1, 0, file_index, partial(_raise_error, strip_traceback(error)))]
            # An open image file keeps its decoded pixels, so it is opened again for each page. A PDF keeps none.
            get_document = (lambda: document) if document.is_pdf else open_document
            return [UploadedPage(upload.name, n, count, file_index, get_document) for n in numbers[: max_count + 1]]

        lists = await self.queue.process_items([partial(list_file_pages, *each) for each in enumerate(uploads)])
        pages = [page for file_pages in lists for page in file_pages]
        if len(pages) > max_count:
            raise TooManyPagesError(max_count)
        return pages

    async def process_pages[T](
        self,
        pages: Sequence[UploadedPage],
        process_page: Callable[[PageReference, ReadPage], T],
        options: DecodeOptions | None = None,
        force_ocr: bool = False,
    ) -> list[T | ImageError]:
        """Return the result of `process_page`, or its error, for each page.

        `process_page` runs on a worker thread. Its second argument is `Reader.read_page` with the request's options,
        which stops between tasks once the request is cancelled.
        """
        uses_search = options is not None and bool(options.allow or options.pattern or options.lexicon)
        thread_count = 1 if uses_search else self._settings.threads
        is_cancelled = threading.Event()

        def map_tasks(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
            def run_unless_cancelled(item: Any) -> Any:
                if is_cancelled.is_set():
                    raise _RequestCancelledError
                return function(item)

            items = list(items)
            if min(thread_count, len(items)) <= 1:
                return map(run_unless_cancelled, items)
            # Few tasks are submitted at a time, so that those of concurrent pages interleave.
            results = submit_in_order(
                lambda item: self._task_executor.submit(run_unless_cancelled, item), items, thread_count
            )
            return (result for _, result in results)

        def read_page(reference: PageReference) -> tuple[Page, PageContent]:
            return self.get_reader().read_page(reference, options, force_ocr=force_ocr, map_tasks=map_tasks)

        def run_page(page: UploadedPage) -> T | ImageError:
            try:
                return process_page(PageReference(page.name, page.open_document(), page.number - 1), read_page)
            except ImageError as error:
                return strip_traceback(error)

        queue = self._search_queue if uses_search else self.queue
        try:
            results = await queue.process_items([partial(run_page, page) for page in pages])
        finally:
            is_cancelled.set()
        count_images(results)
        return results
