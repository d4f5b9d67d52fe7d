"""Necks map a feature map to a sequence, N x T x C, and state their `out_channels`.

A neck whose class sets `multi_scale` is instead built with the backbone's `feature_info`, and is given all its maps.
"""

from typing import Annotated, Literal

import paddle
from paddle import nn
from paddle.nn import functional
from pydantic import Field, PositiveInt

from ppocr.config.registry import NECKS
from ppocr.errors import InputError
from ppocr.modeling.layers import ConvBN, Linear, compute_channel_means
from ppocr.modeling.maps import packed, plain
from ppocr.modeling.transformer import Position, Transformer


class _Downsample(nn.Layer):
    """Max-pool 2x2 until one row is left, then reduce the channels with a 1x1 convolution."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.narrow = ConvBN(in_channels, out_channels, 1, act="hardswish")

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        for _ in range((x.shape[2] - 1).bit_length()):
            x = functional.max_pool2d(x, 2, ceil_mode=x.shape[2] % 2 == 1)
        return plain(self.narrow(packed(x)))


class _BiLSTM(nn.Layer):
    def __init__(self, in_channels: int, hidden_size: int, layer_count: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(in_channels, hidden_size, layer_count, direction="bidirectional")

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.lstm(x)[0]


@NECKS.register()
class SequenceEncoder(nn.Layer):
    """N x C x H x W to N x T x `out_channels`. `img2seq` reduces H to 1, and `encoder_type` adds context to each step.

    With `frames_per_step`, each step outputs several frames, so that narrow letters fit without a wider input.
    """

    def __init__(
        self,
        in_channels: int,
        encoder_type: Literal["transformer", "rnn", "fc", "reshape"] = "transformer",
        img2seq: Literal["origin", "cnn+mixer"] = "origin",
        hidden_size: PositiveInt = 80,
        num_layers: PositiveInt = 2,
        num_heads: PositiveInt = 8,
        dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1,
        position: Position = "sinusoid",
        out_channels: PositiveInt | None = None,
        frames_per_step: PositiveInt = 1,
        patch: int | None = None,  # accepted for the contest's configs, and ignored: T depends on the input width
    ) -> None:
        super().__init__()
        self.downsample = _Downsample(in_channels, hidden_size) if img2seq == "cnn+mixer" else nn.Identity()
        width = hidden_size if img2seq == "cnn+mixer" else in_channels
        self.encoder = nn.Identity()
        self.out_channels = width
        self.frames_per_step = frames_per_step
        if frames_per_step > 1 and encoder_type != "transformer":
            raise InputError("neck SequenceEncoder: frames_per_step needs encoder_type transformer")
        if encoder_type == "transformer":
            if width % num_heads:
                raise InputError(f"neck SequenceEncoder: {width} channels do not divide into {num_heads} heads")
            self.out_channels = out_channels or 2 * hidden_size
            self.encoder = Transformer(
                width, frames_per_step * self.out_channels, num_layers, num_heads, dropout, position
            )
        elif encoder_type == "rnn":
            self.encoder = _BiLSTM(width, hidden_size, num_layers)
            self.out_channels = 2 * hidden_size
        elif encoder_type == "fc":
            self.encoder = Linear(width, hidden_size)
            self.out_channels = hidden_size

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        x = self.downsample(x)
        if x.shape[2] != 1:
            raise InputError(f"the backbone leaves {x.shape[2]} rows, not 1: lower the height or use img2seq cnn+mixer")
        steps = self.encoder(x.squeeze(2).transpose([0, 2, 1]))
        return steps.reshape([0, -1, self.out_channels]) if self.frames_per_step > 1 else steps


@NECKS.register()
class GlobalPool(nn.Layer):
    """N x C x H x W to N x 1 x C: the spatial mean, as a sequence of one step."""

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.out_channels = in_channels

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return compute_channel_means(x).unsqueeze(1)
