import random
import runpy
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from ppocr.cli import main
from ppocr.data.check import check
from ppocr.data.convert import write_list, write_lmdb
from ppocr.data.labels import read_labels
from ppocr.data.sample import ImageFile, LabelSet, Sample
from ppocr.data.split import split
from ppocr.errors import InputError
from ppocr.text.charset import Charset

QUAD = ((0, 0), (4, 0), (4, 4), (0, 4))


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    directory, rng = tmp_path_factory.mktemp("images"), np.random.default_rng(0)
    for k in range(500):
        cv2.imwrite(str(directory / f"{k}.png"), rng.integers(0, 256, (4, 6, 3), np.uint8))
    return [ImageFile(str(directory / f"{k}.png")) for k in range(500)]


def create_samples(texts, images):
    return [Sample(text, f"list:{k + 1}", images[k]) for k, text in enumerate(texts)]


def collect_texts(samples):
    return {sample.text for sample in samples}


def run_data_command(*arguments):
    return CliRunner().invoke(main, ["data", *map(str, arguments)], catch_exceptions=False)


def test_check_accounts_for_every_row(images, tmp_path):
    (tmp_path / "empty.jpg").touch()
    samples = create_samples(["A123456"] * 40 + ["", "A1234566", "A纡", "A\n"], images)
    samples += create_samples("AA", [ImageFile(str(tmp_path / name)) for name in ("gone.jpg", "empty.jpg")])
    checked = check(LabelSet(samples, [], "list"), Charset("A123456"), max_length=7)
    assert checked.samples == samples[:41]
    assert checked.sizes == [(4, 6)] * 41
    reasons = ["too long", "unknown character", "control character", "missing image", "unreadable image"]
    assert [problem.reason for problem in checked.problems] == reasons
    assert "41 used, 5 rejected" in checked.summary()
    assert "list:43: '纡'" in checked.summary()


@pytest.mark.parametrize(("count", "held_out_count"), [(12, 2), (50, 10), (500, 100)])
def test_split_separates_texts_and_keeps_every_character(images, count, held_out_count):
    rng = random.Random(count)
    samples = create_samples(["纡"] + [f"{rng.randrange(2 * count):b}" for _ in range(count - 1)], images)
    train, val = split(samples, 0.2, 0)
    assert len(val) == held_out_count
    assert set(train + val) == set(samples)
    assert not collect_texts(train) & collect_texts(val)
    assert set("".join(collect_texts(val))) <= set("".join(collect_texts(train)))
    assert split(samples, 0.2, 0) == (train, val) != split(samples, 0.2, 1)


def test_split_keeps_copies_and_pages_together(images, tmp_path):
    copies = [ImageFile(str(tmp_path / f"{k}.bmp")) for k in range(10)]
    for image, copy in zip(images, copies, strict=False):
        cv2.imwrite(copy.name, cv2.imread(image.name))
    samples = [Sample(text, str(k), images[k], QUAD) for k in range(10) for text in ("TOTAL", f"{k}.0", f"{k}.1")]
    samples += [Sample(f"{k}.2", str(k), copies[k]) for k in range(10)]
    train, val = split(samples, 0.2, 0)
    assert len(val) == 8
    assert not {sample.origin for sample in train} & {sample.origin for sample in val}
    assert split(samples[:3], 0.2, 0) == (samples[:3], [])


def test_split_handles_classes_and_unique_characters(images):
    train, val = split(create_samples([str(k % 10) for k in range(100)], images), 0.2, 0)
    assert len(collect_texts(train)) == 10
    assert len(val) == 20
    assert len(split(create_samples([chr(0x4E00 + k) * 2 for k in range(12)], images), 0.1, 0)[1]) == 1


@pytest.mark.parametrize("write", [write_list, write_lmdb])
def test_failed_write_preserves_previous_output(images, tmp_path, write):
    good, out = create_samples(["a"], images), tmp_path / "out"
    write(good, out)
    with pytest.raises(InputError, match="--overwrite"):
        write(good, out)
    with pytest.raises(InputError, match="gone"):
        write([*create_samples(["b"], images), Sample("c", "", ImageFile("gone.png"), QUAD)], out, overwrite=True)
    assert collect_texts(read_labels(out).samples) == {"a"}
    assert not list(tmp_path.rglob(".partial*"))


@pytest.fixture
def labels(images, tmp_path):
    write_list(create_samples([f"第 {k}" for k in range(20)], images), tmp_path / "labels.txt")
    return tmp_path / "labels.txt"


def test_convert_to_lmdb_and_back_then_split(labels, tmp_path):
    assert run_data_command("convert", labels, "--to", "lmdb", "--out", tmp_path / "db").exit_code == 0
    assert run_data_command("convert", tmp_path / "db", "--out", tmp_path / "back/list.txt").exit_code == 0
    for before, after in zip(read_labels(labels).samples, read_labels(tmp_path / "back").samples, strict=True):
        assert before.text == after.text
        assert Path(before.name).read_bytes() == Path(after.name).read_bytes()
    assert run_data_command("split", tmp_path / "db", "--out", tmp_path / "split").exit_code == 0
    assert (
        "20 used, 0 rejected"
        in run_data_command("check", tmp_path / "split/train.txt", tmp_path / "split/val.txt").stdout
    )
    assert "--overwrite" in run_data_command("split", labels, "--out", tmp_path / "split").stderr


def test_rejected_rows_abort_conversion_unless_skipped(labels, tmp_path):
    labels.write_bytes(labels.read_bytes() + b"gone.png\tx\n")
    result, out = run_data_command("check", labels), tmp_path / "out.txt"
    assert result.exit_code == 1
    assert f"{labels}:21" in result.stdout
    assert run_data_command("convert", labels, "--out", out).exit_code == 1
    assert not out.exists()
    assert run_data_command("convert", labels, "--out", out, "--skip-rejected").exit_code == 0
    assert len(read_labels(out).samples) == 20


def test_dict_and_stats_commands_report_characters(labels, tmp_path):
    Charset("9z").save(tmp_path / "base.txt")
    run_data_command("dict", labels, "--base", tmp_path / "base.txt", "--out", tmp_path / "dict.txt")
    assert Charset.from_file(tmp_path / "dict.txt") == Charset("9z012345678第 ")
    assert run_data_command("check", labels, "--dict", tmp_path / "dict.txt").exit_code == 0
    assert "longest 4" in run_data_command("stats", labels, "--dict", tmp_path / "base.txt").stdout
    assert run_data_command("stats", labels, "--characters").stdout.startswith("20\tU+7B2C\t第\n")


@pytest.mark.parametrize("script", ["build_dict", "split_labels", "char_stats"])
def test_utility_script_exits_successfully(labels, tmp_path, monkeypatch, script):
    out = [] if script == "char_stats" else ["--out", str(tmp_path / "out")]
    monkeypatch.setattr(sys, "argv", [script, str(labels), *out])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(Path(__file__).parents[2] / f"utils/{script}.py"), run_name="__main__")
