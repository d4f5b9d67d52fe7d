"""Atomic file writes: a kill or a full disk never leaves a truncated file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ppocr.errors import InputError

_PREFIX, _CONTENT, _LOCK = ".partial-", "partial", "lock"
_RELEASED_EXPORT = "inference.json"  # the first file that an export of format 1 or 2 wrote
_STDOUT_PATHS = frozenset(map(Path, ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"]))


@contextmanager
def create_scratch_directory(parent: Path) -> Iterator[Path]:
    """An empty directory in `parent`, removed after the block, or after a kill by `clear_scratch_directories`."""
    import filelock

    parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as directory,
        filelock.FileLock(Path(directory, _LOCK)),
    ):
        content_directory = Path(directory, _CONTENT)
        content_directory.mkdir()
        yield content_directory


def clear_scratch_directories(parent: Path) -> None:
    """Remove the temporary directories of killed processes. A live process holds its lock before it writes content."""
    for directory in parent.glob(f"{_PREFIX}*"):
        import filelock

        with suppress(OSError):  # includes the timeout on a held lock
            if (directory / _CONTENT).exists() or (directory / _RELEASED_EXPORT).exists():
                filelock.FileLock(directory / _LOCK).acquire(timeout=0).lock.release()
                shutil.rmtree(directory)


def prepare_to_replace(new_path: Path, path: Path) -> None:
    """Flush `new_path` to disk, and give it the permissions of `path`, if that exists."""
    with new_path.open("rb+") as file:
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, new_path)


def is_stream(path: Path) -> bool:
    """Whether `path` is a device or a pipe, which is written to and never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def is_stdout(path: Path) -> bool:
    """Whether `path` names standard output. Write to `sys.stdout` then: commands redirect descriptor 1."""
    return path in _STDOUT_PATHS


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Turn an `OSError`, which names no file or a temporary one, into an `InputError` that names `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}); any earlier copy is intact") from error


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path`, or the file that it links to. For a path that the user named, use `Outputs`."""
    if is_stream(path):
        path.write_bytes(data)
        return
    target = path.resolve()
    with translate_write_errors(path), create_scratch_directory(target.parent) as directory:
        temporary_path = directory / target.name
        temporary_path.write_bytes(data)
        prepare_to_replace(temporary_path, target)
        temporary_path.replace(target)
