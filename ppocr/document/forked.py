"""Reading pages in forks. Each fork opens a page's file for itself, since an open PDF cannot be shared."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import NamedTuple

from ppocr.document.sources.document import Document, PageReference
from ppocr.errors import ImageError
from ppocr.runtime.parallel import open_executor, submit_in_order


class _PageTask(NamedTuple):
    path: str
    page_index: int
    dpi: float | None
    password: str | None


def is_reopenable(reference: PageReference) -> bool:
    """Whether the page can be opened again by its path, which an array or the content of a pipe cannot."""
    return isinstance(reference.document, Document) and isinstance(reference.document.source, str | os.PathLike)


def read_in_forks[Output](
    read: Callable[[PageReference], Output | ImageError], references: Iterable[PageReference], fork_count: int
) -> Iterator[tuple[PageReference, Output | ImageError]]:
    """Yield each reference in order, with the result of `read`. A page that cannot be reopened is read here."""
    open_document = functools.lru_cache(maxsize=1)(Document)

    def read_in_fork(task: _PageTask) -> Output | ImageError:
        try:
            document = open_document(task.path, dpi=task.dpi, password=task.password)
        except ImageError as error:
            return error
        if task.page_index >= len(document):
            return ImageError(f"{document.name}: changed while it was being read")
        return read(PageReference(task.path, document, task.page_index))

    with open_executor(read_in_fork, fork_count, use_forks=True) as submit_task:

        def submit_reference(reference: PageReference) -> Future[Output | ImageError]:
            document = reference.document
            if isinstance(document, Document) and reference.path and is_reopenable(reference):
                return submit_task(
                    _PageTask(reference.path, reference.index_in_file, document.requested_dpi, document.password)
                )
            future: Future[Output | ImageError] = Future()
            future.set_result(read(reference))
            return future

        yield from submit_in_order(submit_reference, references, 2 * fork_count)
