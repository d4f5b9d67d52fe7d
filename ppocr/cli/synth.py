"""`ppocr synth`."""

from pathlib import Path

import click
import cv2

from ppocr.cli.progress import track_lines
from ppocr.errors import InputError
from ppocr.imaging.contact_sheet import draw_contact_sheet
from ppocr.outputs import Outputs
from ppocr.recognition.spec import LineSpec
from ppocr.runtime.model_directory import find_model, read_spec
from ppocr.synth.fonts import find_faces
from ppocr.synth.styles import STYLES
from ppocr.synth.synthesizer import Synthesizer
from ppocr.synth.text import KINDS, UPSIDE_DOWN, read_corpus
from ppocr.text.charset import Charset

_PATH = click.Path(path_type=Path)
_ON_A_SHEET = 150


@click.command()
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="A new directory for img/ and labels.txt."
)
@click.option("--sheet", type=_PATH, help=f"A PNG of the first {_ON_A_SHEET} lines.")
@click.option("--count", default=1000, type=click.IntRange(min=1), show_default=True)
@click.option("--fonts", multiple=True, type=_PATH, help="A font file or directory.  [default: installed and bundled]")
@click.option("--corpus", multiple=True, type=_PATH, help="A text file whose lines are drawn, in place of other text.")
@click.option("--kind", "kinds", multiple=True, type=click.Choice(list(KINDS)), help="Draw only these kinds of text.")
@click.option("--style", "styles", multiple=True, type=click.Choice(list(STYLES)), help="Draw only in these styles.")
@click.option("--dict", "dictionary", type=_PATH, help="The characters to draw.  [default: lite's and the corpus's]")
@click.option("--seed", default=0, type=click.IntRange(min=0), show_default=True)
def command(
    out: Path | None,
    sheet: Path | None,
    count: int,
    fonts: tuple[Path, ...],
    corpus: tuple[Path, ...],
    kinds: tuple[str, ...],
    styles: tuple[str, ...],
    dictionary: Path | None,
    seed: int,
) -> None:
    """Make labelled synthetic lines."""
    if not (out or sheet):
        raise click.UsageError("give --out, --sheet or both")
    if sheet and sheet.suffix.lower() != ".png":
        raise click.UsageError(f"--sheet {sheet} does not end in .png")
    if out and out.is_dir() and any(out.iterdir()):
        raise InputError(f"{out}: is not empty")
    outputs = Outputs()
    outputs.check_paths(sheet)
    cv2.setNumThreads(0)
    texts = read_corpus(corpus)
    charset = (
        Charset.from_file(dictionary)
        if dictionary
        else read_spec(find_model(None), LineSpec).charset.with_characters("".join(texts))
    )
    chosen = kinds or (["corpus"] if corpus else KINDS.keys() - {UPSIDE_DOWN})
    weights = {kind: weight for kind, weight in KINDS.items() if kind in chosen}
    synthesizer = Synthesizer(find_faces(fonts), charset.characters, texts, weights, styles=styles)
    click.echo(synthesizer.describe_coverage(), err=True)
    seeds = range(seed << 40, (seed << 40) + count)
    if sheet:
        image = draw_contact_sheet(synthesizer.sample_line(line_seed)[0] for line_seed in seeds[:_ON_A_SHEET])
        outputs.write(sheet, cv2.imencode(".png", image)[1].tobytes())
    if out:
        (out / "img").mkdir(parents=True)
        with (out / "labels.txt").open("w", encoding="utf-8", newline="\n") as labels:
            for k, (image, text) in enumerate(track_lines(map(synthesizer.sample_line, seeds), count)):
                (out / (name := f"img/{k:07}.jpg")).write_bytes(cv2.imencode(".jpg", image)[1].tobytes())
                labels.write(f"{name}\t{text}\n")
