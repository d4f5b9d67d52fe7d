import itertools
from collections import Counter

import cv2
import numpy as np
import pytest
from support import NUMBERS, render_text, write_lines

from ppocr import Recognizer
from ppocr.config.settings import LoaderSettings
from ppocr.data.convert import write_lmdb
from ppocr.data.labels import read_labels
from ppocr.engine.loader import load_batches
from ppocr.imaging.preprocess import PaddedResize, SteppedResize
from ppocr.recognition.batching import LineBatcher
from ppocr.recognition.datasets import Limits, build_source
from ppocr.runtime.model_directory import find_model, read_spec

SPEC = read_spec(find_model(None))


def create_source(max_length=None, **settings):
    source = build_source({"name": "SimpleDataSet", **settings})
    source.prepare(Limits(SPEC.charset, SPEC.preprocess, max_length))
    return source


def load_epoch(source):
    rng = np.random.default_rng(0)
    keys = source.epoch(rng)
    return [source.example(int(key), keys, rng) for key in keys]


def create_batcher(source, size, rank=0, ranks=1):
    return LineBatcher(source, "", SPEC, LoaderSettings(batch_size_per_card=size), 0, rank, ranks)


def test_rejected_rows_are_counted_and_a_label_at_the_limit_is_used(tmp_path, messages):
    labels = write_lines(tmp_path, ["京A12345"] * 40 + ["1", "2"], ["京A12345"] * 40 + ["京A123456", "한"])
    assert len(load_epoch(create_source(max_length=7, label_file_list=labels))) == 40
    assert all(part in messages() for part in ("40 used, 2 rejected", "labels.txt:41", "labels.txt:42"))


def test_lists_and_lmdb_mix_by_ratio(tmp_path):
    first, second = write_lines(tmp_path / "a", ["a"] * 8), write_lines(tmp_path / "b", ["b"] * 3)
    write_lmdb(read_labels(second).samples, tmp_path / "db")
    source = create_source(label_file_list=[first, tmp_path / "db"], ratio_list=[0.5, 2])
    assert Counter(line.text for line in load_epoch(source)) == {"a": 4, "b": 6}
    parts = [{"name": "SimpleDataSet", "label_file_list": first}, {"name": "LMDBDataSet", "data_dir": tmp_path / "db"}]
    source = create_source(name="MixedDataSet", datasets=parts, ratio_list=[1, 3], lines=40)
    assert Counter(line.text for line in load_epoch(source)) == {"a": 10, "b": 30}


def test_rare_characters_are_oversampled(tmp_path):
    source = create_source(label_file_list=write_lines(tmp_path, ["ab"] * 6 + ["ac"]), oversample_below=5)
    assert Counter(line.text for line in load_epoch(source)) == {"ab": 6, "ac": 5}


@pytest.mark.parametrize(("texts", "joined"), [(["OPEN"], "OPEN OPEN"), (["出口"], "出口出口")])
def test_concatenated_lines_read_as_their_labels(tmp_path, texts, joined):
    source = create_source(label_file_list=write_lines(tmp_path, texts), transforms=[{"RecConAug": {"prob": 1}}])
    (line,) = load_epoch(source)
    assert line.text == joined == Recognizer().read(line.image).text


def test_vertical_lines_are_rotated_and_a_lone_one_is_not(tmp_path):
    labels = write_lines(tmp_path, ["1", "欢迎光临"])
    cv2.imwrite(str(tmp_path / "001.png"), render_text("欢迎光临", downwards=True))
    assert [len(line.image) > line.image.shape[1] for line in load_epoch(create_source(label_file_list=labels))] == [
        True,
        False,
    ]


def test_a_label_too_long_for_its_crop_is_widened(tmp_path):
    source = create_source(label_file_list=write_lines(tmp_path, ["88"], ["8888888888"]))
    ((batch,),) = create_batcher(source, 1).build_batches(0)
    assert batch.widened == 1
    assert batch.images.shape[3] // SPEC.pixels_per_step >= 19


def test_ranks_divide_an_epoch_in_equal_steps_of_similar_widths(tmp_path):
    texts = [*NUMBERS, *(f"{number} 0123456789" for number in NUMBERS[1:])]
    source = create_source(label_file_list=write_lines(tmp_path, texts))
    first, second = ([batch for (batch,) in create_batcher(source, 2, rank, 2).build_batches(0)] for rank in (0, 1))
    assert len(first) == len(second) == 6
    assert {text for batch in first + second for text in batch.texts} == set(texts)
    assert sum(len({" " in text for text in batch.texts}) > 1 for batch in first) <= 1


@pytest.mark.paddle
def test_batches_are_the_same_from_any_step_and_with_workers(tmp_path):
    batcher = create_batcher(create_source(label_file_list=write_lines(tmp_path, NUMBERS), transforms=["RecAug"]), 5)
    plain = list(itertools.islice(load_batches(batcher, 0, 0), 8))
    for (expected,), (actual,) in zip(plain[4:], load_batches(batcher, 4, 2), strict=False):
        assert np.array_equal(expected.images, actual.images)


def test_mixup_weighs_each_set_of_labels_as_its_images(tmp_path):
    ((batch,),) = create_batcher(create_source(label_file_list=write_lines(tmp_path, NUMBERS)), 12).build_batches(0)
    by_label = {tuple(label): image for label, image in zip(batch.labels, batch.images, strict=True)}
    parts = batch.apply_mixup(np.random.default_rng(3))
    blend = sum(weight * np.array([by_label[tuple(label)] for label in part.labels]) for weight, part in parts)
    assert np.allclose(parts[0][1].images, blend, atol=1e-5)
    assert not np.allclose(blend, batch.images)


@pytest.mark.parametrize(
    ("policy", "width", "widths"),
    [
        (SteppedResize, 10, (64, 640)),
        (SteppedResize, 25, (192, 640)),
        (SteppedResize, 41, (640, 640)),
        (SteppedResize, 200, (1280, 1280)),
        (PaddedResize, 25, (160, 640)),
        (PaddedResize, 200, (1280, 1280)),
    ],
)
def test_resize_policies(policy, width, widths):
    preprocess = policy(height=64, width=640)
    assert preprocess.compute_widths(10, width) == widths
    tensor = preprocess.resize_to_tensor(np.full((10, width, 3), 255, np.uint8), 64, 640)
    assert (tensor[0, 0, 63], tensor[0, 0, 64]) == (pytest.approx(1), -1 if policy == SteppedResize else 0)
