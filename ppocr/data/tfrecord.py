"""MJSynth TFRecord shards, read without TensorFlow.

A record is a length (8 bytes), its checksum (4), a `tf.train.Example`, and its checksum (4).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ppocr.data.locate import list_files
from ppocr.data.sample import MALFORMED, LabelOptions, Problem, Sample
from ppocr.errors import ImageError

SHARD_SUFFIXES = (".tfrecord", ".tfrecords")


@dataclass(frozen=True, slots=True)
class ShardImage:
    shard: str
    offset: int
    size: int

    @property
    def name(self) -> str:
        return f"{self.shard}@{self.offset}"

    @property
    def file(self) -> str:
        return self.shard

    def get_source(self) -> bytes:
        try:
            with Path(self.shard).open("rb") as file:
                file.seek(self.offset)
                return file.read(self.size)
        except OSError as error:
            raise ImageError(f"{self.shard}: {error.strerror}") from error


def read_shards(path: Path, options: LabelOptions) -> Iterator[Sample | Problem]:
    for shard in list_files(path):
        if shard == path or shard.suffix in SHARD_SUFFIXES:
            yield from _read_shard(shard)


def _read_shard(shard: Path) -> Iterator[Sample | Problem]:
    name = str(shard.absolute())
    size = shard.stat().st_size
    with shard.open("rb") as file:
        for number in count(1):
            if not (header := file.read(12)):
                return
            origin = f"{shard}:{number}"
            start = file.tell()
            length = int.from_bytes(header[:8], "little")
            if start + length + 4 > size:
                yield Problem(origin, "damaged shard", "truncated or compressed; the remaining records are skipped")
                return
            record = file.read(length + 4)[:length]
            try:
                features = _locate_bytes_features(record)
                span = features[b"image/encoded"]
                text = record[features[b"text/string"]].decode()
            except (LookupError, ValueError):
                yield Problem(origin, MALFORMED, "not an Example with image/encoded and text/string")
            else:
                yield Sample(text, origin, ShardImage(name, start + span.start, span.stop - span.start))


def _locate_bytes_features(record: bytes) -> dict[bytes, slice]:
    """Return the span of the first value of each bytes feature: Example.features.feature[key].bytes_list.value."""
    spans: dict[bytes, slice] = {}
    example = dict(_iterate_fields(record, slice(0, len(record))))
    for _, entry_span in _iterate_fields(record, example[1]):  # field 1: features
        entry = dict(_iterate_fields(record, entry_span))  # field 1: key; field 2: value
        feature = dict(_iterate_fields(record, entry[2]))
        if bytes_list := feature.get(1):
            for _, value_span in _iterate_fields(record, bytes_list):
                spans.setdefault(record[entry[1]], value_span)
    return spans


def _iterate_fields(record: bytes, message: slice) -> Iterator[tuple[int, slice]]:
    """Yield the number and span of each field of a protocol buffer whose fields are all length-delimited."""
    position = message.start
    while position < message.stop:
        tag, position = _read_varint(record, position)
        length, start = _read_varint(record, position)
        position = start + length
        if tag & 7 != 2 or position > message.stop:
            raise ValueError("not a length-delimited field")
        yield tag >> 3, slice(start, position)


def _read_varint(record: bytes, position: int) -> tuple[int, int]:
    """Return the varint at `position`, and the position after it."""
    value = 0
    for index in range(10):
        byte = record[position + index]
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, position + index + 1
    raise ValueError("a varint is longer than 10 bytes")
