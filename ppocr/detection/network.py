"""The detector's network: a small U-Net of dense convolutions, which are the fastest kind in int8."""

import numpy as np
import paddle
from paddle import nn
from pydantic import NonNegativeInt, PositiveInt

from ppocr.config.registry import BACKBONES, HEADS, NECKS
from ppocr.detection import maps
from ppocr.modeling.backbones.base import FeatureInfo, StagedBackbone
from ppocr.modeling.backbones.lite import Residual
from ppocr.modeling.layers import Conv, ConvBN
from ppocr.modeling.maps import FeatureMap, plain, upsample_nearest

_PRIOR = -2.5  # the logit of a cell's being text, before training


@BACKBONES.register()
class CellNet(StagedBackbone):
    """From cells of raw pixels, four maps: of `widths` channels, each half the size of the last.

    `depths` are the residual blocks of the last three.
    """

    def __init__(
        self,
        in_channels: int,
        widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (32, 48, 64, 96),
        depths: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt] = (1, 2, 2),
    ) -> None:
        super().__init__()
        self.add_stage([ConvBN(in_channels, widths[0], 1), ConvBN(widths[0], widths[0], 3)], widths[0])
        for width, depth in zip(widths[1:], depths, strict=True):
            first = ConvBN(self.out_channels, width, 3, (2, 2))
            self.add_stage([first, *(Residual(width) for _ in range(depth))], width, (2, 2))


class _Merge(nn.Layer):
    def __init__(self, channels: int, outputs: int) -> None:
        super().__init__()
        self.lateral = ConvBN(channels, channels, 1)
        self.mix = ConvBN(channels, outputs, 3)

    def forward(self, coarse: FeatureMap, fine: FeatureMap) -> FeatureMap:
        return self.mix(self.lateral(fine, upsample_nearest(coarse, 2)))


@NECKS.register()
class TopDown(nn.Layer):
    """Adds each map, enlarged, to the next finer one, and gives the finest."""

    multi_scale = True

    def __init__(self, feature_info: list[FeatureInfo]) -> None:
        super().__init__()
        widths = [info.channels for info in feature_info]
        self.top = ConvBN(widths[-1], widths[-2], 1)
        self.merges = nn.LayerList([_Merge(widths[k], widths[max(k - 1, 0)]) for k in reversed(range(len(widths) - 1))])
        self.out_channels = widths[0]

    def forward(self, levels: list[FeatureMap]) -> FeatureMap:
        x = self.top(levels[-1])
        for k, merge in enumerate(self.merges):
            x = merge(x, levels[-2 - k])
        return x


@HEADS.register()
class LineHead(nn.Layer):
    """Gives N x H x W x the channels that `maps` lists. Without `rules`, it has no maps of ruling lines."""

    def __init__(self, in_channels: int, rules: bool = False) -> None:
        super().__init__()
        bias = np.full(maps.CHANNELS if rules else maps.RULES.start, _PRIOR, np.float32)
        bias[maps.SIZE : maps.RULES.start] = 0
        self.output = Conv(in_channels, len(bias), 1)
        self.output.conv.bias.set_value(bias)

    def forward(self, x: FeatureMap) -> paddle.Tensor:
        return plain(self.output(x)).transpose([0, 2, 3, 1])
