"""From a decoded image to the network's input."""

import math
from typing import Any, ClassVar, Literal

import cv2
import msgspec
import numpy as np

from ppocr.imaging.framing import LineRegion, trim_and_deskew
from ppocr.imaging.gray import convert_to_legible_gray
from ppocr.imaging.resize import resize_image

ColorMode = Literal["GRAY", "BGR", "RGB"]
WIDTH_UNIT = 8  # every line's width is a multiple of this
_MIN_DEVIATION = 2.0  # a deviation under this, in gray levels, is noise and is not amplified


def round_up(width: float, unit: int = WIDTH_UNIT) -> int:
    return math.ceil(width / unit) * unit


def require_within(name: str, value: float, minimum: float, maximum: float) -> None:
    if not minimum <= value <= maximum:
        raise ValueError(f"the {name} must be {minimum} to {maximum}, not {value}")


def compute_mean_and_deviation(image: np.ndarray) -> tuple[float, float]:
    """Over all channels together."""
    mean, deviation = cv2.meanStdDev(image.reshape(len(image), -1))
    return mean.item(), max(deviation.item(), _MIN_DEVIATION)


class Preprocess(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="name"):
    """A model's input preprocessing. Each subclass is tagged with the name that a config's `to_transforms` gives it."""

    colour: ColorMode = "BGR"

    @property
    def channels(self) -> int:
        return 1 if self.colour == "GRAY" else 3

    @property
    def shape(self) -> tuple[int, ...]:
        """The input's channels and height, and its nominal width if it has one."""
        raise NotImplementedError

    def convert_color(self, image: np.ndarray) -> np.ndarray:
        """A BGR image, made gray if the model is. RGB is swapped only in the tensor, so augmentations see BGR."""
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if self.colour == "GRAY" and image.ndim == 3 else image

    def reframe_line(self, line: np.ndarray) -> LineRegion:
        """The part of a horizontal line that is the network's input."""
        return LineRegion(line)

    def to_input_tensor(self, image: np.ndarray) -> np.ndarray:
        """C x H x W, float32, from an image that `convert_color` gave."""
        raise NotImplementedError

    def to_transforms(self) -> list[dict[str, Any]]:
        """The entries of a config's `to_transforms` that give this preprocessing."""
        settings = msgspec.to_builtins(self)
        name, colour = settings.pop("name"), settings.pop("colour")
        return [{"DecodeImage": {"img_mode": colour}}, {name: settings}]


class LineResize(Preprocess, frozen=True, kw_only=True):
    """A line is resized to `height` and then padded on the right. However long it is, it is never squeezed."""

    PADDING: ClassVar[float] = 0

    height: int = 32

    def __post_init__(self) -> None:
        require_within("height", self.height, 8, 512)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.channels, self.height

    @property
    def reframes(self) -> bool:
        return False

    def compute_widths(self, image_height: int, image_width: int) -> tuple[int, int]:
        """The width that an image is resized to, and the width once padded."""
        raise NotImplementedError

    def get_normalization(self, image: np.ndarray) -> tuple[float, float]:
        """What is subtracted from the resized image, and what it is then divided by."""
        return 127.5, 127.5

    def resize_to_tensor(self, image: np.ndarray, content_width: int, padded_width: int) -> np.ndarray:
        """C x `height` x `padded_width`, float32, with the line in its first `content_width` columns."""
        image = resize_image(image, self.height, content_width)
        mean, deviation = self.get_normalization(image)
        planes = image[None] if image.ndim == 2 else image.transpose(2, 0, 1)[:: -1 if self.colour == "RGB" else 1]
        tensor = np.full((self.channels, self.height, padded_width), self.PADDING, np.float32)
        line = np.subtract(planes, np.float32(mean), out=tensor[:, :, :content_width])
        line *= np.float32(1 / deviation)
        return tensor

    def to_input_tensor(self, image: np.ndarray) -> np.ndarray:
        return self.resize_to_tensor(image, *self.compute_widths(*image.shape[:2]))


class VariableWidthResize(LineResize, frozen=True, kw_only=True, tag="LineResizeImg"):
    """The line's width times `stretch`, plus `extra_width`; standardized by its mean and deviation.

    With `reframe`, a gray model's line is first trimmed and deskewed, and its gray axis is chosen for contrast.
    """

    stretch: float = 1.0
    extra_width: int = 16
    reframe: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within("stretch", self.stretch, 0.25, 4)
        require_within("extra_width", self.extra_width, 0, 8192)

    @property
    def reframes(self) -> bool:
        return self.reframe and self.colour == "GRAY"

    def convert_color(self, image: np.ndarray) -> np.ndarray:
        return convert_to_legible_gray(image) if self.reframes and image.ndim == 3 else super().convert_color(image)

    def reframe_line(self, line: np.ndarray) -> LineRegion:
        return trim_and_deskew(line) if self.reframes and line.ndim == 2 else LineRegion(line)

    def compute_widths(self, image_height: int, image_width: int) -> tuple[int, int]:
        width = round_up(self.height * (image_width / image_height) * self.stretch + self.extra_width)
        return width, width

    def get_normalization(self, image: np.ndarray) -> tuple[float, float]:
        return compute_mean_and_deviation(image)


class BucketedResize(LineResize, frozen=True, kw_only=True, tag="BucketResizeImg"):
    """The aspect is kept, and the line is padded to a multiple of `bucket_width`. Values span -0.5 to 0.5."""

    bucket_width: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within("bucket_width", self.bucket_width, WIDTH_UNIT, 8192)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.channels, self.height, self.bucket_width

    def compute_widths(self, image_height: int, image_width: int) -> tuple[int, int]:
        content_width = math.ceil(self.height * (image_width / image_height))
        return content_width, round_up(round_up(content_width, self.bucket_width))

    def get_normalization(self, image: np.ndarray) -> tuple[float, float]:
        return 127.5, 255


class PaddedResize(LineResize, frozen=True, kw_only=True, tag="RecResizeImg"):
    """The aspect is kept, and the line is padded to `width`. Values span -1 to 1."""

    width: int

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within("width", self.width, 0, 8192)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.channels, self.height, self.width

    def compute_widths(self, image_height: int, image_width: int) -> tuple[int, int]:
        content_width = math.ceil(self.height * (image_width / image_height))
        return content_width, round_up(max(content_width, self.width))

    def to_transforms(self) -> list[dict[str, Any]]:
        decode, (name,) = super().to_transforms()
        return [decode, {name: {"image_shape": list(self.shape)}}]


class SteppedResize(PaddedResize, frozen=True, kw_only=True, tag="SRNRecResizeImgEx"):
    """As `PaddedResize`, but the line is stretched to 1, 2, 3 or 4 heights, or to `width`, with black padding."""

    PADDING: ClassVar[float] = -1

    def compute_widths(self, image_height: int, image_width: int) -> tuple[int, int]:
        aspect = image_width / image_height
        content_width = (
            self.height * math.ceil(aspect) if aspect <= 4 else max(math.ceil(self.height * aspect), self.width)
        )
        return content_width, round_up(max(content_width, self.width))
