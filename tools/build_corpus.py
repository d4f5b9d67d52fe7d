"""Mix the embedded model's text to render: python tools/build_corpus.py SOURCES OUT.txt.gz

SOURCES is a directory of the texts that docs/model-card.md credits, each under the name that `read_sources` reads.
Needs faker and opencc-python-reimplemented.
"""

import csv
import gzip
import json
import re
from collections.abc import Iterable
from pathlib import Path
from random import Random

import click
import faker
import opencc

from ppocr.synth.text import read_corpus

LINES = 400_000
# Each source's fraction of the corpus.
FRACTIONS = {
    "street": 0.25,
    "simplified": 0.15,
    "subjects": 0.08,
    "places": 0.03,
    "traditional": 0.15,
    "traditional street": 0.04,
    "english": 0.17,
    "european": 0.04,
    "brands": 0.03,
    "people": 0.06,
}


def read_paragraphs(paths: Iterable[Path]) -> list[str]:
    """Those of files in SQuAD's form."""
    articles = (article for path in paths for article in json.loads(path.read_bytes())["data"])
    return [paragraph["context"] for article in articles for paragraph in article["paragraphs"]]


def generate_people(count: int) -> list[str]:
    faker.Faker.seed(0)
    makers = [
        faker.Faker(locale) for locale in ("zh_CN", "zh_CN", "zh_TW", "en_US", "en_US", "en_GB", "de_DE", "fr_FR")
    ]
    kinds = "name", "company", "address"
    return [row for _ in range(count) for m in makers for kind in kinds for row in getattr(m, kind)().splitlines()]


def read_sources(directory: Path) -> dict[str, list[str]]:
    def read_rows(*patterns: str) -> list[str]:
        return read_corpus(sorted(path for pattern in patterns for path in directory.glob(pattern)))

    street, to_traditional = read_rows("street_text*"), opencc.OpenCC("s2tw").convert
    brands = (
        item for path in sorted(directory.glob("brands/*/*.json")) for item in json.loads(path.read_bytes())["items"]
    )
    return {
        "street": street,
        "simplified": read_paragraphs([*sorted(directory.glob("cmrc*.json")), directory / "xquad.zh.json"])
        + read_rows("*zho-CN.txt"),
        "subjects": [row.split()[0] for row in read_rows("THUOCL_*.txt")],
        "places": [row[1] for row in csv.reader(read_rows("areas.csv", "streets.csv")) if not row[1].isascii()],
        "traditional": read_paragraphs(sorted(directory.glob("DRCD_*.json"))) + read_rows("*zho-TW.txt", "zh-TW/*.txt"),
        "traditional street": [to_traditional(row) for row in street[::6]],
        "english": read_paragraphs([directory / "xquad.en.json"]) + read_rows("*src.eng.txt"),
        "european": read_rows(
            *(f"*ref.{language}.txt" for language in ("deu", "fra", "spa", "por", "ita", "swe", "dan"))
        ),
        "brands": [name for item in brands if re.fullmatch("[ -ÿ\u4e00-\u9fff]+", name := item.get("displayName", ""))],
        "people": generate_people(800),
    }


def sample_span(text: str, random: Random) -> str:
    """A short stretch of `text`: training costs by the pixel, and long lines teach nothing that short ones do not."""
    latin = len(text.encode()) < 1.5 * len(text)
    length = random.randint(12, 36) if latin else random.randint(6, 14)
    if len(text) <= length:
        return text
    start = max(random.randint(-length // 3, len(text) - length * 2 // 3), 0)
    piece = text[start : start + length]
    return " ".join(piece.split()[bool(start) : -1]) or piece if latin else piece


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
def command(directory: Path, out: Path) -> None:
    random, lines = Random(0), []
    for name, texts in read_sources(directory).items():
        chosen = random.choices(texts, [max(len(text), 20) for text in texts], k=round(LINES * FRACTIONS[name]))
        lines += [" ".join(sample_span(text, random).split()) for text in chosen]
    out.write_bytes(gzip.compress("\n".join(lines).encode()))


if __name__ == "__main__":
    command()
