"""Glyph atlases: faces rendered ahead of time, so that lines can be made on a machine without fonts."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ppocr.errors import InputError
from ppocr.synth.faces import Face, Glyph

SUFFIX = ".glyphs"
_STEP = 85  # four gray levels


class AtlasFace(Face):
    def __init__(self, family: str, name: str, table: np.ndarray, levels: np.ndarray) -> None:
        """`table` has a row a glyph: code point, height, width, left, top, and advance in 16ths of a pixel."""
        self.family, self.name = family, name
        masks = np.split(levels * np.uint8(_STEP), np.cumsum(table[:, 1] * table[:, 2])[:-1])
        self._glyphs = {
            chr(code): Glyph(mask.reshape(height, width), left, top, advance / 16)
            for (code, height, width, left, top, advance), mask in zip(table.tolist(), masks, strict=True)
        }

    def get_glyph(self, character: str) -> Glyph | None:
        return self._glyphs.get(character)


def write_atlas(path: Path, faces: Iterable[tuple[Face, Iterable[str]]]) -> None:
    """Store each face's glyphs for the characters beside it."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as archive:
        names = []
        for k, (face, characters) in enumerate(faces):
            glyphs = {c: glyph for c in characters if (glyph := face.get_glyph(c))}
            table = [(ord(c), *g.mask.shape, g.left, g.top, round(16 * g.advance)) for c, g in glyphs.items()]
            levels = np.concatenate([np.rint(g.mask.ravel() / _STEP) for g in glyphs.values()]).astype(np.uint8)
            packed = np.packbits(np.stack([levels >> 1, levels & 1], axis=1))
            for part, array in ("table", np.array(table, np.int32, order="F")), ("levels", packed):
                with archive.open(f"{k}.{part}.npy", "w") as file:
                    np.save(file, array)
            names.append((face.family, face.name))
        archive.writestr("faces.json", json.dumps(names))


def read_atlas(path: Path) -> Iterator[AtlasFace]:
    try:
        with zipfile.ZipFile(path) as archive:
            for k, (family, name) in enumerate(json.loads(archive.read("faces.json"))):
                table, packed = (np.load(io.BytesIO(archive.read(f"{k}.{part}.npy"))) for part in ("table", "levels"))
                bits = np.unpackbits(packed, count=2 * int(table[:, 1] @ table[:, 2]))
                yield AtlasFace(family, name, table, 2 * bits[::2] + bits[1::2])
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise InputError(f"{path}: not a whole glyph atlas ({error})") from error
