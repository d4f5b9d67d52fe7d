"""PP-OCR's models and configs here, and our models in PP-OCR's form."""

from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
import yaml
from command_support import invoke_ppocr
from page_support import draw_lines
from support import ROOT, render_text, run_python

from ppocr import DecodeOptions, InputError, Recognizer
from ppocr.compat.drop_in import create_drop_in_files
from ppocr.config.loading import load_config
from ppocr.imaging.preprocess import BucketedResize, SteppedResize, VariableWidthResize
from ppocr.recognition.spec import LineSpec
from ppocr.runtime import backends
from ppocr.runtime.graph_choice import choose_graph
from ppocr.text.charset import Charset
from ppocr.text.ctc import decode_best_path

pytestmark = pytest.mark.paddle

TEXTS = ["Invoice number 4821", "欢迎光临本店"]


@pytest.fixture
def third_party(tmp_path):
    """A directory as PP-OCR exports it, whose graph reads a dark stretch as 暗 and a light one as 亮."""
    from onnx import TensorProto, helper, numpy_helper, save

    weights = np.array([0, -30, 30, 0], np.float32).reshape(4, 1, 1, 1) * np.full((3, 48, 8), 1 / 1152, np.float32)
    bias = np.array([10, 0, 0, 0], np.float32)
    constants = [numpy_helper.from_array(a, n) for n, a in {"w": weights, "b": bias, "rows": np.array([2])}.items()]
    nodes = [
        helper.make_node("Conv", ["x", "w", "b"], ["map"], strides=[48, 8]),
        helper.make_node("Squeeze", ["map", "rows"], ["row"]),
        helper.make_node("Transpose", ["row"], ["logits"], perm=[0, 2, 1]),
        helper.make_node("Softmax", ["logits"], ["y"]),
    ]
    x, y = (
        helper.make_tensor_value_info(n, TensorProto.FLOAT, s)
        for n, s in (("x", ["n", 3, 48, "w"]), ("y", ["n", "t", 4]))
    )
    graph = helper.make_graph(nodes, "third_party", [x], [y], constants)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)]), tmp_path / "rec.onnx")
    return tmp_path


STRIPES = cv2.resize(np.array([[0, 255, 0]], np.uint8), (144, 48), interpolation=cv2.INTER_NEAREST)


def test_pp_ocr_spec_comes_from_inference_yml(third_party):
    settings = {
        "PreProcess": {
            "transform_ops": [{"DecodeImage": {"img_mode": "BGR"}}, {"RecResizeImg": {"image_shape": [3, 48, 320]}}]
        },
        "PostProcess": {"name": "CTCLabelDecode", "character_dict": ["暗", "亮"]},
    }
    (third_party / "inference.yml").write_text(yaml.safe_dump(settings))
    assert Recognizer(third_party).read(STRIPES).text == "暗亮暗"


def test_pp_ocr_dictionary_must_match_class_count(third_party):
    with pytest.raises(InputError, match="0 dictionaries"):
        Recognizer(third_party)
    Charset("暗亮").save(third_party / "keys.txt")
    assert Recognizer(third_party).read(STRIPES).text == "暗亮暗"
    Charset("abcde").save(third_party / "keys.txt")
    with pytest.raises(InputError, match=r"keys\.txt: has 5 characters, but the graph has 4 classes"):
        Recognizer(third_party)


def test_dictionary_in_graph_may_hold_multi_character_entries(third_party):
    graph = onnx.load(third_party / "rec.onnx")
    onnx.helper.set_model_props(graph, {"character": "🇨🇳\n亮"})
    onnx.save(graph, third_party / "rec.onnx")
    result = Recognizer(third_party / "rec.onnx").read(STRIPES, DecodeOptions(n_best=2))
    assert result.text == "🇨🇳亮🇨🇳" == "".join(character.text for character in result.characters)
    assert set(result.alternatives[0][0]) <= set("🇨🇳亮 ")


def test_predict_rec_accepts_listed_space_and_typed_height(third_party):
    graph = onnx.load(third_party / "rec.onnx")
    graph.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "h"
    onnx.save(graph, third_party / "rec.onnx")
    (third_party / "en_dict.txt").write_text("a\n \n")
    cv2.imwrite(str(third_party / "line.png"), STRIPES)
    flags = "--rec_model_dir=rec.onnx --use_onnx=true --rec_char_dict_path=en_dict.txt --use_space_char=true"
    flags += " --rec_image_shape=3,64,100 --gpu_id=0 --precision=fp32 --benchmark=0 --warmup=0 --show_log=1 --use_mp=0"
    done = run_python(ROOT / "tools/infer/predict_rec.py", "--image_dir=line.png", *flags.split(), cwd=third_party)
    assert "('a a', " in done.stdout, done.stderr


@pytest.mark.parametrize("change", ["algorithm=SVTR_LCNet", "Backbone={name: ResNet, layers: 34}"])
def test_config_of_unimplemented_family_is_refused(change):
    with pytest.raises(InputError, match=r"(SVTR_LCNet|ResNet)\) is not implemented.*ppocr finetune"):
        load_config(
            ROOT / "tests/fixtures/contest_style.yml", [f"Architecture.{change}", "Global.d2s_train_image_shape=1"]
        )


@pytest.mark.parametrize(
    ("present", "gpu_builds", "chosen", "on_gpu"),
    [
        ("model.int8.onnx model.onnx inference.json", "paddle onnx", "inference.json", True),
        ("model.int8.onnx model.onnx inference.json", "onnx", "model.onnx", True),
        ("model.int8.onnx model.onnx inference.json", "", "model.int8.onnx", False),
        ("model.int8.onnx", "paddle onnx", "model.int8.onnx", False),
    ],
)
def test_graph_choice_uses_available_gpu_or_logs_fallback(
    tmp_path, monkeypatch, messages, present, gpu_builds, chosen, on_gpu
):
    for name in ("model.json", *present.split()):
        (tmp_path / name).touch()
    for name in ("paddle", "onnx"):
        monkeypatch.setattr(backends, f"{name}_has_gpu", lambda name=name: name in gpu_builds)
    graph = choose_graph(tmp_path, use_gpu=True)
    assert (graph.path.name, graph.on_gpu, "using the CPU" in messages()) == (chosen, on_gpu, not on_gpu)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_start_failure_falls_back_to_cpu(third_party, monkeypatch, messages):
    Charset("暗亮").save(third_party / "keys.txt")
    monkeypatch.setattr(backends, "onnx_has_gpu", lambda: True)
    assert Recognizer(third_party, use_gpu=True).read(STRIPES).text == "暗亮暗"
    assert "could not start CUDA" in messages()


def create_pp_ocr_batch(images):
    """As PP-OCR's runtimes prepare lines."""
    widths = [round(48 * image.shape[1] / len(image)) for image in images]
    batch = np.zeros((len(images), 3, 48, max(320, *widths)), np.float32)
    for row, image, width in zip(batch, images, widths, strict=True):
        row[:, :, :width] = cv2.resize(image, (width, 48)).transpose(2, 0, 1) / 127.5 - 1
    return batch


def test_converted_embedded_model_reads_padded_batch(tmp_path):
    assert run_python("ppocr", "convert", "--out", tmp_path).returncode == 0
    texts = ["7", "欢迎光临", "Open 24 hours on every day of the week"]
    backend = backends.OnnxBackend(tmp_path / "inference.onnx")
    symbols = ["", *backend.metadata["character"].splitlines(), " "]
    lines = backend(create_pp_ocr_batch([render_text(text) for text in texts]))
    assert ["".join(symbols[k] for k in decode_best_path(line).classes) for line in lines] == texts
    assert Recognizer(tmp_path).read(render_text(texts[1])).text == texts[1]
    assert "--overwrite" in run_python("ppocr", "convert", "--out", tmp_path).stderr


@pytest.mark.parametrize(("characters", "order"), [("a b", [0, 1, 3, 2]), ("abc", [0, 1, 2, 3])])
@pytest.mark.parametrize(
    "resize",
    [VariableWidthResize(height=48), BucketedResize(height=48), SteppedResize(colour="RGB", height=48, width=320)],
)
def test_converted_graph_matches_preprocessing_and_puts_space_last(third_party, resize, characters, order):
    graph, rng = onnx.load(third_party / "rec.onnx"), np.random.default_rng(0)
    graph.opset_import[0].version = 17
    weights = rng.normal(0, 0.1, (4, 3, 48, 8)).astype(np.float32)
    graph.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(graph, third_party / "rec.onnx")
    spec = LineSpec(architecture={}, preprocess=resize, pixels_per_step=8, characters=characters)
    (third_party / "new.onnx").write_bytes(create_drop_in_files(spec, third_party / "rec.onnx")["inference.onnx"])
    image = cv2.resize(rng.integers(256, size=(4, 9, 3), dtype=np.uint8), (110, 48))
    (expected,) = backends.OnnxBackend(third_party / "rec.onnx")(resize.to_input_tensor(image)[None])
    (actual,) = backends.OnnxBackend(third_party / "new.onnx")(create_pp_ocr_batch([image]))
    assert np.log(actual[: len(expected), :4]) == pytest.approx(np.log(expected[:, order]), abs=0.1)
    assert (actual[len(expected) :, 0] == 1).all() and not actual[:, 4:].any()


def test_pp_ocr_detector_replaces_embedded_one(tmp_path, monkeypatch):
    """Its graph calls a pixel text if there is a dark one within a few pixels to its left or right."""
    from onnx import TensorProto, helper, save

    monkeypatch.chdir(tmp_path)
    draw_lines(TEXTS, width=360).save("a.png")
    nodes = [
        helper.make_node("ReduceMean", ["x"], ["grey"], axes=[1]),
        helper.make_node("Neg", ["grey"], ["darkness"]),
        helper.make_node("MaxPool", ["darkness"], ["dilated"], kernel_shape=[1, 61], pads=[0, 30, 0, 30]),
        helper.make_node("Sigmoid", ["dilated"], ["y"]),
    ]
    ends = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, n, "h", "w"])] for name, n in (("x", 3), ("y", 1))
    )
    Path("db").mkdir()
    save(
        helper.make_model(helper.make_graph(nodes, "db", *ends), opset_imports=[helper.make_opsetid("", 13)]),
        "db/det.onnx",
    )
    Path("db/inference.yml").write_text("PostProcess: {name: DBPostProcess, unclip_ratio: 0.4}")
    assert invoke_ppocr("read", "a.png", "--detector", "db").stdout.splitlines() == TEXTS
    Path("db/inference.yml").write_text("PostProcess: {name: DBPostProcess, box_thresh: 0.99}")
    assert invoke_ppocr("read", "a.png", "--detector", "db").stdout == ""
    Path("db/inference.yml").write_text("PostProcess: {name: CTCLabelDecode}")
    assert "only DB detectors" in invoke_ppocr("read", "a.png", "--detector", "db", exit_code=1).stderr
