"""Searchable PDFs beside OCRmyPDF with Tesseract, and a large tree that is killed and resumed. Needs Linux."""

import io
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import click
import img2pdf
import numpy as np
import pikepdf
import psutil
import pypdfium2 as pdfium
from figures import ResultTable
from PIL import Image, ImageDraw, ImageFont

from ppocr.cli.base import Command

DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)
READ = sys.executable, "-m", "ppocr", "read"
HAN = "\u3400-\u9fff"
TOKEN = re.compile(f"[a-z0-9]+|[{HAN}]")  # a Latin word or a number, or one Han character
PAGE_HEIGHT_INCHES = 11
BILEVEL_THRESHOLD = 160


class Usage(NamedTuple):
    cpu_seconds: float
    wall_seconds: float


def run_command(*arguments: object) -> Usage:
    """The CPU time includes that of child processes."""
    before, started = os.times(), time.perf_counter()
    result = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"{arguments} failed: {result.stderr}")
    after = os.times()
    cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Usage(cpu_seconds, time.perf_counter() - started)


def count_tokens(text: str) -> Counter[str]:
    return Counter(TOKEN.findall(text.lower()))


def count_found_tokens(path: Path, expected: Counter[str]) -> tuple[int, int]:
    """Return how many of the expected tokens PDFium extracts, and how many Poppler does."""
    with pdfium.PdfDocument(path) as pdf:
        pdfium_text = "\n".join(page.get_textpage().get_text_range() for page in pdf)
    poppler_text = subprocess.run(["pdftotext", path, "-"], capture_output=True, encoding="utf-8", check=True).stdout
    return (count_tokens(pdfium_text) & expected).total(), (count_tokens(poppler_text) & expected).total()


def renders_identically(first: Path, second: Path) -> bool:
    with pdfium.PdfDocument(first) as first_pdf, pdfium.PdfDocument(second) as second_pdf:
        pairs = zip(first_pdf, second_pdf, strict=True)
        return all(np.array_equal(*(page.render(2).to_numpy() for page in pair)) for pair in pairs)


def measure_image_bytes(path: Path) -> int:
    with pikepdf.open(path) as pdf:
        streams = (item for item in pdf.objects if isinstance(item, pikepdf.Stream))
        return sum(len(item.read_raw_bytes()) for item in streams if item.get("/Subtype") == "/Image")


def passes_qpdf_check(path: Path) -> bool:
    return subprocess.run(["qpdf", "--check", path], capture_output=True, check=False).returncode == 0


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("wrap", cls=Command)
@click.argument("labels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("output_directory", type=click.Path(file_okay=False, path_type=Path))
@click.option("--count", default=5, show_default=True, help="The number of PDFs.")
@click.option("--skip", default=0, show_default=True, help="The number of images to skip first.")
@click.option("--pages", "page_count", default=2, show_default=True, help="The pages of each PDF.")
@click.option("--bilevel", is_flag=True, help="Store Group 4 images instead of JPEG.")
def wrap_images(labels: Path, output_directory: Path, count: int, skip: int, page_count: int, bilevel: bool) -> None:
    """Wrap the page images of LABELS (a Label.txt) as a scanner does, in NAME.pdf with its text in NAME.txt."""
    output_directory.mkdir(parents=True, exist_ok=True)
    rows = [row.split("\t") for row in labels.read_text("utf-8").splitlines()][skip : skip + count * page_count]
    for index, group in enumerate(itertools.batched(rows, page_count)):
        images, texts = [], []
        for name, regions in group:
            image, file = Image.open(labels.parent / name), io.BytesIO()
            dpi = (max(image.size) / PAGE_HEIGHT_INCHES,) * 2
            if bilevel:
                image = image.convert("L").point(lambda value: 255 * (value > BILEVEL_THRESHOLD), "1")
                image.save(file, "TIFF", compression="group4", dpi=dpi)
            else:
                image.save(file, "JPEG", quality=85, dpi=dpi)
            images.append(file.getvalue())
            texts += [region["transcription"] for region in json.loads(regions)]
        stem = f"{labels.parent.name}-{'g4' if bilevel else 'jpeg'}-{index}"
        (output_directory / f"{stem}.pdf").write_bytes(img2pdf.convert(images))
        (output_directory / f"{stem}.txt").write_text("\n".join(texts), "utf-8")


@main.command("compare", cls=Command)
@click.argument("directory", type=DIRECTORY)
@click.option("--ours-only", is_flag=True, help="Do not run OCRmyPDF.")
def compare_with_ocrmypdf(directory: Path, ours_only: bool) -> None:
    """Make each NAME.pdf of DIRECTORY searchable, with one command per file and one thread, and score it by NAME.txt.

    This needs qpdf, Poppler, and Tesseract with eng and chi_sim. OCRmyPDF writes plain PDF, which is faster than its
    default of PDF/A, and loads chi_sim only for a file that has Chinese.
    """
    totals: dict[str, np.ndarray] = {}
    input_size = token_count = 0
    with tempfile.TemporaryDirectory() as temporary_directory:
        for index, source in enumerate(sorted(directory.glob("*.pdf"))):
            text = source.with_suffix(".txt").read_text("utf-8")
            expected = count_tokens(text)
            input_size += source.stat().st_size
            token_count += expected.total()
            languages = "chi_sim+eng" if re.search(f"[{HAN}]", text) else "eng"
            commands = {"ours": [*READ, "--threads=1", source, "--out"]}
            if not ours_only:
                options = "--jobs=1", "--output-type=pdf", "--language", languages
                commands["OCRmyPDF"] = [sys.executable, "-m", "ocrmypdf", *options, source]
            for name, command in commands.items():
                output = Path(temporary_directory, f"{name}-{index}.pdf")
                usage = run_command(*command, output)
                checks = passes_qpdf_check(output), renders_identically(source, output)
                sizes = output.stat().st_size / 1000, (output.stat().st_size - measure_image_bytes(output)) / 1000
                row = [*usage, *sizes, *count_found_tokens(output, expected), *checks]
                click.echo(f"{source.name}, {name}: {' '.join(f'{value:.1f}' for value in row)}", err=True)
                totals[name] = totals.get(name, 0) + np.array(row)
    columns = [
        "CPU s",
        "Wall s",
        "kB",
        "kB without images",
        "Words, PDFium",
        "Words, Poppler",
        "Pass qpdf",
        "Render the same",
    ]
    rows = {name: row.tolist() for name, row in totals.items()}
    ResultTable(f"Inputs of {input_size / 1000:,.0f} kB and {token_count:,} words", columns, rows).print_table()


def write_tree(root: Path, file_count: int) -> None:
    font = ImageFont.load_default(20)
    for index in range(file_count):
        image = Image.new("L", (128, 40), 255)
        ImageDraw.Draw(image).text((8, 8), f"File {index}", font=font)
        path = root / f"box{index % 10}" / f"drawer{index % 7}" / f"scan{index // 70}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path)


def watch_job(command: list[object], kill_after_seconds: float | None = None) -> tuple[list[tuple[float, float]], str]:
    """Return samples of a job's CPU seconds and MB, and its summary. `kill_after_seconds` is CPU time."""
    samples = []
    with psutil.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            samples.append((sum(process.cpu_times()[:2]), process.memory_info().rss / 1e6))
            if kill_after_seconds and samples[-1][0] > kill_after_seconds:
                process.kill()
                process.wait()
            time.sleep(0.1)
        summary = process.stderr.read().strip()
    if process.returncode != (-signal.SIGKILL if kill_after_seconds else 0):
        sys.exit(f"{command} ended with status {process.returncode}: {summary}")
    return [sample for sample in samples if sample[1]], summary or "killed"


def read_tree(root: Path) -> dict[Path, bytes]:
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("[!.]*") if path.is_file()}


@main.command("resume", cls=Command)
@click.option("--files", "file_count", default=2000, show_default=True)
@click.option("--format", "format_name", default="pdf", show_default=True, help="jsonl writes a single file.")
def check_resume(file_count: int, format_name: str) -> None:
    """Read a tree of small images in one run, and again in runs of which two are killed. Compare the outputs."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        root, name = Path(temporary_directory), "all.jsonl" if format_name == "jsonl" else ""
        write_tree(root / "in", file_count)
        command = [*READ, root / "in", "--recursive", "--threads=1", "--format", format_name, "--out"]
        samples, summary = watch_job([*command, f"{root}/once/{name}"])
        cpu_seconds = samples[-1][0]
        memory = [max(mb for seconds, mb in samples if seconds <= cpu_seconds * part / 4) for part in range(1, 5)]
        click.echo(f"One run: {summary}; {cpu_seconds:.1f} CPU s; peak MB after each quarter: {np.round(memory)}")
        for kill_after_seconds in cpu_seconds / 3, cpu_seconds / 3, None:
            _, summary = watch_job([*command, f"{root}/resumed/{name}", "--resume"], kill_after_seconds)
            click.echo(f"With --resume: {summary}")
        expected, actual = read_tree(root / "once"), read_tree(root / "resumed")
        click.echo(f"{len(actual):,} outputs, {'identical' if actual == expected else 'DIFFERENT'} byte for byte")
        sys.exit(int(actual != expected))


if __name__ == "__main__":
    main()
