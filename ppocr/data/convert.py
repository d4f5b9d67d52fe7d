"""Writing samples as a PaddleOCR list or an LMDB database. Every output is written atomically."""

import hashlib
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import batched
from pathlib import Path

import cv2
import lmdb
from PIL import Image

from ppocr.data.database import COUNT_KEY, DATA_FILE, IMAGE_KEY, LABEL_KEY
from ppocr.data.locate import IMAGE_SUFFIX_PATTERN
from ppocr.data.sample import ImageFile, Sample
from ppocr.errors import InputError
from ppocr.outputs import Outputs

_INVALID_IN_LIST = re.compile("[\t\r\n\0\ud800-\udfff]")
# An image path that the list parser reads back unchanged.
_SAFE_PATH = re.compile(rf'(?![ \xa0\ufeff"\[{{])[^\\\t\r\n\0\ud800-\udfff]*{IMAGE_SUFFIX_PATTERN}')
_SAMPLES_PER_TRANSACTION = 1000


def write_list(samples: Iterable[Sample], path: Path, overwrite: bool = False) -> None:
    """Write `samples` as the PaddleOCR list `path`, which replaces an earlier output only if `overwrite`.

    Image files are referenced in place. Crops and images from a database are written to `<list's stem>_images/`.
    """
    write_lists({path: samples}, Outputs(overwrite=overwrite))


def write_lists(samples_by_path: Mapping[Path, Iterable[Sample]], outputs: Outputs) -> None:
    """Write several lists through `outputs`. None replaces its path until all are written."""
    with ExitStack() as stack:
        for path, samples in samples_by_path.items():
            temporary_path = stack.enter_context(outputs.stage_file(path))
            with temporary_path.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(_format_rows(samples, path))


def _format_rows(samples: Iterable[Sample], list_path: Path) -> Iterator[str]:
    directory_prefix = f"{list_path.absolute().parent.as_posix()}/"
    for sample in samples:
        if _INVALID_IN_LIST.search(sample.text):
            raise InputError(f"{sample.origin}: a list cannot hold the label {sample.text!r}")
        name = sample.name.replace(os.sep, "/").removeprefix(directory_prefix)
        if sample.quad or not isinstance(sample.image, ImageFile) or not _SAFE_PATH.fullmatch(name):
            name = _store_image(_encode_sample(sample), list_path)
        yield f"{name}\t{sample.text}\n"


def _store_image(data: bytes, list_path: Path) -> str:
    """Write `data` next to the list, and return its relative path.

    The name is a hash of the content, so it never replaces an image that another list refers to.
    """
    digest = hashlib.sha1(data).hexdigest()[:20]
    stem = re.sub(r"[^\w-]", "_", list_path.stem)
    with Image.open(io.BytesIO(data)) as image:
        suffix = str(image.format).lower().replace("jpeg", "jpg").replace("mpo", "jpg")
    name = f"{stem}_images/{digest[:2]}/{digest}.{suffix}"
    image_path = list_path.parent / name
    if not image_path.exists() or image_path.stat().st_size != len(data):
        image_path.parent.mkdir(parents=True, exist_ok=True)
        image_path.write_bytes(data)
    return name


def _encode_sample(sample: Sample) -> bytes:
    """Return the image's original bytes, or a lossless PNG of a crop. Raises `ImageError`."""
    pixels = sample.load()
    if sample.quad:
        return cv2.imencode(".png", pixels)[1].tobytes()
    source = sample.image.get_source()
    return source if isinstance(source, bytes) else source.read_bytes()


def write_lmdb(samples: Iterable[Sample], directory: Path, overwrite: bool = False) -> None:
    """Write `samples` as an LMDB database in `directory`, which replaces an earlier one only if `overwrite`."""
    sample_count = 0
    map_size = 1 << 20
    try:
        with (
            Outputs(overwrite=overwrite).stage_file(directory / DATA_FILE) as temporary_path,
            lmdb.open(str(temporary_path), map_size, subdir=False, lock=False, sync=False) as database,
        ):
            for batch in batched(enumerate(samples, 1), _SAMPLES_PER_TRANSACTION):
                entries = {IMAGE_KEY % index: _encode_sample(sample) for index, sample in batch}
                entries |= {LABEL_KEY % index: sample.text.encode() for index, sample in batch}
                map_size += sum(2 * len(value) + 4096 for value in entries.values())
                database.set_mapsize(map_size)
                with database.begin(write=True) as transaction:
                    transaction.cursor().putmulti(entries.items())
                sample_count += len(batch)
            with database.begin(write=True) as transaction:
                transaction.put(COUNT_KEY, b"%d" % sample_count)
            database.sync(True)
    except lmdb.Error as error:
        raise InputError(f"{directory}: {error}") from error
