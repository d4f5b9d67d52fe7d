"""Gather a web font's WOFF2 chunks into one glyph atlas: python tools/pack_web_font.py OUT.glyphs DICTIONARY CHUNK...

Needs fonttools and brotli.
"""

from pathlib import Path

import click
from fontTools.ttLib import TTFont

from ppocr.synth.atlas import write_atlas
from ppocr.synth.faces import Face, FontFace, Glyph
from ppocr.text.charset import Charset


class ChunkedFace(Face):
    def __init__(self, chunks: tuple[Path, ...]) -> None:
        self._holders: dict[str, Face] = {}
        for path in chunks:
            face = FontFace(path)
            self._holders |= dict.fromkeys(map(chr, TTFont(path).getBestCmap() or ()), face)
        self.family, self.name = face.family, face.name

    def get_glyph(self, character: str) -> Glyph | None:
        return self._holders[character].get_glyph(character) if character in self._holders else None


@click.command(help=__doc__)
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("dictionary", type=click.Path(path_type=Path))
@click.argument("chunks", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def command(out: Path, dictionary: Path, chunks: tuple[Path, ...]) -> None:
    write_atlas(out, [(ChunkedFace(chunks), Charset.from_file(dictionary).characters)])


if __name__ == "__main__":
    command()
