"""A config's `transforms` list, read into one preprocessing and a chain of augmentations."""

import dataclasses
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

import cv2
import msgspec
import numpy as np
from pydantic import Field, PositiveInt

from ppocr.config.registry import TRANSFORMS
from ppocr.config.settings import Fraction
from ppocr.errors import InputError
from ppocr.imaging.augment import PhotoAug, RecAug
from ppocr.imaging.preprocess import (
    BucketedResize,
    ColorMode,
    PaddedResize,
    Preprocess,
    SteppedResize,
    VariableWidthResize,
)

Shape = tuple[Literal[1, 3], PositiveInt, PositiveInt]
Augmentation = Callable[[np.ndarray, str, np.random.Generator], np.ndarray]


class Line(NamedTuple):
    """A horizontal line image, in the model's colors, and its label."""

    image: np.ndarray
    text: str


TRANSFORMS.register()(RecAug)
TRANSFORMS.register()(PhotoAug)
TRANSFORMS.register("LineResizeImg")(VariableWidthResize)
TRANSFORMS.register("BucketResizeImg")(BucketedResize)


@TRANSFORMS.register()
@dataclasses.dataclass(frozen=True)
class DecodeImage:
    img_mode: ColorMode = "BGR"
    channel_first: Literal[False] = False


@TRANSFORMS.register("CTCLabelEncode")
@TRANSFORMS.register("KeepKeys")
def _ignore_step(keep_keys: list[str] | None = None) -> None:
    """PaddleOCR spells out steps that always happen here."""


@TRANSFORMS.register("RecResizeImg")
def _build_padded_resize(image_shape: Shape) -> PaddedResize:
    channels, height, width = image_shape
    return PaddedResize(colour="GRAY" if channels == 1 else "BGR", height=height, width=width)


@TRANSFORMS.register("SRNRecResizeImgEx")
def _build_stepped_resize(image_shape: Shape) -> SteppedResize:
    return SteppedResize(**msgspec.structs.asdict(_build_padded_resize(image_shape)))


@TRANSFORMS.register()
@dataclasses.dataclass(frozen=True)
class RecConAug:
    """Appends up to `ext_data_num` other lines, while the result fits `image_shape` (H, W, C) and the text limit."""

    prob: Fraction = 0.5
    ext_data_num: Annotated[int, Field(ge=1, le=16)] = 1
    image_shape: tuple[PositiveInt, PositiveInt, PositiveInt] = (32, 320, 3)
    max_text_length: PositiveInt = 25

    def concatenate_lines(
        self, line: Line, load_other: Callable[[], Line], has_space: bool, rng: np.random.Generator
    ) -> Line:
        if rng.random() >= self.prob:
            return line
        for _ in range(self.ext_data_num):
            other, height = load_other(), len(line.image)
            width = max(round(other.image.shape[1] * height / len(other.image)), 1)
            # Two words side by side look spaced, so they are: in the image and in the label.
            space = " " * (has_space and (line.text[-1:] + other.text[:1]).isascii())
            text, gap = line.text + space + other.text, len(space) * height // 3
            aspect = (line.image.shape[1] + gap + width) / height
            if (
                not (line.text and other.text)
                or len(text) > self.max_text_length
                or aspect * self.image_shape[0] > self.image_shape[1]
            ):
                break
            background = np.median(line.image[[0, -1]], (0, 1)).astype(np.uint8)
            between = np.full((height, gap, *line.image.shape[2:]), background)
            line = Line(np.hstack([line.image, between, cv2.resize(other.image, (width, height))]), text)
        return line


class Transforms(NamedTuple):
    preprocess: Preprocess | None
    augmentations: list[Augmentation | RecConAug]


def read_transforms(items: Any) -> Transforms:
    if not isinstance(items, list | None):
        raise InputError("transforms must be a list")
    steps = []
    for item in items or []:
        entries = {item: None} if isinstance(item, str) else item
        if not (isinstance(entries, dict) and len(entries) == 1 and isinstance(*entries.values(), dict | None)):  # type: ignore[call-arg]
            raise InputError(f"each of transforms is one name with its settings indented under it, not {item}")
        ((name, settings),) = entries.items()
        steps.append(TRANSFORMS.build({**(settings or {}), "name": name}))
    resizes = [step for step in steps if isinstance(step, Preprocess)]
    if len(resizes) > 1:
        raise InputError("transforms holds more than one resize")
    preprocess = resizes[0] if resizes else None
    for step in steps:
        if isinstance(step, DecodeImage) and preprocess and preprocess.colour != "GRAY":
            preprocess = msgspec.structs.replace(preprocess, colour=step.img_mode)
    return Transforms(preprocess, [step for step in steps if not isinstance(step, Preprocess | DecodeImage | None)])
