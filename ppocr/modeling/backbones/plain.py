"""Two published stacks of plain 3x3 convolutions and max-pools: one for words, one for single characters."""

from typing import Annotated, NamedTuple

from pydantic import Field, PositiveInt

from ppocr.config.registry import BACKBONES
from ppocr.modeling.backbones.base import StagedBackbone
from ppocr.modeling.layers import ConvBN, ConvReLU, MaxPool, Pair


class _Stage(NamedTuple):
    """Two convolutions, the second with a norm, and a pool."""

    channels: int
    window: Pair
    stride: Pair
    first_padding: int = 1


_PAIRS = (
    _Stage(64, (2, 2), (2, 2), first_padding=0),
    _Stage(128, (2, 2), (2, 1)),
    _Stage(256, (2, 2), (2, 1)),
    _Stage(512, (3, 1), (3, 1)),
)


@BACKBONES.register()
class PairedConvNet(StagedBackbone):
    """Weinman et al. (2019): N x C x 32 x W to N x 512 x 1 x (floor((W - 2) / 2) - 2). `scale` multiplies widths."""

    def __init__(self, in_channels: int, scale: Annotated[float, Field(ge=1 / 64)] = 1.0) -> None:
        super().__init__()
        for stage in _PAIRS:
            width = round(stage.channels * scale)
            pair = ConvReLU(in_channels, width, 3, stage.first_padding), ConvBN(width, width, 3, bias=True)
            self.add_stage([*pair, MaxPool(stage.window, stage.stride)], width, stage.stride)
            in_channels = width


@BACKBONES.register()
class CharConvNet(StagedBackbone):
    """Yu and Peng (2017): N x C x `side` x `side` to N x `dense` x 1 x 1.

    The dense layer is a convolution as large as its input, which is equivalent and can use the CPU kernels.
    """

    def __init__(
        self,
        in_channels: int,
        convolutions: Annotated[int, Field(ge=3, le=7)] = 6,
        side: Annotated[int, Field(ge=4)] = 28,
        dense: PositiveInt = 500,
    ) -> None:
        super().__init__()
        for width, count in (20, 2), (50, convolutions - 2):
            for _ in range(count):
                self.add_stage([ConvReLU(in_channels, width, 3, padding=1)], width)
                in_channels = width
            self.add_stage([MaxPool((2, 2), (2, 2))], width, (2, 2))
        self.add_stage([ConvReLU(in_channels, dense, side // 4)], dense)
