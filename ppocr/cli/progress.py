"""Progress bars on standard error, which appear only on a terminal."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing

import click

_MIN_LINE_COUNT = 500
_DELAY_SECONDS = 2
_FILE_BAR_FORMAT = "{l_bar}{bar}| {n:,.0f}/{total:,} files [{elapsed}<{remaining}]"


def track_lines[T](items: Iterable[T], total: int) -> Iterator[T]:
    """Yield `items`, with a bar if `total` is large."""
    if total < _MIN_LINE_COUNT or not sys.stderr.isatty():
        return iter(items)
    from tqdm import tqdm

    return iter(tqdm(items, total=total, unit=" lines", leave=False))


def track_files[T](items: Iterable[T], total: int) -> Iterator[T]:
    """Yield `items`, one for each of `total` files, with the bar of `BatchProgress`."""
    with closing(BatchProgress(total)) as progress:
        for item in items:
            progress.report_progress(1)
            yield item


class BatchProgress:
    """Prints a job's errors, and shows a bar once it has run for two seconds, unless its results go to the terminal."""

    def __init__(self, file_count: int, writes_files: bool = True) -> None:
        self._bar = None
        if sys.stderr.isatty() and (writes_files or not sys.stdout.isatty()):
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # no monitor thread, since the reader forks
            self._bar = tqdm(
                total=file_count, leave=False, delay=_DELAY_SECONDS, miniters=0, bar_format=_FILE_BAR_FORMAT
            )

    def report_error(self, message: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        click.echo(f"Error: {message}", err=True)

    def report_progress(self, file_count: float) -> None:
        if self._bar is not None:
            self._bar.update(min(file_count, (self._bar.total or 0) - self._bar.n))  # fractions may sum to more

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
