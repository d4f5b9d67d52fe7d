"""Deciding which results of an earlier run are finished and up to date."""

import hashlib
import json
import os
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ppocr.errors import InputError
from ppocr.manifest import compute_digest
from ppocr.outputs import Outputs
from ppocr.text.options import DecodeOptions
from ppocr.workflows.output_names import compute_relative_path

if TYPE_CHECKING:
    import sqlite3


def compute_settings_digest(options: list[object], models: dict[str, Any], decoding: DecodeOptions) -> str:
    """Return a digest of what determines a result, apart from its input.

    Args:
        options: Values whose `repr` is the same in every run.
        models: The arguments of `Reader`. A model that is given by its path counts with the status of its graphs.
        decoding: The decoding options, which count with the entries of their lexicon.
    """
    fields = [options, decoding, decoding.lexicon and decoding.lexicon.entries]
    for name, value in sorted(models.items()):
        if name.endswith(("model", "detector")) and value and Path(value).exists():
            graphs = [Path(value), *sorted(Path(value).glob("*.onnx")), *sorted(Path(value).glob("*/*.onnx"))]
            fields.append([get_file_status(str(path)) for path in graphs])
        elif name != "threads":
            fields.append(value)
    return hashlib.sha256(ascii(fields).encode()).hexdigest()[:16]


def get_file_status(path: str) -> tuple[int, int] | None:
    """Return the size and modification time of a regular file, or None for anything else."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def is_up_to_date(outputs: Outputs, output_path: Path, input_path: str, settings: str) -> bool:
    """Whether `output_path` is a complete result of the input's current content, perhaps edited by the user since."""
    target = Path(os.path.realpath(output_path))
    manifest = outputs.load_manifest(target.parent)
    entries, input_status = manifest.entries.get(target.name), get_file_status(input_path)
    if not entries or not input_status or not target.is_file():
        return False
    entry = manifest.find_entry(target.name, compute_digest(target))
    if entry is None and target.stat().st_size:
        entry = entries[-1]
    if entry is None or entry.failures or entry.origin is None or entry.origin.settings != settings:
        return False
    origin = entry.origin
    if (
        origin.path == compute_relative_path(input_path, target.parent)
        and (origin.size, origin.mtime_ns) == input_status
    ):
        return True
    return os.access(input_path, os.R_OK) and compute_digest(Path(input_path)) == origin.digest


class Journal:
    """Each input's records in one JSON Lines output, which itself appears only when the job ends.

    While the job runs, a hidden SQLite database holds the records of every finished input. Afterwards it holds only
    their positions in the output. Open one with `open_journal`.
    """

    def __init__(self, connection: "sqlite3.Connection", output_path: Path, settings: str) -> None:
        self._connection, self._output_path, self._settings = connection, output_path, settings
        connection.executescript(
            """
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA auto_vacuum = FULL;
            PRAGMA secure_delete = ON;
            CREATE TABLE IF NOT EXISTS pending (key BLOB PRIMARY KEY, records BLOB);
            CREATE TABLE IF NOT EXISTS written (key BLOB PRIMARY KEY, digest BLOB, position INTEGER, length INTEGER);
            CREATE TEMPORARY TABLE positions AS SELECT * FROM written WHERE 0;
            BEGIN EXCLUSIVE;
            COMMIT;
            """
        )

    def compute_key(self, input_path: str, status: tuple[int, int]) -> bytes:
        """`status` is from `get_file_status`. The records hold `input_path` as it was given."""
        fields = [input_path, os.path.realpath(input_path), status, self._settings]
        return hashlib.sha256(json.dumps(fields).encode()).digest()

    def load_records(self, key: bytes) -> bytes | None:
        """Return the records of an input that an earlier run finished."""
        if row := self._connection.execute("SELECT records FROM pending WHERE key = ?", [key]).fetchone():
            return row[0]
        row = self._connection.execute("SELECT digest, position, length FROM written WHERE key = ?", [key]).fetchone()
        if row is None or not self._output_path.is_file():
            return None
        digest, position, length = row
        with self._output_path.open("rb") as file:
            file.seek(position)
            records = file.read(length)
        return records if hashlib.sha256(records).digest() == digest else None

    def save_records(self, key: bytes, records: bytes) -> None:
        self._connection.execute("REPLACE INTO pending VALUES (?, ?)", [key, records])

    def add_position(self, key: bytes, records: bytes, position: int) -> None:
        """Note where the new output has an input's records."""
        row = key, hashlib.sha256(records).digest(), position, len(records)
        self._connection.execute("INSERT INTO positions VALUES (?, ?, ?, ?)", row)

    def commit_positions(self) -> None:
        """Call it once the new output has replaced the earlier one."""
        self._connection.executescript(
            """
            BEGIN;
            DELETE FROM written;
            REPLACE INTO written SELECT * FROM positions;
            DELETE FROM pending;
            COMMIT;
            """
        )


@contextmanager
def open_journal(output_path: Path, settings: str) -> Iterator[Journal]:
    """Open or create the journal of `output_path`, which only its owner can read."""
    import sqlite3

    target = Path(os.path.realpath(output_path))
    path = target.with_name(f".ppocr-journal-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(0o600)
    try:
        with closing(sqlite3.connect(path, timeout=0, autocommit=True)) as connection:
            yield Journal(connection, target, settings)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"{output_path}: another ppocr process is writing it") from error
        raise InputError(f"{path}: the journal of {output_path} cannot be used ({error})") from error
