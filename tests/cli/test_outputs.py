"""No command writes over its inputs, or over a file that it did not write."""

import hashlib
import os
import shutil
import stat
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import write_lines

from ppocr.cli import main
from ppocr.errors import InputError
from ppocr.files import create_scratch_directory
from ppocr.outputs import Outputs
from ppocr.runtime.install import check_model_directory, install_model
from ppocr.runtime.model_directory import find_model


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_only_unchanged_earlier_output_is_replaced(tmp_path):
    out = tmp_path / "结果 \n.txt"
    out.touch(0o600)  # as mktemp leaves it
    Outputs().write(out, b"first")
    Outputs().write(out, b"second")
    assert (out.read_bytes(), stat.S_IMODE(out.stat().st_mode)) == (b"second", 0o600)
    with pytest.raises(InputError, match="--overwrite"):
        Outputs(overwrite=False).check_paths(out)
    out.write_bytes(b"corrected by hand")
    with pytest.raises(InputError, match="was changed"):
        Outputs().write(out, b"third")
    with pytest.raises(InputError, match=r"mine.txt: is not an earlier output"):
        Outputs().check_paths(out.rename(tmp_path / "mine.txt"))


def test_input_is_recognized_by_any_path(tmp_path):
    Outputs().write(path := tmp_path / "a/in.txt", b"ours")
    (tmp_path / "soft").symlink_to(path)
    (tmp_path / "directory").symlink_to(path.parent)
    (tmp_path / "hard").hardlink_to(path)
    for spelling in "a/in.txt", "a/../a/in.txt", "soft", "directory/in.txt", "hard":
        with pytest.raises(InputError, match="is an input"):
            Outputs([None, "absent", spelling]).check_paths(path)
        with pytest.raises(InputError, match="is an input"):
            Outputs([path]).check_paths(tmp_path / spelling)


def test_outputs_that_cannot_be_written_are_refused_beforehand(tmp_path):
    (tmp_path / "file").touch()
    for paths, cause in (["."], "is a directory"), (["file/a/b"], "is a file"), (["a", "b/../a"], "two outputs"):
        with pytest.raises(InputError, match=cause):
            Outputs().check_paths(*(tmp_path / path for path in paths))


@pytest.mark.parametrize("has_earlier_output", [False, True])
def test_file_saved_during_run_is_kept(tmp_path, has_earlier_output):
    path = tmp_path / "out.txt"
    if has_earlier_output:
        Outputs().write(path, b"earlier")
    (tmp_path / "out_2.txt").write_bytes(b"unrelated")
    outputs = Outputs()
    outputs.check_paths(path)
    path.write_bytes(b"the user's notes")
    outputs.write(path, b"result")
    assert path.read_bytes() == b"the user's notes"
    assert outputs.diverted_paths == {path: tmp_path / "out_3.txt"}
    assert (tmp_path / "out_3.txt").read_bytes() == b"result"


def test_result_with_new_failures_does_not_replace_earlier_result(tmp_path):
    def write_result(data, failed_inputs):
        outputs = Outputs()
        outputs.failed_inputs.update(failed_inputs)
        outputs.write(tmp_path / "all.txt", data)
        return {path.name: path.read_bytes() for path in tmp_path.glob("all*")}

    assert write_result(b"first", ["a"]) == {"all.txt": b"first"}
    assert write_result(b"same failure", ["a"]) == {"all.txt": b"same failure"}
    assert write_result(b"complete", []) == {"all.txt": b"complete"}
    for data in b"partial", b"partial again":
        assert write_result(data, ["a"]) == {"all.txt": b"complete", "all.partial.txt": data}


def test_manifest_of_released_format_and_truncated_line_are_read(tmp_path):
    (tmp_path / "a b.txt").write_bytes(b"earlier")
    digest = hashlib.sha256(b"earlier").hexdigest()
    (tmp_path / ".ppocr-outputs").write_text(f'{digest} a%20b.txt\n{digest} c.txt [[], ["x')
    Outputs().write(tmp_path / "a b.txt", b"new")
    assert (tmp_path / "a b.txt").read_bytes() == b"new"


def test_dev_stdout_is_standard_output(capsysbinary):
    Outputs().write(Path("/dev/stdout"), b"result")
    assert capsysbinary.readouterr().out == b"result"


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    Outputs(overwrite=False).write(pipe, b"text")
    assert os.read(reader, 9) == b"text"


def test_temporary_directories_of_dead_processes_are_cleared(tmp_path):
    for name in ".partial-dead/partial", ".partial-export/inference.json", ".partial-notes/mine.txt":
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    with create_scratch_directory(tmp_path) as live:
        Outputs().write(tmp_path / "out.txt", b"")
        assert set(tmp_path.glob(".partial-*")) == {live.parent, tmp_path / ".partial-notes"}


def read_tree(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def run_command(line):
    return CliRunner().invoke(main, line.split()[1:])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        pytest.param(
            "ppocr finetune data/train.txt --out . --overwrite", "data/train.txt: is an input", marks=pytest.mark.paddle
        ),
        pytest.param(
            "ppocr finetune a --out . --overwrite", "data/train.txt: is not an earlier output", marks=pytest.mark.paddle
        ),
        ("ppocr synth --sheet other/000.png", "other/000.png"),
        ("ppocr eval a --report mine.html", "mine.html"),
        ("ppocr label a --out a/labels.txt --overwrite", "a/labels.txt"),
        ("ppocr data split lists/train.txt --out lists --overwrite", "train.txt: is an input"),
        ("ppocr data convert db --to lmdb --out db --overwrite", "data.mdb: is an input"),
        ("ppocr data convert a --out other/labels.txt --overwrite", "other/labels.txt"),
        ("ppocr data dict a --out other/labels.txt --overwrite", "other/labels.txt"),
    ],
)
def test_commands_refuse_to_lose_a_file(tmp_path, line, message):
    write_lines(tmp_path / "a", ["12", "345", "6"])
    write_lines(tmp_path / "other", ["78"])
    write_lines(tmp_path / "data", ["12", "345", "6"]).rename(tmp_path / "data/train.txt")
    for name in "mine.html", "data/val.txt":
        (tmp_path / name).write_text("mine")
    for earlier in "ppocr data split a --out lists", "ppocr data convert a --to lmdb --out db":
        assert run_command(earlier).exit_code == 0
    expected_files = read_tree(tmp_path)
    result = run_command(line)
    assert result.exit_code == 1
    assert result.stdout == ""
    assert read_tree(tmp_path) == expected_files
    assert message in result.stderr


@pytest.mark.parametrize("name", ["dictionary.txt", "model.onnx", "model.json", "weights.safetensors"])
def test_model_does_not_overwrite_user_files(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(InputError, match=name):
        check_model_directory(tmp_path)


def test_model_replaces_incomplete_earlier_model(tmp_path):
    directory = shutil.copytree(find_model(None), tmp_path / "model")
    (directory / "model.int8.onnx").chmod(0o600)
    (directory / "model.json").unlink()
    install_model(shutil.copytree(find_model(None), tmp_path / "new"), directory)
    assert stat.S_IMODE((directory / "model.int8.onnx").stat().st_mode) == 0o600
    assert (directory / "model.json").exists()
    with pytest.raises(InputError, match="is an input"):
        check_model_directory(directory, [directory / "weights.safetensors"])
