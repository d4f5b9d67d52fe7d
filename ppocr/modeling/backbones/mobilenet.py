"""MobileNetV3 for text lines, whose strides after the stem are vertical only, and its U-shaped variant."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import paddle
from paddle import nn
from paddle.nn import functional
from pydantic import PositiveFloat, PositiveInt

from ppocr.config.registry import BACKBONES
from ppocr.modeling.backbones.base import Backbone, FeatureInfo, StagedBackbone
from ppocr.modeling.kernels import convolution, excitation
from ppocr.modeling.layers import Activation, ConvBN, Linear, MapLayer, MaxPool, Sequential, compute_channel_means
from ppocr.modeling.maps import ChannelsLast, FeatureMap, concat_channels, packed

Strides = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]


class Block(NamedTuple):
    """An inverted residual at scale 1. `stage` is the index of its vertical stride among the backbone's four."""

    kernel: int
    expanded: int
    out_channels: int
    excite: bool
    act: Activation
    stage: int | None = None


_LARGE = (
    Block(3, 16, 16, False, "relu", stage=0),
    Block(3, 64, 24, False, "relu", stage=1),
    Block(3, 72, 24, False, "relu"),
    Block(5, 72, 40, True, "relu", stage=2),
    Block(5, 120, 40, True, "relu"),
    Block(5, 120, 40, True, "relu"),
    Block(3, 240, 80, False, "hardswish"),
    Block(3, 200, 80, False, "hardswish"),
    Block(3, 184, 80, False, "hardswish"),
    Block(3, 184, 80, False, "hardswish"),
    Block(3, 480, 112, True, "hardswish"),
    Block(3, 672, 112, True, "hardswish"),
    Block(5, 672, 160, True, "hardswish", stage=3),
    Block(5, 960, 160, True, "hardswish"),
    Block(5, 960, 160, True, "hardswish"),
)
_SMALL = (
    Block(3, 16, 16, True, "relu", stage=0),
    Block(3, 72, 24, False, "relu", stage=1),
    Block(3, 88, 24, False, "relu"),
    Block(5, 96, 40, True, "hardswish", stage=2),
    Block(5, 240, 40, True, "hardswish"),
    Block(5, 240, 40, True, "hardswish"),
    Block(5, 120, 48, True, "hardswish"),
    Block(5, 144, 48, True, "hardswish"),
    Block(5, 288, 96, True, "hardswish", stage=3),
    Block(5, 576, 96, True, "hardswish"),
    Block(5, 576, 96, True, "hardswish"),
)


def _scale_channels(channels: int, scale: float) -> int:
    """Round `channels * scale` to the nearest multiple of 8, but never down by more than 10%."""
    rounded = max(8, int(channels * scale + 4) // 8 * 8)
    return rounded + 8 if rounded < 0.9 * channels * scale else rounded


class _SqueezeExcite(MapLayer):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.squeeze = Linear(channels, channels // 4)
        self.excite = Linear(channels // 4, channels)

    def compute_gate(self, mean: paddle.Tensor) -> paddle.Tensor:
        hidden = functional.relu(self.squeeze(mean))
        return functional.hardsigmoid(self.excite(hidden), slope=0.2, offset=0.5)

    def forward(self, x: FeatureMap) -> FeatureMap:
        if isinstance(x, ChannelsLast):
            return ChannelsLast(excitation.apply_excitation(x.tensor, self.compute_gate))
        return x * self.compute_gate(compute_channel_means(x)).unsqueeze([2, 3])


class _InvertedResidual(MapLayer):
    def __init__(self, in_channels: int, block: Block, stride: int = 1) -> None:
        super().__init__()
        self.expand = ConvBN(in_channels, block.expanded, 1, act=block.act)
        self.depthwise = ConvBN(block.expanded, block.expanded, block.kernel, (stride, 1), block.expanded, block.act)
        self.excite = _SqueezeExcite(block.expanded) if block.excite else nn.Identity()
        self.project = ConvBN(block.expanded, block.out_channels, 1, act=None)
        self.out_channels = block.out_channels
        self.stride = stride, 1
        self.has_shortcut = stride == 1 and in_channels == block.out_channels
        # Initialized near the identity: dozens of random layers would destroy the input's structure.
        taps = paddle.randn(self.depthwise.conv.weight.shape) * (0.5 / block.kernel)
        taps[:, :, block.kernel // 2, block.kernel // 2] += 0.5
        self.depthwise.conv.weight.set_value(taps)
        if self.has_shortcut:
            self.project.norm.weight.set_value(paddle.full([block.out_channels], 0.1))

    def forward(self, x: FeatureMap) -> FeatureMap:
        hidden = self.excite(self.depthwise(self.expand(x)))
        return self.project(hidden, x if self.has_shortcut else None)


def _build_stem(in_channels: int, out_channels: int) -> ConvBN:
    """Return a convolution initialized as evenly rotated edge filters. Random ones respond mostly to the background."""
    stem = ConvBN(in_channels, out_channels, 3, (2, 2), act="hardswish")
    y, x = np.mgrid[-1:2, -1:2]
    angles = np.linspace(0, 2 * np.pi, out_channels, endpoint=False).reshape(-1, 1, 1, 1)
    filters = np.cos(angles) * x + np.sin(angles) * y
    stem.conv.weight.set_value(filters.repeat(in_channels, 1).astype(np.float32))
    return stem


def _build_trunk(
    in_channels: int, table: Sequence[Block], scale: float, strides: Strides
) -> tuple[list[nn.Layer], int]:
    """Return the stem and the blocks of `table`, and their output channel count."""
    width = _scale_channels(16, scale)
    layers: list[nn.Layer] = [_build_stem(in_channels, width)]
    for block in table:
        block = block._replace(
            expanded=_scale_channels(block.expanded, scale), out_channels=_scale_channels(block.out_channels, scale)
        )
        layers.append(_InvertedResidual(width, block, 1 if block.stage is None else strides[block.stage]))
        width = block.out_channels
    return layers, width


@BACKBONES.register()
class MobileNetV3(StagedBackbone):
    """N x C x 32 x W to N x `out_channels` x 1 x W/4."""

    def __init__(
        self,
        in_channels: int,
        model_name: Literal["large", "small"] = "small",
        scale: PositiveFloat = 0.5,
        large_stride: Strides = (1, 2, 2, 2),
        small_stride: Strides = (1, 2, 2, 2),
    ) -> None:
        super().__init__()
        table, strides = (_LARGE, large_stride) if model_name == "large" else (_SMALL, small_stride)
        layers, width = _build_trunk(in_channels, table, scale, strides)
        for layer in layers:
            self.add_stage([layer], layer.out_channels, layer.stride)
        last_channels = _scale_channels(table[-1].expanded, scale)
        last_layers = ConvBN(width, last_channels, 1, act="hardswish"), MaxPool((2, 2), (2, 2))
        self.add_stage(last_layers, last_channels, (2, 2))


class _DoubleHeight(nn.Conv2DTranspose, MapLayer):
    """A transposed convolution. Of its 2H + 1 rows, `same_padding` drops the last, and otherwise the first."""

    def __init__(self, in_channels: int, out_channels: int, same_padding: bool) -> None:
        super().__init__(in_channels, out_channels, 3)
        self.same_padding = same_padding

    def forward(self, x: FeatureMap) -> FeatureMap:
        if isinstance(x, ChannelsLast):
            return ChannelsLast(convolution.DoubleHeight.apply(x.tensor, self.weight, self.bias, self.same_padding))
        if self.same_padding:
            return functional.conv2d_transpose(x, self.weight, self.bias, (2, 1), (0, 1))[:, :, :-1]
        return functional.conv2d_transpose(x, self.weight, self.bias, (2, 1), 1, (1, 0))


class _U(nn.Layer):
    """Down to a quarter of the height and up again, with skip connections. Channel counts are for scale 0.5."""

    def __init__(self, same_padding: bool) -> None:
        super().__init__()
        self.down_half = Sequential(
            _InvertedResidual(16, Block(3, 64, 24, True, "relu")),
            _InvertedResidual(24, Block(3, 104, 40, True, "relu"), stride=2),
        )
        self.down_quarter = Sequential(
            _InvertedResidual(40, Block(3, 240, 56, True, "hardswish")),
            _InvertedResidual(56, Block(3, 336, 80, True, "hardswish"), stride=2),
        )
        self.up_half = Sequential(
            _InvertedResidual(80, Block(3, 240, 56, True, "hardswish")),
            _DoubleHeight(56, 40, same_padding),
        )
        self.up_full = Sequential(
            _InvertedResidual(80, Block(3, 104, 40, True, "hardswish")),
            _InvertedResidual(40, Block(3, 64, 24, True, "relu")),
            _DoubleHeight(24, 16, same_padding),
        )
        self.merge = _InvertedResidual(32, Block(3, 64, 16, True, "relu"))

    def forward(self, x: FeatureMap) -> tuple[FeatureMap, FeatureMap]:
        """Return the output, shaped like `x`, and the map at the bottom of the U."""
        half = self.down_half(x)
        bottom = self.down_quarter(half)
        full = self.up_full(concat_channels(self.up_half(bottom), half))
        return self.merge(concat_channels(full, x)), bottom


@BACKBONES.register()
class UMobileNetV3(Backbone):
    """N x C x H x W to N x `last_channels` x H/16 x W/2: MobileNetV3-large with a U after its second block."""

    def __init__(
        self,
        in_channels: int,
        model_name: Literal["large", "large-v2"] = "large-v2",
        scale: Literal[0.5] = 0.5,  # type: ignore[valid-type]
        large_stride: Strides = (1, 2, 2, 2),
        last_channels: PositiveInt = 640,
        use_u: bool = True,
        same_padding: bool = False,
    ) -> None:
        super().__init__()
        excite_by_index = {8: True, 9: True, 14: model_name == "large"}
        table = [block._replace(excite=excite_by_index.get(index, block.excite)) for index, block in enumerate(_LARGE)]
        layers, width = _build_trunk(in_channels, table, scale, large_stride)
        self.early = Sequential(*layers[:3])
        self.late = Sequential(*layers[3:])
        self.u = _U(same_padding) if use_u else None
        self.last = ConvBN(2 * width if use_u else width, last_channels, 1, act="hardswish")
        self.feature_info = [
            FeatureInfo(layers[2].out_channels, (2 * math.prod(large_stride[:2]), 2)),
            FeatureInfo(last_channels, (2 * math.prod(large_stride), 2)),
        ]

    def feature_maps(self, x: paddle.Tensor) -> list[FeatureMap]:
        early = self.early(packed(x))
        if self.u is None:
            return [early, self.last(self.late(early))]
        refined, bottom = self.u(early)
        return [refined, self.last(concat_channels(self.late(refined), bottom))]
