import shutil

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from support import NUMBERS, ROOT, launch_ranks, render_text, run_python, write_lines

from ppocr import InputError, Recognizer
from ppocr.engine import export as exporter
from ppocr.engine import graphs
from ppocr.engine.checkpoint import load_checkpoint
from ppocr.engine.int8 import quantize_graph
from ppocr.engine.model import Model
from ppocr.engine.rewrites import fold_rows
from ppocr.engine.trained import load_trained_model
from ppocr.recognition.export import check_quantization_loss
from ppocr.runtime.model_directory import find_model
from ppocr.text.charset import Charset

pytestmark = pytest.mark.paddle

PREDICT = ROOT / "tools/infer/predict_rec.py"


@pytest.fixture(scope="module")
def exported(trained):
    changes = f"Global.pretrained_model={trained}/run/best_accuracy", f"Global.save_inference_dir={trained}/out"
    done = run_python(ROOT / "tools/export_model.py", "-c", trained / "run/config.yml", "-o", *changes)
    assert done.returncode == 0, done.stderr
    return trained / "out"


@pytest.mark.parametrize("choice", [{"precision": "int8"}, {"precision": "float"}, {"backend": "paddle"}])
def test_every_graph_reads_what_was_learnt(exported, choice):
    results = Recognizer(exported, threads=2, **choice).read_many([render_text(text) for text in NUMBERS])
    assert [result.text for result in results] == NUMBERS


def test_folding_two_rows_into_channels_keeps_the_results(tmp_path):
    exporter.export_model(Model.from_checkpoint(load_checkpoint(find_model("lite")), "lite"), tmp_path / "lite")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(tmp_path / "plain.onnx")
    plain = onnxruntime.InferenceSession(tmp_path / "lite/model.onnx", options)
    fold_rows(model := onnx.load(tmp_path / "plain.onnx"))
    assert any(tensor.dims[:3] == [384, 384, 1] for tensor in model.graph.initializer)
    line = {"x": np.random.default_rng(0).standard_normal((2, 1, 32, 88), np.float32)}
    folded = onnxruntime.InferenceSession(model.SerializeToString())
    assert folded.run(None, line)[0] == pytest.approx(plain.run(None, line)[0], abs=1e-4)


def test_a_graph_that_disagrees_fails_the_export_and_keeps_the_earlier_one(trained, exported, tmp_path, monkeypatch):
    def write_then_drift(model, directory):
        graphs.write_graphs(model, directory)
        weight = model.network.head.classifier.weight
        weight.set_value(weight.numpy() * 1.1)

    shutil.copytree(exported, tmp_path / "out")
    monkeypatch.setattr(exporter, "write_graphs", write_then_drift)
    with pytest.raises(InputError, match="disagrees with the checkpoint"):
        exporter.export_model(load_trained_model(trained / "run/config.yml", [])[1], tmp_path / "out")
    assert {p.name: p.read_bytes() for p in (tmp_path / "out").iterdir()} == {
        p.name: p.read_bytes() for p in exported.iterdir()
    }


def test_an_int8_graph_that_reads_worse_is_left_out(trained, exported, tmp_path, monkeypatch, messages):

    def on_faint_lines(source, result, tensors):
        quantize_graph(source, result, (tensor / 100 for tensor in tensors))

    shutil.copytree(exported, tmp_path / "out")
    monkeypatch.setattr("ppocr.recognition.export.quantize_graph", on_faint_lines)
    config, model = load_trained_model(trained / "run/config.yml", [])
    exporter.export_model(model, tmp_path / "out", config)
    assert "int8 graph is left out" in messages()
    assert not (tmp_path / "out/model.int8.onnx").exists()
    assert Recognizer(tmp_path / "out").read(render_text("345")).text == "345"


@pytest.mark.parametrize("model", ["lite", "char"])
def test_int8_weights_are_too_small_to_saturate_without_vnni(model):
    graph = onnx.load(find_model(model) / "model.int8.onnx").graph
    weights = [onnx.numpy_helper.to_array(t) for t in graph.initializer if t.data_type == onnx.TensorProto.INT8]
    assert 0 < 2 * 255 * max(int(np.abs(array).max()) for array in weights) < 2**15


def test_sampling_error_does_not_reject_the_int8_graph():
    truths = [f"line {k:04}" for k in range(200)]
    assert check_quantization_loss(truths, ["line 000x", "line 000y", *truths[2:]], truths) is None
    assert "fewer" in check_quantization_loss(truths, [*["x"] * 9, *truths[9:]], truths)


def test_weights_must_be_named_and_must_match(trained, tmp_path):
    Charset("9876543210").save(tmp_path / "reordered.txt")
    weights = f"Global.checkpoints={trained}/run/latest"
    for overrides, cause in [
        ([], "names no weights"),
        (["Global.pretrained_model=nowhere"], "no such checkpoint"),
        ([weights, f"Global.character_dict_path={tmp_path}/reordered.txt"], "the dictionary"),
        ([weights, "Train.dataset.transforms.2.LineResizeImg.stretch=2"], "the preprocessing"),
        ([weights, "Architecture.Neck.num_layers=2"], "does not fit"),
    ]:
        with pytest.raises(InputError, match=cause):
            load_trained_model(trained / "tiny.yml", overrides)


def test_eval_counts_each_row_once_against_its_raw_label(trained, tmp_path):
    labels = write_lines(tmp_path, NUMBERS[:10], [*NUMBERS[:8], "2纡", "1"])
    (tmp_path / "000.png").unlink()
    done = run_python(
        ROOT / "tools/eval.py", "-c", trained / "run/config.yml", "-o", f"Eval.dataset.label_file_list=[{labels}]"
    )
    assert done.stdout.split()[:2] == ["lines:10", "acc:0.7000"]
    assert (done.returncode, "000.png" in done.stderr) == (1, True)


@pytest.mark.slow
def test_the_shipped_umobilenet_exports_and_reads_with_the_contests_flags(tmp_path):
    texts = ["中国银行", "欢迎光临大酒店", "Hotel"]
    (tmp_path / "in").mkdir()
    for k, text in enumerate(texts):
        cv2.imwrite(str(tmp_path / f"in/{k}.png"), render_text(text))
    changes = "Global.pretrained_model=umobilenet", f"Global.save_inference_dir={tmp_path}/out"
    done = run_python(
        ROOT / "tools/export_model.py", "-c", "configs/rec/umobilenet_stage2.yml", "-o", *changes, cwd=ROOT
    )
    assert (done.returncode, "differs" in done.stderr) == (0, False), done.stderr
    flags = "--rec_algorithm=CRNN --max_text_length=35 --use_srn_resize=True --rec_save_path=read.txt --image_dir=in"
    model = (
        "--rec_model_dir=out",
        f"--rec_char_dict_path={ROOT}/configs/dicts/street.txt",
        "--rec_image_shape=3, 64, 640",
    )
    assert run_python(PREDICT, *flags.split(), *model, cwd=tmp_path).returncode == 0
    assert (tmp_path / "read.txt").read_text("utf-8").splitlines() == [
        f"{k}.png\t{text}" for k, text in enumerate(texts)
    ]
    with pytest.raises(InputError, match="export it"):
        Recognizer("umobilenet")


def test_infer_rec_writes_its_result_file(trained, tmp_path):
    changes = f"Global.infer_img={trained}/lines", f"Global.save_res_path={tmp_path}/new/read.txt"
    assert run_python(ROOT / "tools/infer_rec.py", "-c", trained / "run/config.yml", "-o", *changes).returncode == 0
    assert (tmp_path / "new/read.txt").read_text() == (trained / "lines/labels.txt").read_text()


@pytest.mark.parametrize(
    "flag",
    [
        "--rec_image_shape=3, 64, 640",
        "--use_srn_resize=True",
        "--rec_char_dict_path=reordered.txt",
        "--use_space_char=false",
        "--rec_algorithm=SRN",
        "--rec_char_type=en",
    ],
)
def test_a_typed_flag_cannot_contradict_the_model(exported, trained, tmp_path, flag):
    Charset("9876543210").save(tmp_path / "reordered.txt")
    done = run_python(PREDICT, "--image_dir", trained / "lines", "--rec_model_dir", exported, flag, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{flag.split('=')[0]} contradicts the model" in done.stderr


def test_predict_rec_keeps_going_past_a_bad_file_and_lists_differences(exported, tmp_path):
    labels = write_lines(tmp_path / "in", NUMBERS[:2], ["12", "999"])
    (tmp_path / "in/zzz.jpg").write_bytes(b"no picture")
    flags = (
        "--rec_save_path=read.txt",
        f"--rec_label_path={labels}",
        "--acc_save_path=unsure",
        "--use_gpu=True",
        "--rec_batch_num=6",
    )
    done = run_python(PREDICT, "--image_dir=in", f"--rec_model_dir={exported}", *flags, cwd=tmp_path)
    assert (done.returncode, "zzz.jpg" in done.stderr, "using the CPU" in done.stderr) == (1, True, True)
    assert "root INFO: Predicts of in/000.png:('12', " in done.stdout
    assert (tmp_path / "read.txt").read_text() == "000.png\t12\n001.png\t345\n"
    assert (tmp_path / "error_file/gt_diff.txt").read_text() == "diff001.png:345 ---999\n"
    assert (tmp_path / "error_file/001.png").exists()
    assert (tmp_path / "unsure/acc_list.txt").exists()


@pytest.mark.parametrize(
    ("name", "choice"),
    [
        ("model.int8.onnx", {}),
        ("model.json", {}),
        ("inference.pdiparams", {"backend": "paddle"}),
        ("inference.json", {"backend": "paddle"}),
    ],
)
def test_a_truncated_model_file_is_named(exported, tmp_path, name, choice):
    shutil.copytree(exported, tmp_path / "out")
    data = (exported / name).read_bytes()
    (tmp_path / "out" / name).write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match=rf"{name}.*truncated"):
        Recognizer(tmp_path / "out", **choice)


@pytest.mark.slow
def test_the_contest_commands_run_in_sequence_on_two_ranks(tmp_path):
    texts = ["出口", "12"]
    write_lines(tmp_path / "dataset/train", texts).rename(tmp_path / "dataset/train/labeltrain.txt")
    write_lines(tmp_path / "dataset/val", texts).rename(tmp_path / "dataset/val/labelval.txt")
    (tmp_path / "configs").symlink_to(ROOT / "configs")
    for stage in (1, 2):
        done = launch_ranks(
            ROOT / "tools/train.py",
            "-c",
            f"configs/rec/umobilenet_stage{stage}.yml",
            "-o",
            "Global.epoch_num=1",
            cwd=tmp_path,
        )
        assert done.returncode == 0, done.stdout + done.stderr
    stage = "output/umobilenet_stage2"
    changes = f"Global.pretrained_model={stage}/best_accuracy", "Global.save_inference_dir=out"
    done = run_python(ROOT / "tools/export_model.py", "-c", f"{stage}/config.yml", "-o", *changes, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    flags = (
        "--rec_algorithm=CRNN --image_dir=dataset/val --max_text_length=35 --rec_model_dir=out --use_srn_resize=True"
    )
    flags += " --rec_char_dict_path=configs/dicts/street.txt --rec_save_path=out/predict_rec.txt"
    done = run_python(PREDICT, *flags.split(), "--rec_image_shape=3, 64, 640", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [row.split("\t")[0] for row in (tmp_path / "out/predict_rec.txt").read_text().splitlines()] == [
        "000.png",
        "001.png",
    ]
    done = run_python("ppocr", "predict", "dataset/val", "--model", "out", "--backend", "paddle", cwd=tmp_path)
    assert [row.split("\t")[0] for row in done.stdout.splitlines()] == ["dataset/val/000.png", "dataset/val/001.png"]
