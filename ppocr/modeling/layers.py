"""Basic layers. Each runs a CPU kernel while the kernels are enabled, and Paddle's operations otherwise."""

from typing import Literal

import paddle
from paddle import nn
from paddle.nn import functional

from ppocr.modeling.kernels import attention, convolution, mode, pooling
from ppocr.modeling.maps import ChannelsLast, FeatureMap, get_channels_last_tensor, packed, plain

Activation = Literal["relu", "hardswish"] | None
Pair = tuple[int, int]
_EPSILON = 1e-5  # of a layer norm: Paddle's default


def build_dropout(probability: float) -> nn.Layer:
    return nn.Dropout(probability) if probability else nn.Identity()


def compute_channel_means(x: paddle.Tensor) -> paddle.Tensor:
    """Average N x C x H x W to N x C, by pooling: both inference engines run `mean` slowly."""
    return functional.adaptive_avg_pool2d(x, 1).flatten(1)


class MapLayer(nn.Layer):
    """A layer that takes a `FeatureMap` in either layout, and returns one in the same layout."""


def run_layer(layer: nn.Layer, x: FeatureMap) -> FeatureMap:
    """Return `layer(x)`. A layer that is not a `MapLayer` is given N x C x H x W, at the cost of two copies."""
    if isinstance(x, ChannelsLast) and not isinstance(layer, MapLayer | nn.Identity):
        return packed(layer(plain(x)))
    return layer(x)


class Sequential(nn.Sequential, MapLayer):
    def forward(self, x: FeatureMap) -> FeatureMap:
        for layer in self:
            x = run_layer(layer, x)
        return x


class ConvBN(MapLayer):
    """Convolution, batch norm, an optional shortcut, then the activation."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel: int | Pair,
        stride: Pair = (1, 1),
        groups: int = 1,
        act: Activation = "relu",
        bias: bool = False,
    ) -> None:
        super().__init__()
        height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
        self.stride = stride
        self.padding = (height - 1) // 2, (width - 1) // 2
        self.act = act
        self.conv = nn.Conv2D(
            in_channels, out_channels, kernel, stride, self.padding, groups=groups, bias_attr=None if bias else False
        )
        self.norm = nn.BatchNorm2D(out_channels)
        self.out_channels = out_channels

    def forward(self, x: FeatureMap, shortcut: FeatureMap | None = None) -> FeatureMap:
        if isinstance(x, ChannelsLast):
            conv, norm = self.conv, self.norm
            residual = None if shortcut is None else get_channels_last_tensor(shortcut)
            return ChannelsLast(
                convolution.ConvNorm.apply(x.tensor, conv.weight, norm.weight, norm.bias, residual, conv.bias, self)
            )
        y = self.norm(self.conv(x))
        if shortcut is not None:
            y = y + plain(shortcut)
        return getattr(functional, self.act)(y) if self.act else y


class Conv(MapLayer):
    """Convolution and bias, with no norm."""

    relu = False

    def __init__(self, in_channels: int, out_channels: int, kernel: int, padding: int = 0) -> None:
        super().__init__()
        self.stride = 1, 1
        self.padding = padding, padding
        self.conv = nn.Conv2D(in_channels, out_channels, kernel, padding=padding)

    def forward(self, x: FeatureMap) -> FeatureMap:
        if isinstance(x, ChannelsLast):
            return ChannelsLast(convolution.ConvBias.apply(x.tensor, self.conv.weight, self.conv.bias, self))
        return functional.relu(self.conv(x)) if self.relu else self.conv(x)


class ConvReLU(Conv):
    relu = True


class MaxPool(MapLayer):
    def __init__(self, window: Pair, stride: Pair) -> None:
        super().__init__()
        self.window, self.stride = window, stride

    def forward(self, x: FeatureMap) -> FeatureMap:
        if isinstance(x, ChannelsLast):
            return ChannelsLast(pooling.MaxPool.apply(x.tensor, self.window, self.stride))
        return functional.max_pool2d(x, self.window, self.stride)


class Linear(nn.Linear):
    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        if mode.enabled:
            return convolution.Linear.apply(x, self.weight, self.bias, mode.dtype)
        return functional.linear(x, self.weight, self.bias)


class LayerNorm(nn.LayerNorm):
    def __init__(self, width: int) -> None:
        super().__init__(width, _EPSILON)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        if mode.enabled:
            return attention.LayerNorm.apply(x, self.weight, self.bias, _EPSILON)
        return functional.layer_norm(x, self.weight.shape, self.weight, self.bias, _EPSILON)
