"""`ppocr label`."""

from pathlib import Path

import cv2
import pytest
from command_support import invoke_ppocr
from page_support import draw_lines
from support import render_text, write_lines

from ppocr.data.labels import read_labelled_images, read_labels

TEXTS = ["Invoice number 4821", "欢迎光临本店"]
both_formats = pytest.mark.parametrize("output_name", ["Label.txt", "list.txt"])


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_low_confidence_lines_go_to_review_list():
    write_lines(Path("crops"), ["46638", "", "欢迎光临"])
    cv2.imwrite("crops/003.png", cv2.blur(render_text("镶嵌璀璨"), (21, 21)))
    invoke_ppocr("label", "crops", "--out", "guessed.txt")
    assert Path("guessed.txt").read_text("utf-8") == "crops/000.png\t46638\ncrops/002.png\t欢迎光临\n"
    review_samples = read_labels(Path("guessed.review.txt")).samples
    assert [Path(sample.name).name for sample in review_samples] == ["003.png", "001.png"]
    assert "--overwrite" in invoke_ppocr("label", "crops", "--out", "guessed.txt", exit_code=1).stderr


def test_page_labels_use_ppocrlabel_format(tmp_path):
    draw_lines(TEXTS, width=360).save("a.png")
    invoke_ppocr("label", "a.png", "--out", "Label.txt")
    assert Path("Label.txt").read_text("utf-8").startswith(f"{tmp_path.name}/a.png\t")
    (image,), _ = read_labelled_images(Path("Label.txt"))
    assert [region.text for region in image.regions] == TEXTS


@both_formats
@pytest.mark.parametrize("name", ["Screenshot 2025-01-10 at 9.41.00\u202fAM.png", "a\xa0b\u200e👨\u200d👩\u2028.png"])
def test_unicode_file_name_is_labelled_and_reads_back(name, output_name):
    draw_lines(["46638"], width=130).save(name)
    invoke_ppocr("label", name, "--out", output_name, "--threshold", 0)
    (sample,) = read_labels(Path(output_name)).samples
    assert sample.text == "46638"
    assert Path(sample.name).samefile(name)


def test_file_name_with_tab_is_reported():
    draw_lines(["46638"]).save("a\tb.png")
    assert "without tabs" in invoke_ppocr("label", "a\tb.png", "--out", "Label.txt", exit_code=1).stderr


@both_formats
def test_overwrite_keeps_complete_labels_when_an_input_fails(output_name):
    for name in "a.png", "b.png":
        draw_lines(["46638"], width=130).save(name)
    arguments = "label", ".", "--out", output_name, "--threshold", 0, "--overwrite"
    invoke_ppocr(*arguments)
    complete_labels = Path(output_name).read_bytes()
    Path("b.png").write_bytes(b"damaged")
    result = invoke_ppocr(*arguments, exit_code=1)
    partial_path = Path(output_name).with_suffix(".partial.txt")
    assert Path(output_name).read_bytes() == complete_labels
    assert f"{partial_path}: 1 model-labelled" in result.stdout
    assert len(read_labels(partial_path).samples) == 1
