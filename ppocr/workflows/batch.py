"""A batch job: reading many inputs into one output, or into one output each."""

import contextlib
import itertools
import os
import sys
from collections import deque
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

import cv2

from ppocr.document.reader import Reader
from ppocr.document.sources.content import PageContent
from ppocr.document.sources.document import Document, PageReference, iterate_page_references
from ppocr.document.types import Page
from ppocr.document.writers.formats import WRITERS, InputSource, TableAdapter, Writer, WriterOptions
from ppocr.document.writers.resolution import read_stated_size
from ppocr.errors import ImageError, InputError
from ppocr.files import is_stream
from ppocr.imaging.decode import Frames, format_source_name
from ppocr.manifest import Origin, compute_digest
from ppocr.outputs import Outputs
from ppocr.text.options import DecodeOptions
from ppocr.workflows.inputs import InputFile
from ppocr.workflows.output_names import OutputNames, compute_relative_path
from ppocr.workflows.resume import Journal, get_file_status, is_up_to_date, open_journal


class BatchOptions(NamedTuple):
    """The options of `ppocr read`. Without `output_path` and `output_directory`, the output is standard output.

    `settings` is a digest of everything that determines a result apart from its input, for `resume`.
    """

    format_name: str
    writer: WriterOptions
    output_path: Path | None = None
    output_directory: Path | None = None
    drawing_directory: Path | None = None
    pages: Container[int] | None = None
    dpi: float | None = None
    decoding: DecodeOptions | None = None
    resume: bool = False
    settings: str = ""


class ProgressListener(Protocol):
    def report_error(self, message: str) -> None: ...

    def report_progress(self, file_count: float) -> None:
        """Another `file_count` of the inputs is done: a fraction for a page of a longer file."""


@dataclass
class BatchSummary:
    """Counts of files, unless their name says otherwise. `table_count` is None for formats that do not count tables."""

    read_count: int = 0
    skipped_count: int = 0
    failed_count: int = 0
    diverted_count: int = 0
    unchanged_page_count: int = 0
    table_count: int | None = None


class _PageResult(NamedTuple):
    page: Page
    drawing: bytes | None


@dataclass
class _Task:
    """An input on its way through the job. It holds no open document, since it may wait behind many others."""

    path: str
    status: tuple[int, int] | None = None  # from `get_file_status`, before the input is opened
    digest: str | None = None
    source: str | os.PathLike[str] | bytes = ""
    is_skipped: bool = False
    reference_count: int = 0
    unchanged_numbers: list[int] = field(default_factory=list)  # of pages that need no text layer
    stated_sizes: dict[int, tuple[float, float] | None] = field(default_factory=dict)  # in inches, by page number

    def compute_resolution(self, page: Page) -> tuple[float, float] | None:
        if size := self.stated_sizes.get(page.number):
            return page.width / size[0], page.height / size[1]
        return (page.dpi, page.dpi) if page.dpi else None


type _Results = Iterator[tuple[PageReference, _PageResult | ImageError]]


class _NothingRead(Exception):
    """Discards an output that has no pages, which keeps any earlier one."""


class BatchJob:
    """The constructor names and checks all outputs, and raises `InputError` before any work is done."""

    def __init__(self, inputs: Sequence[InputFile], options: BatchOptions, listener: ProgressListener) -> None:
        if options.output_directory:
            inputs = list({item.path: item for item in inputs}.values())
        self._inputs, self._options, self._listener = inputs, options, listener
        self._outputs = Outputs(item.path for item in inputs)
        self._writer_class = WRITERS[options.format_name]
        self._summary = BatchSummary()
        self._journal: Journal | None = None
        suffix = self._writer_class.suffix
        self._output_paths = self._assign_paths(options.output_directory, suffix, f"[.]{suffix[1:]}")
        self._drawing_prefixes = self._assign_paths(options.drawing_directory, "-", r"-\d+[.]png")
        self._skipped_paths = {
            input_path
            for input_path, output_path in self._output_paths.items()
            if options.resume and is_up_to_date(self._outputs, Path(output_path), input_path, options.settings)
        }
        self._outputs.check_paths(
            options.output_path,
            *(Path(path) for key, path in self._output_paths.items() if key not in self._skipped_paths),
            *(Path(f"{path}1.png") for key, path in self._drawing_prefixes.items() if key not in self._skipped_paths),
        )

    def run(self, reader: Reader) -> BatchSummary:
        options = self._options
        with contextlib.ExitStack() as stack:
            if options.format_name == "jsonl" and options.output_path and not is_stream(options.output_path):
                self._journal = stack.enter_context(open_journal(options.output_path, options.settings))
            tasks, references = self._start_tasks()
            results = reader.read_pages(
                references, self._finish_page, options.decoding, force_ocr=options.writer.force_ocr
            )
            stack.callback(results.close)
            if options.output_directory:
                self._write_separate_outputs(tasks, results)
            else:
                self._write_single_output(tasks, results)
        self._summary.diverted_count = len(self._outputs.diverted_paths)
        return self._summary

    def _assign_paths(self, root: Path | None, suffix: str, suffix_pattern: str) -> dict[str, str]:
        """Return the path under `root` for each input, as a string, which takes less memory than a `Path`."""
        if root is None:
            return {}
        names, paths = OutputNames(self._outputs, suffix_pattern), {}
        for item in self._inputs:
            if item.path not in paths and not item.error:
                directory = root / item.subdirectory
                paths[item.path] = str(directory / (names.assign_name(item.path, directory) + suffix))
        return paths

    def _start_tasks(self) -> tuple[Iterator[_Task], Iterator[PageReference]]:
        """Return the tasks, and their pages. An input is opened when the first of the two iterators reaches it."""
        tasks: deque[_Task] = deque()
        references: deque[PageReference] = deque()
        inputs = iter(self._inputs)

        def drain_queue[T](queue: deque[T]) -> Iterator[T]:
            while True:
                while queue:
                    yield queue.popleft()
                if (item := next(inputs, None)) is None:
                    return
                task, task_references = self._open_input(item)
                task.reference_count = len(task_references)
                tasks.append(task)
                references.extend(task_references)

        return drain_queue(tasks), drain_queue(references)

    def _open_input(self, item: InputFile) -> tuple[_Task, list[PageReference]]:
        options, task = self._options, _Task(item.path, get_file_status(item.path))
        if item.error:
            return task, [PageReference(item.path, ImageError(item.error))]
        if item.path in self._skipped_paths or (options.resume and self._load_records(task) is not None):
            task.is_skipped = True
            return task, []
        if task.status and (options.output_directory or options.drawing_directory):
            with contextlib.suppress(OSError):  # opening the document reports it
                task.digest = compute_digest(Path(item.path))
        references = list(
            iterate_page_references([item.path], options.pages, options.dpi, password=options.writer.password)
        )
        document = references[0].document
        if isinstance(document, Document):
            assert isinstance(document.source, str | bytes)
            task.source = document.source
            if options.format_name == "pdf" and document.is_pdf:
                references = self._select_pages_without_text(task, references)
            elif options.format_name == "hocr" and not document.is_pdf:
                with contextlib.suppress(ImageError):  # the reader reports it
                    frames = Frames(document.source)
                    for reference in references:
                        index = reference.index_in_file
                        task.stated_sizes[index + 1] = read_stated_size(frames, index)
        return task, references

    def _select_pages_without_text(self, task: _Task, references: list[PageReference]) -> list[PageReference]:
        """Return the pages of a PDF that need OCR for a searchable PDF, and note the others in `task`."""
        from ppocr.document.writers.searchable import PdfOptions, check_pdf, needs_text_layer

        options = self._options.writer
        try:
            pdf_options = PdfOptions(options.force_ocr, options.password, options.invalidate_signatures)
            check_pdf(task.source, format_source_name(task.path), pdf_options)
        except ImageError as error:
            return [PageReference(task.path, error)]
        if options.force_ocr or self._options.drawing_directory:
            return references
        selected = []
        for reference in references:
            try:
                is_selected = needs_text_layer(reference.load_content(), force_ocr=False)
            except ImageError:
                is_selected = True  # the reader reports it
            if is_selected:
                selected.append(reference)
            else:
                task.unchanged_numbers.append(reference.index_in_file + 1)
        return selected

    def _finish_page(self, reference: PageReference, content: PageContent, page: Page) -> _PageResult:
        """Runs on a worker thread or in a fork."""
        drawing = None
        if self._options.drawing_directory:
            from ppocr.document.writers.drawing import draw_page

            drawing = cv2.imencode(".png", draw_page(content.image, page))[1].tobytes()
        return _PageResult(page, drawing)

    def _write_separate_outputs(self, tasks: Iterator[_Task], results: _Results) -> None:
        for task in tasks:
            if task.is_skipped:
                self._count_skipped_input()
            elif not task.source:  # it could not be opened, so it gets no output and no directory
                with open(os.devnull, "wb") as file:  # noqa: PTH123
                    self._write_input(task, results, Writer(file, self._options.writer))
            else:
                self._write_separate_output(task, results)

    def _write_separate_output(self, task: _Task, results: _Results) -> None:
        path, failures = Path(self._output_paths[task.path]), list[str]()
        try:
            with self._open_writer(path, failures, self._describe_origin(task, path)) as (_, writer):
                failures += self._write_input(task, results, writer)
        except ImageError as error:  # damage in a PDF may show only when it is saved
            self._listener.report_error(str(error))
            if not failures:
                self._summary.read_count -= 1
                self._summary.failed_count += 1

    def _write_single_output(self, tasks: Iterator[_Task], results: _Results) -> None:
        path, failures, is_written = self._options.output_path, list[str](), False
        with self._open_writer(path, failures, None) as (file, writer):
            for task in tasks:
                if self._journal and task.status:
                    failures += self._write_journaled_input(task, results, writer, file)
                else:
                    failures += self._write_input(task, results, writer)
            is_written = writer.page_count > 0
        if self._journal and is_written and path not in self._outputs.diverted_paths:
            self._journal.commit_positions()

    @contextlib.contextmanager
    def _open_writer(
        self, path: Path | None, failures: list[str], origin: Origin | None
    ) -> Iterator[tuple[BinaryIO, Writer]]:
        with contextlib.suppress(_NothingRead), contextlib.ExitStack() as stack:
            file: BinaryIO = sys.stdout.buffer
            if path:
                temporary_path = stack.enter_context(self._outputs.stage_file(path, failures, origin))
                file = stack.enter_context(temporary_path.open("wb+" if self._journal else "wb"))
            combines_inputs = len(self._inputs) > 1 and not self._options.output_directory
            writer = self._writer_class(file, self._options.writer._replace(combines_inputs=combines_inputs))
            stack.callback(writer.close)
            yield file, writer
            writer.finish()
            if not writer.page_count:
                raise _NothingRead
            if isinstance(writer, TableAdapter):
                self._summary.table_count = (self._summary.table_count or 0) + writer.table_count

    def _write_journaled_input(self, task: _Task, results: _Results, writer: Writer, file: BinaryIO) -> list[str]:
        assert self._journal and task.status
        key, position = self._journal.compute_key(task.path, task.status), file.tell()
        if task.is_skipped:
            records = self._load_records(task)
            if records is None:
                raise InputError(f"{self._options.output_path}: changed while the job was resuming from it")
            file.write(records)
            writer.page_count += records.count(b"\n")
            self._count_skipped_input()
        else:
            if failures := self._write_input(task, results, writer):
                return failures
            file.seek(position)
            records = file.read()
            self._journal.save_records(key, records)
        self._journal.add_position(key, records, position)
        return []

    def _write_input(self, task: _Task, results: _Results, writer: Writer) -> list[str]:
        """Write the input's pages, and return a name for each failure."""
        failures, unread_numbers = [], list(task.unchanged_numbers)
        for reference, result in itertools.islice(results, task.reference_count):
            if isinstance(result, ImageError):
                has_pages = isinstance(reference.document, Document) and len(reference.document) > 1
                number = reference.index_in_file + 1 if has_pages else None
                failures.append(self._report_failure(task, number, result, writer))
                unread_numbers.append(reference.index_in_file + 1)
            else:
                writer.add_page(result.page, task.compute_resolution(result.page))
                self._write_drawing(task, result)
            self._listener.report_progress(1 / task.reference_count)
        if not task.reference_count:
            self._listener.report_progress(1)
        if task.unchanged_numbers or len(failures) < task.reference_count:
            try:
                self._end_input(task, unread_numbers, writer)
                self._summary.unchanged_page_count += len(task.unchanged_numbers)
            except ImageError as error:
                failures.append(self._report_failure(task, None, error, writer))
        if failures:
            self._summary.failed_count += 1
        else:
            self._summary.read_count += 1
        return failures

    def _end_input(self, task: _Task, unread_numbers: list[int], writer: Writer) -> None:
        is_changed = task.status is not None and get_file_status(task.path) != task.status
        writer.end_input(InputSource(task.source, format_source_name(task.path), unread_numbers, is_changed))

    def _write_drawing(self, task: _Task, result: _PageResult) -> None:
        if result.drawing:
            path = Path(f"{self._drawing_prefixes[task.path]}{result.page.number}.png")
            with self._outputs.stage_file(path, origin=self._describe_origin(task, path)) as temporary_path:
                temporary_path.write_bytes(result.drawing)

    def _report_failure(self, task: _Task, page_number: int | None, error: ImageError, writer: Writer) -> str:
        self._listener.report_error(str(error))
        writer.add_error(task.path, page_number, str(error))
        return f"{task.path}#{page_number}" if page_number else task.path

    def _count_skipped_input(self) -> None:
        self._summary.skipped_count += 1
        self._listener.report_progress(1)

    def _load_records(self, task: _Task) -> bytes | None:
        if self._journal is None or task.status is None:
            return None
        return self._journal.load_records(self._journal.compute_key(task.path, task.status))

    def _describe_origin(self, task: _Task, output_path: Path) -> Origin:
        relative_path = compute_relative_path(task.path, Path(os.path.realpath(output_path)).parent)
        size, mtime_ns = task.status or (0, 0)
        return Origin(relative_path, task.digest or "", size, mtime_ns, self._options.settings)
