"""The default backbone. Dense convolutions use a CPU's vector units fully, in training and in int8."""

from pydantic import NonNegativeInt, PositiveInt

from ppocr.config.registry import BACKBONES
from ppocr.modeling.backbones.base import StagedBackbone
from ppocr.modeling.layers import ConvBN, MapLayer
from ppocr.modeling.maps import FeatureMap

_Stride = tuple[PositiveInt, PositiveInt]


class Residual(MapLayer):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = ConvBN(channels, channels, 3)
        self.second = ConvBN(channels, channels, 3)

    def forward(self, x: FeatureMap) -> FeatureMap:
        return self.second(self.first(x), x)


@BACKBONES.register()
class LiteNet(StagedBackbone):
    """N x C x 32 x W to N x `out_channels` x 1 x W/8: a stem, three strided stages, and a merge of two rows."""

    def __init__(
        self,
        in_channels: int,
        stem: PositiveInt = 16,
        widths: tuple[PositiveInt, PositiveInt, PositiveInt] = (48, 128, 192),
        depths: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt] = (1, 1, 1),
        out_channels: PositiveInt = 384,
        strides: tuple[_Stride, _Stride, _Stride] = ((2, 2), (2, 2), (2, 1)),
    ) -> None:
        super().__init__()
        self.add_stage([ConvBN(in_channels, stem, 3, (2, 2))], stem, (2, 2))
        for width, depth, stride in zip(widths, depths, strides, strict=True):
            downsample = ConvBN(self.out_channels, width, 3, stride)
            blocks = [Residual(width) for _ in range(depth)]
            self.add_stage([downsample, *blocks], width, stride)
        self.add_stage([ConvBN(self.out_channels, out_channels, (2, 1))], out_channels)
