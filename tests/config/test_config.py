import codecs
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, create_tiny_config, run_python, write_lines

from ppocr.config.loading import dump_config, load_config
from ppocr.config.registry import BACKBONES, OPTIMIZERS, TRANSFORMS
from ppocr.engine.model import Model
from ppocr.engine.schedules import build_schedule
from ppocr.errors import InputError
from ppocr.imaging.preprocess import SteppedResize

pytestmark = pytest.mark.paddle

CONTEST = ROOT / "tests/fixtures/contest_style.yml"
STOCK_CRNN = ROOT / "tests/fixtures/stock_crnn.yml"


def test_contest_config_loads_unchanged(monkeypatch):
    monkeypatch.chdir(ROOT)
    config = load_config(CONTEST)
    model = Model.from_config(config)
    assert config.Optimizer.regularizer.factor == 1e-5
    assert len(model.network.neck.encoder.blocks) == 4
    assert model.spec.preprocess == SteppedResize(height=64, width=640)
    assert model.spec.pixels_per_step == 8


@pytest.mark.slow
def test_stock_crnn_config_error_names_dictionaries_to_use(tmp_path):
    write_lines(tmp_path / "train_data", ["12", "345"])
    arguments = "ppocr", "train", "-c", STOCK_CRNN, "-o", "Global.epoch_num=1"
    result = run_python(*arguments, cwd=tmp_path)
    assert result.returncode == 1
    assert "ppocr/utils/ppocr_keys_v1.txt: no such file. This dictionary is part of PaddleOCR's" in result.stderr
    assert "-o Global.character_dict_path=FILE" in result.stderr
    suggested_path = ROOT / re.search(r"configs/dicts/\w+\.txt", result.stderr)[0]
    result = run_python(*arguments, f"Global.character_dict_path={suggested_path}", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "output/crnn/latest.safetensors").exists()


def test_stock_crnn_config_uses_copied_dictionary(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ppocr/utils").mkdir(parents=True)
    (tmp_path / "ppocr/utils/ppocr_keys_v1.txt").write_text("合\n计\n", "utf-8")
    assert Model.from_config(load_config(STOCK_CRNN)).spec.characters == "合计 "


@pytest.mark.parametrize(
    ("path", "is_paddleocr_dictionary"),
    [("./ppocr/utils/en_dict.txt", True), ("ppocr/utils/dict/korean_dict.txt", True), ("my_ppocr/utils/a.txt", False)],
)
def test_missing_dictionary_hint_applies_only_to_paddleocr_paths(path, is_paddleocr_dictionary):
    with pytest.raises(InputError, match=path.removeprefix("./")) as caught:
        Model.from_config(load_config(STOCK_CRNN, [f"Global.character_dict_path={path}"]))
    assert ("PaddleOCR's repository" in str(caught.value)) == is_paddleocr_dictionary


def test_config_inherits_from_base():
    config = load_config(ROOT / "configs/rec/umobilenet_stage2.yml")
    assert config.Optimizer.lr == {"name": "Cosine", "learning_rate": 1e-5}
    assert config.Train.loader.batch_size_per_card == 38


def test_replaced_component_does_not_inherit_base_settings():
    config = load_config(ROOT / "configs/rec/lite_pretrain.yml")
    assert "label_file_list" not in config.Train.dataset


def test_overrides_take_lists_nulls_and_equals_signs(tmp_path):
    items = ["Global.save_model_dir=a=b", "Global.infer_img=010", "Global.max_text_length="]
    config = load_config(CONTEST, [*items, "Train.dataset.transforms.1.RecAug.aug_prob=0.1"])
    assert str(config.Global.save_model_dir) == "a=b"
    assert str(config.Global.infer_img) == "010"
    assert config.Global.max_text_length is None
    assert config.Train.dataset["transforms"][1]["RecAug"]["aug_prob"] == 0.1
    (tmp_path / "again.yml").write_text(dump_config(config))
    assert load_config(tmp_path / "again.yml") == config


def test_repeated_override_flags_accumulate():
    result = run_python(
        "ppocr", "train", "-c", CONTEST, "-o", "Global.epoch_nun=1", "Global.seed=x", "-o", "Global.mixup=0"
    )
    assert result.returncode == 1
    assert all(word in result.stderr for word in ("'epoch_num'", "Global.seed", "'mix_up'"))


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("Train.loader.batch_size=8", "batch_size_per_card"),
        ("Globel.seed=1", "'Global'"),
        ("Optimizer.regularizer.facter=1", "'factor'"),
        ("Global.epoch_num=-1", "Global.epoch_num"),
        ("Global.seed", "expected Section.key=value"),
        ("Train.dataset.transforms.9.x=1", "has no entry '9'"),
    ],
)
def test_invalid_override_error_names_key(item, message):
    with pytest.raises(InputError, match=message):
        load_config(CONTEST, [item])


def test_invalid_component_error_names_setting():
    with pytest.raises(InputError, match="'LiteNet'"):
        BACKBONES.build({"name": "LightNet"}, in_channels=1)
    with pytest.raises(InputError, match="'beta1'"):
        OPTIMIZERS.build({"name": "Adam", "beta_1": 0.9})
    with pytest.raises(InputError, match="RecAug"):
        TRANSFORMS.build({"name": "RecAug", "aug_prob": 7})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Global: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("Global: {seed: 1}\nGlobal: {seed: 2}", "given twice"),
        ("_BASE_: bad.yml", "extends itself"),
        ("_BASE_: absent.yml", "absent.yml"),
        ("", "a map of sections"),
        ("a0: &a0 [0]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(40)), "more than"),
    ],
)
def test_invalid_config_file_is_rejected(tmp_path, text, message):
    (tmp_path / "bad.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_config(tmp_path / "bad.yml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_config_loads_in_windows_encodings(tmp_path, encoding):
    text = "# 训练配置\n" + CONTEST.read_text()
    (tmp_path / "saved.yml").write_bytes(codecs.encode(text.replace("\n", "\r\n"), encoding))
    assert load_config(tmp_path / "saved.yml") == load_config(CONTEST)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["Global", "Train", "dataset", "transforms", "0", "seed", "lr", ""]), min_size=1),
    st.text("[]{}:,*&!-1a \n"),
)
def test_any_override_is_applied_or_rejected(keys, value):
    try:
        assert load_config(ROOT / "configs/rec/lite.yml", [f"{'.'.join(keys)}={value}"]).Architecture.Head
    except InputError as error:
        assert "lite.yml" in str(error) or "-o" in str(error)


@pytest.mark.parametrize(
    ("lr", "rates"),
    [
        ({"learning_rate": 1, "warmup_epoch": 5}, [0.5, 1, 1]),
        ({"name": "Cosine", "learning_rate": 1}, [0.8536, 0.5, 0]),
        ({"name": "Linear", "learning_rate": 1, "hold": 0.5, "end_lr": 0.1}, [1, 1, 0.1]),
        ({"name": "Step", "learning_rate": 1, "step_size": 4}, [1, 0.1, 0.01]),
        ({"name": "Piecewise", "decay_epochs": [3, 8], "values": [3, 2, 1]}, [3, 2, 1]),
        ({"name": "CyclicalCosine", "learning_rate": 1, "cycle": 5}, [0.5, 1, 1]),
    ],
)
def test_schedule_returns_expected_rates(lr, rates):
    assert list(map(build_schedule(lr, epoch_count=10), (0.25, 0.5, 1))) == pytest.approx(rates, abs=1e-4)


@pytest.mark.slow
def test_plugin_flag_registers_component(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "from ppocr.config.registry import TRANSFORMS\n"
        "@TRANSFORMS.register()\n"
        "def Darken(by: int = 2):\n"
        "    return lambda image, text, rng: print('darkened by', by) or image // by\n"
    )
    path, _ = create_tiny_config(tmp_path)
    change = "Train.dataset.transforms.1={Darken: {by: 3}}"
    assert "unknown transform 'Darken'" in run_python("ppocr", "train", "-c", path, "-o", change, cwd=tmp_path).stderr
    result = run_python(ROOT / "tools/train.py", "-c", path, "--plugin", "mine", "-o", change, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "darkened by 3" in result.stdout
