"""`ppocr synth-pages`."""

from pathlib import Path

import click
import cv2

from ppocr.cli.progress import track_lines
from ppocr.errors import InputError
from ppocr.synth.fonts import find_faces
from ppocr.synth.pages.assets import Assets
from ppocr.synth.pages.synthesizer import write_page
from ppocr.workflows.inputs import list_images

_PATH = click.Path(exists=True, path_type=Path)


@click.command("synth-pages")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A new directory for img/ and Label.txt.",
)
@click.option("--count", default=1000, type=click.IntRange(min=1), show_default=True)
@click.option(
    "--fonts",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A font file or directory.  [default: installed and bundled]",
)
@click.option("--backgrounds", multiple=True, type=_PATH, help="An image without text, or a directory of them.")
@click.option("--icons", multiple=True, type=_PATH, help="An icon font's file, whose glyphs are drawn as non-text.")
@click.option("--seed", default=0, type=click.IntRange(min=0), show_default=True)
def command(
    out: Path, count: int, fonts: tuple[Path, ...], backgrounds: tuple[Path, ...], icons: tuple[Path, ...], seed: int
) -> None:
    """Make labelled synthetic pages, to train a detector on."""
    if out.is_dir() and any(out.iterdir()):
        raise InputError(f"{out}: is not empty")
    cv2.setNumThreads(0)
    background_paths = [Path(name) for path in backgrounds for name in list_images(path)]
    assets = Assets(find_faces(fonts), background_paths, find_faces(icons) if icons else ())
    (out / "img").mkdir(parents=True)
    with (out / "Label.txt").open("w", encoding="utf-8", newline="\n") as labels:
        labels.writelines(track_lines((write_page(assets, seed, k, out) for k in range(count)), count))
