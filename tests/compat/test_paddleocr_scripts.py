"""PaddleOCR's tools/infer scripts: their flags and their output files."""

import importlib
import json
import re
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
import pytest
from command_support import invoke_command
from page_support import draw_lines
from support import ROOT, render_ambiguous_word, render_text, run_python, write_lines

from ppocr import Recognizer
from ppocr.cli.scripts import wrap_script
from ppocr.runtime.model_directory import find_model, read_spec
from ppocr.text.charset import Charset

TEXTS = ["Invoice number 4821", "欢迎光临本店"]
# The flags of PaddleOCR 2.10 with their default values, except those that `all_flags` adds.
DEFAULT_FLAGS = """
    alpha=1.0 benchmark=False beta=1.0 cls_batch_num=6 cls_image_shape=3,48,192 cls_model_dir=x cls_thresh=0.9
    crop_res_save_dir=./output det_algorithm=DB det_box_type=quad det_db_box_thresh=0.6 det_db_score_mode=fast
    det_db_thresh=0.3 det_db_unclip_ratio=1.5 det_east_cover_thresh=0.1 det_east_nms_thresh=0.2
    det_east_score_thresh=0.8 det_limit_side_len=960 det_limit_type=max det_pse_box_thresh=0.85 det_pse_min_area=16
    det_pse_scale=1 det_pse_thresh=0 det_sast_nms_thresh=0.2 det_sast_score_thresh=0.5
    draw_img_save_dir=./inference_results drop_score=0.5 e2e_algorithm=PGNet
    e2e_char_dict_path=./ppocr/utils/ic15_dict.txt e2e_limit_side_len=768 e2e_limit_type=max e2e_model_dir=x
    e2e_pgnet_mode=fast e2e_pgnet_score_thresh=0.5 e2e_pgnet_valid_set=totaltext enable_mkldnn=False
    fourier_degree=5 gpu_id=0 gpu_mem=500 ir_optim=True label_list=x max_batch_size=10 max_text_length=25
    min_subgraph_size=15 onnx_sess_options=False page_num=0 precision=fp32 process_id=0 rec_algorithm=SVTR_LCNet
    rec_batch_num=6 rec_image_inverse=True return_word_box=False save_crop_res=False save_log_path=./log_output/
    scales=x show_log=True sr_batch_num=1 sr_image_shape=3,32,128 sr_model_dir=x total_process_num=1
    use_angle_cls=False use_dilation=False use_gcu=False use_mlu=False use_mp=False use_npu=False use_onnx=False
    use_pdserving=False use_space_char=True use_tensorrt=False use_xpu=False vis_font_path=./doc/fonts/simfang.ttf
    warmup=False
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draw_lines(TEXTS, width=360).save("a.png")


@pytest.fixture
def all_flags():
    spec = read_spec(find_model(None))
    Charset(spec.characters).save(Path("keys.txt"))
    return [
        *(f"--{flag}" for flag in DEFAULT_FLAGS.split()),
        "--image_dir=a.png",
        f"--det_model_dir={find_model('det')}",
        f"--rec_model_dir={find_model(None)}",
        "--rec_char_dict_path=keys.txt",
        f"--rec_image_shape={', '.join(map(str, (*spec.preprocess.shape, 320)[:3]))}",
        "--use_gpu=no",
        "--cpu_threads=1",
        *("--onnx_providers", "CUDAExecutionProvider", "CPUExecutionProvider"),
    ]


def invoke_script(name, *arguments, exit_code=0):
    script = importlib.import_module(f"ppocr.compat.{name}")
    return invoke_command(wrap_script(script.main), *arguments, exit_code=exit_code)


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("script", ["predict_det", "predict_rec", "predict_system"])
def test_script_accepts_all_81_flags_and_warns_once(script, all_flags):
    assert sum(flag.startswith("--") for flag in all_flags) == 81
    process = run_python(ROOT / f"tools/infer/{script}.py", *all_flags)
    assert process.returncode == 0, process.stderr
    (warning,) = (line for line in process.stderr.splitlines() if "no effect" in line)
    ignored_flags = set(re.findall(r"--\w+", warning))
    assert ignored_flags > {"--process_id", "--return_word_box", "--onnx_providers"}
    assert ignored_flags.isdisjoint({"--image_dir", "--cpu_threads"})
    assert ("--rec_model_dir" in ignored_flags) == (script == "predict_det")
    assert ("--drop_score" in ignored_flags) == (script != "predict_system")


def test_supported_flags_give_no_warning_and_unknown_flag_is_refused(messages):
    invoke_script("predict_det", "--image_dir", "a.png", "--page_num", "1")
    assert "no effect" not in messages()
    assert "--use_gup" in invoke_script("predict_det", "--image_dir=a.png", "--use_gup=1", exit_code=2).stderr


@pytest.mark.parametrize("value", ["yes", "Y", "t", "TRUE", "1"])
def test_boolean_flag_is_true_as_in_paddleocr(value):
    cv2.imwrite("line.png", render_text("Open 24"))
    assert "'Open 24'" in invoke_script("predict_rec", "--image_dir=line.png", f"--use_space_char={value}").stdout


@pytest.mark.parametrize(("value", "crop_count"), [("y", 2), ("on", 0), ("None", 0)])
def test_any_other_boolean_value_is_false(value, crop_count):
    invoke_script("predict_system", "--image_dir=a.png", "--save_crop_res", value)
    assert len(list(Path().glob("output/mg_crop_*.jpg"))) == crop_count


def test_page_scripts_write_result_files_and_drawings():
    invoke_script("predict_system", "--image_dir=a.png")
    invoke_script("predict_det", "--image_dir=a.png")
    name, lines = Path("inference_results/system_results.txt").read_text("utf-8").split("\t")
    _, boxes = Path("inference_results/det_results.txt").read_text("utf-8").split("\t")
    assert name == "a.png"
    assert [line["transcription"] for line in json.loads(lines)] == TEXTS
    assert np.abs(np.subtract(json.loads(boxes), draw_lines(TEXTS).polygons)).max() < 12
    assert {"a.png", "det_res_a.png"} < {path.name for path in Path("inference_results").iterdir()}


def test_rerun_with_damaged_input_keeps_complete_result_file():
    draw_lines(["Second"]).save("b.png")
    invoke_script("predict_det", "--image_dir=.")
    complete_result = Path("inference_results/det_results.txt").read_bytes()
    Path("a.png").write_bytes(b"damaged")
    assert "1 of 2 images" in invoke_script("predict_det", "--image_dir=.", exit_code=1).stderr
    assert Path("inference_results/det_results.txt").read_bytes() == complete_result
    assert [path.name for path in Path("inference_results").glob("*.partial.*")] == ["det_results.partial.txt"]


def test_predict_rec_prints_mean_character_score():
    Path("word.png").write_bytes(render_ambiguous_word())
    output = invoke_script("predict_rec", "--image_dir=word.png").stdout
    expected = fmean(character.score for character in Recognizer().read("word.png").characters)
    assert float(re.search(r", ([\d.]+)\)", output)[1]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("flags", "protected_path"),
    [
        ("--rec_label_path=a/labels.txt --rec_save_path=a/labels.txt", "a/labels.txt"),
        ("--acc_save_path=other", "other/000.png"),
        ("--rec_label_path=a/labels.txt", "error_file/001.png"),
    ],
)
def test_predict_rec_refuses_to_overwrite_user_file(flags, protected_path):
    write_lines(Path("a"), ["12", "345"])
    write_lines(Path("other"), ["78"])
    Path("error_file").mkdir()
    Path("error_file/001.png").write_text("mine")
    files_before = read_all_files()
    result = invoke_script("predict_rec", "--image_dir=a", *flags.split(), exit_code=1)
    assert protected_path in result.stderr
    assert read_all_files() == files_before


def test_predict_rec_replaces_its_earlier_outputs():
    write_lines(Path("a"), ["12", "345"], ["12", "999"])
    for _ in range(2):
        invoke_script("predict_rec", "--image_dir=a", "--rec_label_path=a/labels.txt", "--acc_save_path=b")
    assert Path("error_file/gt_diff.txt").read_text() == "diff001.png:345 ---999\n"
