"""The rules for every output: never overwrite an input, a user's file, or a more complete result.

A file is replaced only if its digest is in its directory's manifest. One that the user has edited, such as a corrected
label file, no longer matches.
"""

import hashlib
import itertools
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ppocr.errors import InputError
from ppocr.files import (
    clear_scratch_directories,
    create_scratch_directory,
    is_stdout,
    is_stream,
    prepare_to_replace,
    translate_write_errors,
)
from ppocr.manifest import Entry, Manifest, Origin, compute_digest

log = logging.getLogger(__name__)

AnyPath = str | os.PathLike[str]
type _FileVersion = tuple[int, int, int]  # inode, size and modification time


class Outputs:
    """The files that one command writes.

    Args:
        inputs: The files that it reads. They are examined only if an output exists already. None is ignored.
        overwrite: Whether an earlier output may be replaced. A command without `--overwrite` leaves this True.

    Attributes:
        failed_inputs: The command adds the path of each input that it could not read. An output that is written
            afterwards is incomplete, and does not replace an earlier one that lacked fewer inputs.
        diverted_paths: For each output that could not take its requested path, the path that it was written to.
    """

    def __init__(self, inputs: Iterable[AnyPath | None] = (), overwrite: bool = True) -> None:
        self._inputs, self._overwrite = iter(inputs), overwrite
        self._input_ids: set[tuple[int, int]] = set()
        self._manifests: dict[Path, Manifest] = {}
        self._checked_versions: dict[str, _FileVersion | None] = {}
        self.failed_inputs: set[str] = set()
        self.diverted_paths: dict[Path, Path] = {}

    def check_paths(self, *paths: Path | None, recognize: Callable[[Path], bool] | None = None) -> None:
        """Raise `InputError` unless all of `paths` may be written. Call it before the work starts.

        `recognize` identifies by its content an output that is not in the manifest, such as a model's file.
        """
        targets = set()
        for path in paths:
            if path is None or is_stdout(path) or is_stream(path):
                continue
            target = _resolve_path(path)
            if str(target) in targets:
                raise InputError(f"{path}: two outputs would have this name")
            targets.add(str(target))
            _require_writable(path, target)
            self.load_manifest(target.parent)
            version = _get_version(target)
            if version:
                self._require_replaceable(path, target, recognize)
            self._checked_versions[str(target)] = version

    @contextmanager
    def stage_file(
        self, path: Path, failures: Collection[str] | None = None, origin: Origin | None = None
    ) -> Iterator[Path]:
        """Yield a temporary file, which becomes `path` if the block ends without an error.

        If that would lose data, the result gets another name, which is logged and added to `diverted_paths`.

        Args:
            path: The output. It is checked now, unless `check_paths` has accepted it.
            failures: Replaces `failed_inputs` for this output. It is read when the block ends.
            origin: The output's single input, to record in the manifest.
        """
        if is_stdout(path):
            with tempfile.TemporaryDirectory() as directory:
                yield (temporary_path := Path(directory, path.name))
                _copy_to_stdout(temporary_path)
            return
        if is_stream(path):
            with translate_write_errors(path):
                yield path
            return
        target = _resolve_path(path)
        if str(target) not in self._checked_versions:
            self.check_paths(path)
        with translate_write_errors(path), create_scratch_directory(target.parent) as scratch_directory:
            yield (temporary_path := scratch_directory / target.name)
            prepare_to_replace(temporary_path, target)
            failure_digests = frozenset(map(_hash_failure, self.failed_inputs if failures is None else failures))
            entry = Entry(compute_digest(temporary_path), failure_digests, origin)
            target = self._choose_target(path, target, entry)
            # The entry comes first, so that after a kill the manifest lists whichever version is on disk.
            self.load_manifest(target.parent).append(target.name, entry)
            temporary_path.replace(target)
            self._checked_versions[str(target)] = _get_version(target)

    def write(self, path: Path, data: bytes) -> None:
        with self.stage_file(path) as temporary_path:
            temporary_path.write_bytes(data)

    def load_manifest(self, directory: Path) -> Manifest:
        """Return the cached manifest of the resolved `directory`. The first call also clears temporary files."""
        if directory not in self._manifests:
            clear_scratch_directories(directory)
            self._manifests[directory] = Manifest(directory)
        return self._manifests[directory]

    def _require_replaceable(self, path: Path, target: Path, recognize: Callable[[Path], bool] | None) -> None:
        if self._is_input(target):
            raise InputError(f"{path}: is an input of this command; choose another output")
        has_entries = bool(self.load_manifest(target.parent).entries.get(target.name))
        is_recognized = not has_entries and recognize is not None and recognize(path)
        if not is_recognized and target.stat().st_size and not self._find_entry(target):
            cause = "was changed after ppocr wrote it" if has_entries else "is not an earlier output of ppocr"
            raise InputError(f"{path}: {cause}, and is never replaced; choose another output, or move it away")
        if not self._overwrite:
            raise InputError(f"{path}: already exists; pass --overwrite to replace it")

    def _choose_target(self, path: Path, target: Path, entry: Entry) -> Path:
        """Return `target`, or another path in its directory if replacing it with `entry` would lose data."""
        if not target.exists():
            return target
        if _get_version(target) != self._checked_versions[str(target)]:
            if target.is_file() and compute_digest(target) == entry.digest:
                return target
            cause = "was saved by another program during this run"
            candidates = (target.with_stem(f"{target.stem}_{number}") for number in itertools.count(2))
            alternative = next(candidate for candidate in candidates if not os.path.lexists(candidate))
        elif self._is_more_complete(target, entry):
            cause = "holds results for inputs that failed in this run"
            suffixes = itertools.chain([".partial"], (f".partial_{number}" for number in itertools.count(2)))
            candidates = (target.with_stem(target.stem + suffix) for suffix in suffixes)
            alternative = next(candidate for candidate in candidates if self._accepts_partial_result(candidate, entry))
        else:
            return target
        self.diverted_paths[path] = alternative
        log.warning("%s: %s, and was kept; the new result is in %s", path, cause, alternative)
        return alternative

    def _is_more_complete(self, target: Path, entry: Entry) -> bool:
        earlier_entry = self._find_entry(target) if entry.failures else None
        return earlier_entry is not None and not entry.failures <= earlier_entry.failures

    def _accepts_partial_result(self, candidate: Path, entry: Entry) -> bool:
        """Whether `candidate` is unused, or an earlier partial result that lacks all that `entry` lacks."""
        if not os.path.lexists(candidate):
            return True
        earlier_entry = self._find_entry(candidate) if candidate.is_file() else None
        if earlier_entry is None or self._is_input(candidate):
            return False
        return entry.failures <= earlier_entry.failures

    def _find_entry(self, target: Path) -> Entry | None:
        return self.load_manifest(target.parent).find_entry(target.name, compute_digest(target))

    def _is_input(self, path: Path) -> bool:
        for source in filter(None, self._inputs):
            with suppress(OSError, ValueError):
                self._input_ids.add(_get_file_id(source))
        return _get_file_id(path) in self._input_ids


def _resolve_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _hash_failure(name: str) -> str:
    return hashlib.sha256(os.fsencode(Path(name).absolute())).hexdigest()[:16]


def _get_file_id(path: AnyPath) -> tuple[int, int]:
    """The device and inode, which are the same for every spelling of a path and through links."""
    status = Path(path).stat()
    return status.st_dev, status.st_ino


def _get_version(path: Path) -> _FileVersion | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _copy_to_stdout(path: Path) -> None:
    sys.stdout.flush()
    with path.open("rb") as file:
        shutil.copyfileobj(file, sys.stdout.buffer)


def _require_writable(path: Path, target: Path) -> None:
    if target.is_dir():
        raise InputError(f"{path}: is a directory; name a file")
    directory = next(parent for parent in target.parents if parent.exists())
    if not directory.is_dir():
        raise InputError(f"{path}: {directory} is a file, not a directory")
    if not os.access(directory, os.W_OK):
        raise InputError(f"{path}: the directory {directory} is not writable")
