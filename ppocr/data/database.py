"""LMDB databases: `num-samples`, then `image-%09d` and `label-%09d` from 1."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import lmdb

from ppocr.data.locate import list_files
from ppocr.data.sample import LabelOptions, Problem, Sample
from ppocr.errors import ImageError, InputError

DATA_FILE = "data.mdb"
COUNT_KEY = b"num-samples"
IMAGE_KEY = b"image-%09d"
LABEL_KEY = b"label-%09d"

# A process may open an LMDB database only once. Without locks, an environment is a read-only map, and survives a fork.
_environments: dict[tuple[str, int], lmdb.Environment] = {}
_open_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Database:
    file: str
    inode: int  # distinguishes a rewritten database from the one that it replaced

    def get_environment(self) -> lmdb.Environment:
        key = self.file, self.inode
        if key not in _environments:
            with _open_lock:
                if key not in _environments:
                    for replaced in [other for other in _environments if other[0] == self.file]:
                        _environments.pop(replaced).close()
                    _environments[key] = self._open_environment()
        return _environments[key]

    def _open_environment(self) -> lmdb.Environment:
        status = Path(self.file).stat()
        if status.st_ino != self.inode:
            raise lmdb.Error("it was replaced after its labels were read")
        environment = lmdb.open(self.file, subdir=False, readonly=True, lock=False, readahead=False)
        expected_size = (environment.info()["last_pgno"] + 1) * environment.stat()["psize"]
        if expected_size > status.st_size:
            environment.close()  # reading past the end of a map would kill the process
            raise lmdb.Error("the file is truncated")
        return environment


@dataclass(frozen=True, slots=True)
class DatabaseImage:
    database: Database
    index: int

    @property
    def name(self) -> str:
        return f"{Path(self.database.file).parent}:{(IMAGE_KEY % self.index).decode()}"

    @property
    def file(self) -> str:
        return self.database.file

    def get_source(self) -> bytes:
        try:
            with self.database.get_environment().begin() as transaction:
                data = transaction.get(IMAGE_KEY % self.index)
        except (lmdb.Error, OSError) as error:
            raise ImageError(f"{self.name}: {error}") from error
        if data is None:
            raise ImageError(f"{self.name}: no such key")
        return bytes(data)


def read_databases(path: Path, options: LabelOptions) -> Iterator[Sample | Problem]:
    """Read the database `path`, or every database under the directory `path`."""
    for file in list_files(path):
        if file == path or file.name == DATA_FILE:
            try:
                yield from _read_database(file, options.encoding or "utf-8")
            except (lmdb.Error, LookupError) as error:
                raise InputError(f"{file}: cannot be read as LMDB: {error}") from error


def _read_database(file: Path, encoding: str) -> Iterator[Sample | Problem]:
    database = Database(str(file.resolve()), file.stat().st_ino)
    directory = file.parent
    with database.get_environment().begin() as transaction:
        count = bytes(transaction.get(COUNT_KEY) or b"").strip()
        if not count.isdigit() or int(count) > database.get_environment().stat()["entries"]:
            raise InputError(f"{directory}: num-samples is missing or wrong; the database may be incomplete")
        for index in range(1, int(count) + 1):
            origin = f"{directory}:{index}"
            label = transaction.get(LABEL_KEY % index)
            if label is None:
                yield Problem(origin, "no label", f"no key {(LABEL_KEY % index).decode()}")
                continue
            try:
                yield Sample(bytes(label).decode(encoding), origin, DatabaseImage(database, index))
            except UnicodeError:
                yield Problem(origin, "unreadable label", f"not {encoding}; name its encoding with --encoding")
