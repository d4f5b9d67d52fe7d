"""Draw a character classifier's preprocessing steps and each convolution's feature maps, for one image.

MODEL is a checkpoint, a model directory or an embedded model's name.
"""

from collections.abc import Iterable
from pathlib import Path

import click
import cv2
import numpy as np

from ppocr.character.binarization import BinarizationSteps, compute_binarization_steps
from ppocr.character.spec import CharacterSpec
from ppocr.cli.base import Command
from ppocr.engine.checkpoint import load_checkpoint
from ppocr.engine.model import Model
from ppocr.files import write_atomically
from ppocr.imaging.decode import load_image
from ppocr.modeling.layers import ConvBN, ConvReLU

_TILE_SIDE, _GAP = 56, 3  # pixels
_MAX_MAPS = 16


def _draw_row(title: str, images: Iterable[np.ndarray], side: int = _TILE_SIDE) -> np.ndarray:
    """Draw `images` under `title`. Those that are not uint8 are normalized from black to white."""
    row = np.full((side + 28, _MAX_MAPS * (_TILE_SIDE + _GAP) + _GAP, 3), 235, np.uint8)
    cv2.putText(row, title, (_GAP, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
    for k, image in enumerate(images):
        if image.dtype != np.uint8:
            image = cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        tile = cv2.resize(image, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
        row[25 : 25 + side, _GAP + k * (side + _GAP) :][:, :side] = np.atleast_3d(tile)
    return row


def _draw_histogram(steps: BinarizationSteps) -> np.ndarray:
    """Draw the foreground's gray levels, with the character's window in orange."""
    counts = np.bincount(steps.gray[steps.foreground] // 4, minlength=64)
    chart = np.full((64, 64, 3), 255, np.uint8)
    chart[:, steps.window[0] // 4 : steps.window[1] // 4 + 1] = 120, 190, 255
    chart[np.arange(64, 0, -1)[:, None] <= 60 * counts / counts.max()] = 0
    return chart


def draw_steps(model: Model, image: np.ndarray) -> np.ndarray:
    preprocess = model.spec.preprocess
    maps = []
    tensor = preprocess.to_input_tensor(preprocess.convert_color(image))
    panels = {"crop": image}
    if preprocess.policy == "binarised":
        steps = compute_binarization_steps(image)
        panels |= {"GrabCut": steps.foreground * np.uint8(255), "gray": steps.gray, "histogram": _draw_histogram(steps)}
        panels |= {"window": steps.binary, "erosion": steps.eroded}
    panels["input"] = tensor[0]
    for layer in model.network.sublayers():
        if isinstance(layer, ConvBN | ConvReLU):
            layer.register_forward_post_hook(lambda layer, inputs, output: maps.append(output.numpy()[0]))
    probabilities = model.run(tensor[None])[0, 0]
    best = ", ".join(f"{model.spec.charset.symbols[k]} {probabilities[k]:.0%}" for k in np.argsort(-probabilities)[:3])
    rows = [_draw_row(f"{', '.join(panels)}; read as {best}", panels.values(), 2 * _TILE_SIDE + _GAP)]
    spatial_maps = [planes for planes in maps if planes[0].size > 1]
    for number, planes in enumerate(spatial_maps, 1):
        channels, height, width = planes.shape
        title = f"convolution {number}: {min(channels, _MAX_MAPS)} of {channels} maps, {height} x {width}"
        rows.append(_draw_row(title, planes[:_MAX_MAPS]))
    return np.vstack(rows)


@click.command(cls=Command, help=__doc__)
@click.argument("image_path", metavar="IMAGE", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The PNG to write.")
@click.option("--model", "name", type=click.Path(path_type=Path), default="char", metavar="MODEL", show_default=True)
def command(image_path: Path, out: Path, name: Path) -> None:
    model = Model.from_checkpoint(load_checkpoint(name), name)
    CharacterSpec.require(model.spec, name)
    write_atomically(out, cv2.imencode(".png", draw_steps(model, load_image(image_path)))[1].tobytes())


if __name__ == "__main__":
    command()
