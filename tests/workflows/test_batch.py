"""Batch jobs of `ppocr read`: output names, trees, failures and resuming."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from click.testing import CliRunner
from output_support import extract_with_pdfium
from PIL import Image, ImageDraw, ImageFont

from ppocr.cli import main
from ppocr.workflows.batch import BatchJob


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_image(path, text):
    image = Image.new("L", (260, 80), 255)
    ImageDraw.Draw(image).text((20, 20), text, font=ImageFont.load_default(30))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def run_read(*arguments, status=0):
    result = CliRunner().invoke(main, ["read", "--threads=1", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def read_tree(root):
    paths = (path for path in Path(root).rglob("[!.]*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_text("utf-8").strip() for path in paths}


def run_after_first_page(monkeypatch, action):
    finish_page, actions = BatchJob._finish_page, [action]

    def finish_and_act(*arguments):
        while actions:
            actions.pop()()
        return finish_page(*arguments)

    monkeypatch.setattr(BatchJob, "_finish_page", finish_and_act)


def test_output_is_replaced_only_by_result_of_same_input():
    for year in "2025", "2026":
        write_image(f"{year}/scan.png", f"Year {year}")
        run_read(year, "--out", "texts/", "--draw", "drawn")
    assert read_tree("texts") == {"scan.txt": "Year 2025", "scan_2.txt": "Year 2026"}
    assert sorted(path.name for path in Path("drawn").glob("*.png")) == ["scan-1.png", "scan_2-1.png"]
    write_image("2026/scan.png", "Rescanned")
    run_read(str(Path("2026").absolute()), "2025", "--out", "texts/")
    assert read_tree("texts") == {"scan.txt": "Year 2025", "scan_2.txt": "Rescanned"}


def test_moved_input_keeps_its_output_and_deleted_input_keeps_its_result():
    write_image("old/scan.png", "First")
    run_read("old", "--out", "texts/")
    Path("old").rename("new")
    assert "1 skipped" in run_read("new", "--out", "texts/", "--resume").stderr
    write_image("new/scan.png", "Second")
    run_read("new", "--out", "texts/")
    assert read_tree("texts") == {"scan.txt": "First", "scan_2.txt": "Second"}


def test_paths_on_stdin_may_have_bom_and_surrounding_whitespace():
    write_image("a.png", "First")
    write_image(" b.png", "Second")
    command = [sys.executable, "-m", "ppocr", "read", "-", "--out", "texts/"]
    subprocess.run(command, input="\ufeffa.png \r\n  \r\n b.png".encode(), check=True)
    assert read_tree("texts") == {"a.txt": "First", " b.txt": "Second"}


def test_recursive_mirrors_tree():
    for path in "in/a.png", "in/a.tif", "in/2026/报告/a.png", "in/.hidden/b.png", "other/c.png":
        write_image(path, "Invoice")
    Path("in/2026/loop").symlink_to("..")
    Path("in/2026/bad.png").write_text("not an image")
    for _ in range(2):  # the second run must not read the drawings
        result = run_read("in", "-r", "--out", "in/out/", "--format", "markdown", "--draw", "in/drawn", status=1)
        assert "Files: 3 read, 0 skipped, 1 failed" in result.stderr
    assert set(read_tree("in/out")) == {"a.md", "a_2.md", "2026/报告/a.md"}
    run_read("in/2026/报告", "other", "--recursive", "--out", "both/")
    assert read_tree("both") == {"报告/a.txt": "Invoice", "other/c.txt": "Invoice"}


@pytest.mark.parametrize("out", ["texts/", "all.jsonl"])
def test_resume_reads_only_what_is_not_up_to_date(out):
    def count_files(*arguments, status=0):
        return run_read("in", "--out", out, "--resume", *arguments, status=status).stderr.splitlines()[-1]

    for name in "abc":
        write_image(f"in/{name}.png", "Invoice")
    Path("in/bad.png").write_text("not an image")
    run_read("in", "--out", out, status=1)
    assert count_files(status=1) == "Files: 0 read, 3 skipped, 1 failed"
    write_image("in/bad.png", "Repaired")
    write_image("in/b.png", "Changed")
    assert count_files() == "Files: 2 read, 2 skipped, 0 failed"
    if out == "texts/":
        texts = [text for _, text in sorted(read_tree(out).items())]
    else:
        texts = [json.loads(line)["text"] for line in Path(out).read_text().splitlines()]
    assert texts == ["Invoice", "Changed", "Repaired", "Invoice"]
    assert count_files("--threads=2") == "Files: 0 read, 4 skipped, 0 failed"
    assert count_files("--force-ocr") == "Files: 4 read, 0 skipped, 0 failed"
    Path("texts/a.txt" if out == "texts/" else out).unlink()
    assert ("1 read" if out == "texts/" else "4 read") in count_files("--force-ocr")


def test_resume_keeps_corrected_output():
    write_image("a.png", "Invoice")
    run_read("a.png", "--out", "texts/")
    Path("texts/a.txt").write_text("Corrected")
    run_read("a.png", "--out", "texts/", "--resume")
    write_image("a.png", "Changed")
    assert "was changed after" in run_read("a.png", "--out", "texts/", "--resume", status=1).stderr
    assert read_tree("texts") == {"a.txt": "Corrected"}


@pytest.mark.parametrize("name", ["texts/", "all.jsonl"])
def test_job_killed_twice_resumes_to_same_result(name):
    script = """
import itertools, os, ppocr.cli, ppocr.workflows.batch as batch
finish_page, counter = batch.BatchJob._finish_page, itertools.count(1)
batch.BatchJob._finish_page = lambda *args: os.kill(os.getpid(), 9) if next(counter) == 3 else finish_page(*args)
ppocr.cli.main()
"""
    for index in range(6):
        write_image(f"in/{index % 2}/{index}.png", f"File {index}")
    arguments = ["in", "-r", "--out", f"resumed/{name}"]
    for flags in [], ["--resume"]:
        command = [sys.executable, "-c", script, "read", "--threads=1", *arguments, *flags]
        assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    assert "2 read, 4 skipped" in run_read(*arguments, "--resume").stderr
    run_read("in", "-r", "--out", f"once/{name}")
    assert read_tree("resumed") == read_tree("once")
    assert not list(Path("resumed").rglob(".partial-*"))
    assert not any(b"File" in path.read_bytes() for path in Path("resumed").glob(".ppocr-journal-*"))


@pytest.mark.parametrize("suffix", [".pdf", ".jsonl", ".txt"])
def test_partial_result_does_not_replace_complete_one(suffix, messages):
    write_image("in/a.png", "First")
    write_image("in/b.png", "Second")
    run_read("in", "--out", f"all{suffix}")
    complete = Path(f"all{suffix}").read_bytes()
    Path("in/b.png").write_text("not an image")
    run_read("in", "--out", f"all{suffix}", status=1)
    assert Path(f"all{suffix}").read_bytes() == complete
    assert Path(f"all.partial{suffix}").exists()
    assert f"all.partial{suffix}" in messages()


def test_file_saved_during_job_is_kept(monkeypatch, messages):
    write_image("a.png", "Invoice")
    run_after_first_page(monkeypatch, lambda: Path("out/a.txt").write_text("Notes"))
    run_read("a.png", "--out", "out/a.txt", status=1)
    assert read_tree("out") == {"a.txt": "Notes", "a_2.txt": "Invoice"}
    assert "a_2.txt" in messages()


def test_input_deleted_during_pdf_job_costs_only_itself(monkeypatch):
    for name, text in ("a.jpg", "First"), ("b.jpg", "Second"), ("c.jpg", "Third"):
        write_image(name, text)
    run_after_first_page(monkeypatch, lambda: [Path(name).unlink() for name in ("a.jpg", "b.jpg")])
    result = run_read("a.jpg", "b.jpg", "c.jpg", "--out", "all.pdf", status=1)
    assert [line.split(": ")[1] for line in result.stderr.splitlines()[:2]] == ["a.jpg", "b.jpg"]
    assert extract_with_pdfium(Path("all.pdf").read_bytes()) == ["Third"]


def test_terminal_shows_progress_bar():
    write_image("in/a.png", "Invoice")
    shutil.copy("in/a.png", "in/b.png")
    script = "import ppocr.cli, ppocr.cli.progress as progress; progress._DELAY_SECONDS = 0; ppocr.cli.main()"
    controller, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run([sys.executable, "-c", script, "read", "in", "--out", "texts/"], stderr=terminal, check=True)
    os.close(terminal)
    with open(controller, "rb", buffering=0) as file:  # noqa: PTH123
        assert b"0/2 files" in file.read(4096)
