import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import cv2
import numpy as np
import psutil
import pytest
from PIL import Image
from support import ROOT, render_text, run_python, write_lines

from ppocr import DecodeOptions, ImageError, InputError, Lexicon, Recognizer
from ppocr.runtime.cpu import _read_cpu_quota

LONG = "The quick brown fox jumps over the lazy dog while 12 students watch from the old stone wall"


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer()


@pytest.mark.parametrize(
    "text", ["欢迎光临", "TOTAL DUE 42", "Open 24 hours", "合计：128.50元", "北京市海淀区中关村大街27号"]
)
def test_it_reads_chinese_and_english_with_case_and_spaces(recognizer, text):
    result = recognizer.read(render_text(text))
    assert (result.text, result.angle) == (text, 0)
    assert 0.5 < result.confidence <= 1


@pytest.mark.parametrize("face", ["Noto Sans CJK SC Regular", "Liberation Serif Regular", "Liberation Mono Bold"])
@pytest.mark.parametrize("text", ["3.8", "-0.70", "46638", "1,000,000", "002915.60"])
def test_points_signs_and_doubled_digits_survive_a_tight_crop(recognizer, text, face):
    assert recognizer.read(render_text(text, margin=1, face=face)).text == text


def test_long_lines_are_read_whole(recognizer):
    assert recognizer.read(cv2.resize(render_text(LONG), (2400, 32), interpolation=cv2.INTER_AREA)).text == LONG
    assert recognizer.read(render_text("今天的天气很好" * 60)).text == "今天的天气很好" * 60


def test_vertical_and_upside_down_lines_are_read_with_their_angle(recognizer):
    line = render_text("Welcome home")
    images = [
        render_text("欢迎光临本店", downwards=True),
        *(np.rot90(line, -index) for index in (1, 2, 3)),
        np.rot90(render_text("营业时间"), 2),
    ]
    expected = [("欢迎光临本店", 90), *(("Welcome home", angle) for angle in (90, 180, 270)), ("营业时间", 180)]
    assert [(result.text, result.angle) for result in recognizer.read_many(images)] == expected


def test_a_lone_narrow_one_stays_upright(recognizer):
    result = recognizer.read(cv2.resize(render_text("1", margin=2), (14, 40)))
    assert (result.text, result.angle) == ("1", 0)


@pytest.mark.parametrize(
    ("shape", "grain"), [((32, 100), 0), ((32, 100), 3), ((1, 1), 0), ((2, 3000), 60), ((3000, 2), 60)]
)
def test_blank_and_odd_crops_give_empty_text(recognizer, shape, grain):
    result = recognizer.read(np.random.default_rng(0).normal(200, grain, shape).clip(0, 255).astype(np.uint8))
    assert (result.text, result.characters) == ("", [])
    assert 0 <= result.confidence <= 1


def test_an_endless_line_is_refused(recognizer):
    with pytest.raises(ImageError, match="times as long"):
        recognizer.read(np.zeros((5, 100_000), np.uint8))


def test_every_kind_of_input_reads_alike(recognizer, tmp_path):
    image = render_text("红色 Red")
    image[..., 2] = 255
    (path := tmp_path / "图.png").write_bytes(cv2.imencode(".png", image)[1].tobytes())
    expected = recognizer.read(image)
    assert list(recognizer.read_many([path, str(path), path.read_bytes(), Image.open(path)])) == [expected] * 4
    assert recognizer.read(image[..., ::-1], channel_order="rgb") == expected


def test_a_result_depends_on_its_line_alone(recognizer):
    images = [render_text(text) for text in ("出口", LONG, "3.8", "EXIT")] * 10
    alone = [recognizer.read(image) for image in images]
    assert list(Recognizer(threads=3).read_many(images)) == alone
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(recognizer.read, images)) == alone


def test_read_many_is_lazy_and_yields_errors_in_order(recognizer):
    source = iter([render_text("12"), b"junk", render_text("34"), None])
    results = recognizer.read_many(source)
    assert (next(results).text, type(next(results)), next(results).text) == ("12", ImageError, "34")
    assert list(source) == [None]


@pytest.mark.parametrize("quarters", [0, 1, 2, 3])
def test_character_boxes_lie_on_their_characters(recognizer, quarters):
    line = render_text("中华人民共和国")
    owners = np.broadcast_to(np.arange(line.shape[1]) * 7 // line.shape[1], line.shape[:2])
    characters = recognizer.read(np.rot90(line, quarters)).characters
    assert "".join(character.text for character in characters) == "中华人民共和国"
    for index, (_, score, (left, top, right, bottom)) in enumerate(characters):
        assert (np.rot90(owners, quarters)[top:bottom, left:right] == index).mean() > 0.65
        assert 0.3 < score <= 1


def test_constraints_act_inside_decoding_and_a_forced_match_has_low_confidence(recognizer):
    assert recognizer.read(render_text("1O5l"), DecodeOptions(allow="0123456789")).text == "1051"
    forced = recognizer.read(render_text("HELLO"), DecodeOptions(pattern="[0-9]{5}"))
    assert (forced.text.isdigit(), forced.confidence < 0.05) == (True, True)
    words = DecodeOptions(lexicon=Lexicon(["hello", "help", "yellow"]), ignore_case=True, n_best=2)
    result = recognizer.read(render_text("HELL0"), words)
    assert (result.text, len(result.alternatives)) == ("hello", 1)
    impossible = recognizer.read(render_text("12"), DecodeOptions(pattern="[0-9]{90}"))
    assert (impossible.text, impossible.confidence < 1e-6) == ("", True)


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(InputError, match=r"nowhere: not a model directory.*lite"):
        Recognizer("nowhere")
    with pytest.raises(InputError, match="has no graph"):
        Recognizer(tmp_path)


def test_predict_gives_a_record_for_each_input_and_fails_on_a_bad_one(tmp_path):
    write_lines(tmp_path / "in", ["出口", "EXIT"])
    (tmp_path / "cut.png").write_bytes((tmp_path / "in/000.png").read_bytes()[:200])
    (tmp_path / "empty").mkdir()
    arguments = "ppocr", "predict", "cut.png", "in", "empty", "-"
    done = run_python(*arguments, "--format", "jsonl", cwd=tmp_path, input="\ufeffin/001.png\r\n\r\nabsent.png")
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(record["path"], record.get("text", "error" in record)) for record in records] == [
        ("cut.png", True), ("in/000.png", "出口"), ("in/001.png", "EXIT"), ("empty", True),
        ("in/001.png", "EXIT"), ("absent.png", True),
    ]  # fmt: skip
    assert (done.returncode, "cut.png: the image is truncated" in done.stderr) == (1, True)
    rows = [row.split("\t") for row in run_python(*arguments, cwd=tmp_path, input="").stdout.splitlines()]
    assert [row[:2] for row in rows] == [["cut.png", ""], ["in/000.png", "出口"], ["in/001.png", "EXIT"], ["empty", ""]]


def test_odd_file_names_stay_in_their_cell_under_any_locale(tmp_path):
    data = cv2.imencode(".png", render_text("出口"))[1].tobytes()
    for name in ("a\tb\nc.png", os.fsdecode(b"\xff.png")):
        (tmp_path / name).write_bytes(data)
    done = run_python("ppocr", "predict", ".", cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert [row.split("\t")[:2] for row in done.stdout.splitlines()] == [
        [r"a\tb\nc.png", "出口"],
        [r"\udcff.png", "出口"],
    ]
    records = run_python("ppocr", "predict", ".", "--characters", cwd=tmp_path).stdout.splitlines()
    assert all((tmp_path / json.loads(record)["path"]).exists() for record in records)
    assert all(a["box"][2] <= b["box"][0] for a, b in pairwise(json.loads(records[0])["characters"]))


def test_standard_input_is_processed_as_it_arrives_and_a_closed_pipe_is_quiet(tmp_path):
    write_lines(tmp_path, ["12", "34"])
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "ppocr", "predict", "-"], cwd=tmp_path, text=True, **pipes) as process:
        for name, text in ("000.png", "12"), ("001.png", "34"):
            print(name, file=process.stdin, flush=True)
            assert process.stdout.readline().split("\t")[:2] == [name, text]
        process.stdout.close()
        print("000.png", file=process.stdin, flush=True)
        assert process.stderr.read() == ""


def test_the_samples_read_as_labelled_without_loading_paddle():
    script = "import sys, ppocr; results = ppocr.Recognizer().read_many(sys.argv[1:]); "
    script += "print(*(result.text for result in results), 'paddle' in sys.modules, sep='|')"
    names, texts = zip(
        *(row.split("\t") for row in (ROOT / "dataset/samples/labels.txt").read_text("utf-8").splitlines()), strict=True
    )
    assert run_python("-X", "utf8", "-c", script, *names, cwd=ROOT / "dataset/samples").stdout.strip().split("|") == [
        *texts,
        "False",
    ]


@pytest.mark.parametrize(("text", "cores"), [("150000 100000\n", 2), ("50000 100000\n", 1), ("max 100000\n", None)])
def test_a_containers_quota_limits_the_cores(tmp_path, text, cores):
    (tmp_path / "cpu.max").write_text(text)
    assert _read_cpu_quota(tmp_path) == cores


def test_onnx_runtimes_telemetry_is_off_before_it_loads():
    script = "import os, sys, ppocr; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert run_python("-c", script, env=environment).stdout.split() == ["1", "False"]


def test_forks_give_the_threads_results_and_errors_in_order():
    script = """
import sys, ppocr
paths = sys.argv[1:] * 120
one, forked = (list(map(str, ppocr.Recognizer(threads=n, processes=True).read_many(paths))) for n in (1, 2))
print(one == forked, len(forked), forked[-1])
"""
    done = run_python("-c", script, *sorted((ROOT / "dataset/samples").glob("*.jpg")), "absent.jpg")
    assert done.stdout.split()[:3] == ["True", "840", "absent.jpg:"]


@pytest.mark.parametrize("fault", ["a dead fork", "a closed pipe", "a killed parent"])
def test_a_long_predict_ends_cleanly_after(fault, tmp_path):
    sample = ROOT / "dataset/samples/1_sign.jpg"
    for index in range(5000):
        (tmp_path / f"{index}.jpg").symlink_to(sample)
    command = [sys.executable, "-m", "ppocr", "predict", tmp_path, "--threads", "2"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()  # as bytes: what this buffers may end within a character
        forks = process.children()
        {"a dead fork": forks[0].kill, "a closed pipe": process.stdout.close, "a killed parent": process.kill}[fault]()
        errors = process.communicate(timeout=60)[1].decode()  # returns once every fork has let go of the pipe
    assert (len(forks), process.returncode != 0) == (2, True)
    assert errors.startswith("Error: a reading process died") if fault == "a dead fork" else errors == ""
