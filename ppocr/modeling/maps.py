"""Feature maps in two layouts: Paddle's N x C x H x W, and the channels-last layout of the CPU kernels.

A channels-last map has a distinct type, so that a layer that does not support the layout cannot misinterpret one.
"""

from dataclasses import dataclass

import paddle

from ppocr.modeling.kernels import layout, mode
from ppocr.modeling.kernels.onednn import FLOAT32


@dataclass(frozen=True, slots=True)
class ChannelsLast:
    tensor: paddle.Tensor  # N x H x W x C, float32 or bfloat16


type FeatureMap = paddle.Tensor | ChannelsLast  # a plain tensor is N x C x H x W


def packed(x: FeatureMap) -> FeatureMap:
    """Return `x` in the fastest layout: channels-last while the kernels are enabled, and otherwise unchanged."""
    if isinstance(x, ChannelsLast) or not mode.enabled:
        return x
    return ChannelsLast(layout.Relayout.apply(x, (0, 2, 3, 1), mode.dtype))


def plain(x: FeatureMap) -> paddle.Tensor:
    """Return `x` as an N x C x H x W tensor, for any of Paddle's operations."""
    if isinstance(x, ChannelsLast):
        return layout.Relayout.apply(x.tensor, (0, 3, 1, 2), FLOAT32)
    return x


def get_channels_last_tensor(x: FeatureMap) -> paddle.Tensor:
    """Return `x` as an N x H x W x C tensor, to combine it with a channels-last map."""
    x = packed(x)
    assert isinstance(x, ChannelsLast), "a channels-last map was used after the kernels were disabled"
    return x.tensor


def concat_channels(first: FeatureMap, second: FeatureMap) -> FeatureMap:
    """Concatenate two maps along the channel axis, in the layout of `first`."""
    if isinstance(first, ChannelsLast):
        return ChannelsLast(layout.Concat.apply(first.tensor, get_channels_last_tensor(second)))
    return paddle.concat([first, plain(second)], axis=1)


def upsample_nearest(x: FeatureMap, factor: int) -> FeatureMap:
    """Repeat each pixel of `x` `factor` times vertically and horizontally."""
    if isinstance(x, ChannelsLast):
        return ChannelsLast(layout.Upsample.apply(x.tensor, factor))
    # By concatenating pixels and rows, which ONNX Runtime runs several times faster than its Resize operator.
    repeated_pixels = paddle.concat([x.transpose([0, 2, 3, 1])] * factor, axis=3)
    repeated_rows = paddle.concat([repeated_pixels] * factor, axis=2)
    return repeated_rows.reshape([0, -1, 0, x.shape[1]]).transpose([0, 3, 1, 2])
