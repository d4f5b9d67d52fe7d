"""Labels of whole images, and the crops of their boxes."""

import json

import numpy as np
import pytest
from page_support import draw_lines

from ppocr.data.labels import read_labelled_images, read_labels
from ppocr.errors import InputError
from ppocr.imaging.polygon import rectify_crop

CURVE = [[0, 0], [20, 4], [40, 0], [40, 10], [20, 14], [0, 10]]


def test_whole_images_keep_polygons_ignored_regions_and_empty_pages(tmp_path):
    boxes = [{"transcription": "出口", "points": CURVE}, {"transcription": "###", "points": [[0, 20], [9, 30]]}]
    (tmp_path / "a.png").touch()
    (tmp_path / "Label.txt").write_text(f"a.png\t{json.dumps(boxes)}\nb.png\t[]\n")
    (first, second), problems = read_labelled_images(tmp_path / "Label.txt")
    assert (first.name, second.regions, problems) == (str(tmp_path / "a.png"), (), [])
    assert [(region.text, region.ignored) for region in first.regions] == [("出口", False), ("###", True)]
    assert first.regions[0].polygon == tuple(map(tuple, CURVE))
    assert first.regions[1].polygon == ((0, 20), (9, 20), (9, 30), (0, 30))
    assert [(s.text, s.quad) for s in read_labels(tmp_path / "Label.txt").samples] == [("出口", first.regions[0].quad)]


def test_icdar_files_are_one_image_each(tmp_path):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "gt_a.txt").write_text("0,0,9,0,9,5,0,5,EXIT\n0,6,9,6,9,9,0,9,###\n")
    (image,), _ = read_labelled_images(tmp_path)
    assert [(region.text, region.ignored) for region in image.regions] == [("EXIT", False), ("###", True)]


def test_labels_of_crops_are_not_whole_images(tmp_path):
    (tmp_path / "labels.txt").write_text("a.png\tEXIT\n")
    with pytest.raises(InputError, match="no whole images"):
        read_labelled_images(tmp_path / "labels.txt")


@pytest.mark.parametrize("degrees", [0, 12])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (0, 3, 2, 1), (1, 0, 3, 2), (2, 1, 0, 3)])
def test_label_box_gives_the_crop_of_inference_in_either_winding_order(tmp_path, order, degrees):
    canvas = draw_lines(["Total 3.50"]).rotate(degrees)
    canvas.save(tmp_path / "a.png")
    polygon = canvas.polygons[0]
    boxes = [{"transcription": "Total 3.50", "points": polygon[list(order)].tolist()}]
    (tmp_path / "Label.txt").write_text(f"a.png\t{json.dumps(boxes)}\n")
    (sample,) = read_labels(tmp_path / "Label.txt").samples
    assert np.array_equal(sample.load(), rectify_crop(canvas.image, polygon))
