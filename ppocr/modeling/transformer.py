"""A pre-norm Transformer encoder for sequences of any length."""

from typing import Literal

import numpy as np
import paddle
from paddle import nn
from paddle.nn import functional

from ppocr.modeling.kernels import attention, mode
from ppocr.modeling.layers import LayerNorm, Linear, build_dropout

Position = Literal["sinusoid", "distance"]


class _Block(nn.Layer):
    def __init__(self, width: int, head_count: int, scale: float, dropout: float) -> None:
        super().__init__()
        self.width = width
        self.head_count = head_count
        self.scale = scale
        self.attention_norm = LayerNorm(width)
        self.qkv = Linear(width, 3 * width, bias_attr=False)
        self.merge = Linear(width, width, bias_attr=False)
        self.feed_norm = LayerNorm(width)
        self.widen = Linear(width, 2 * width)
        self.narrow = Linear(2 * width, width)
        self.dropout = build_dropout(dropout)

    def _apply_attention(self, qkv: paddle.Tensor, bias: paddle.Tensor | None) -> paddle.Tensor:
        if mode.enabled and bias is not None and isinstance(self.dropout, nn.Identity):
            return attention.Attention.apply(qkv, self.head_count, self.scale, bias.numpy())
        by_head = qkv.reshape([0, 0, 3 * self.head_count, self.width // self.head_count]).transpose([0, 2, 1, 3])
        query, key, value = by_head.split(3, axis=1)
        scores = paddle.matmul(query, key, transpose_y=True) * self.scale
        weights = self.dropout(functional.softmax(scores if bias is None else scores + bias))
        return paddle.matmul(weights, value).transpose([0, 2, 1, 3]).reshape([0, 0, self.width])

    def forward(self, x: paddle.Tensor, bias: paddle.Tensor | None) -> paddle.Tensor:
        attended = self._apply_attention(self.qkv(self.attention_norm(x)), bias)
        x = x + self.dropout(self.merge(attended))
        hidden = self.dropout(functional.relu(self.widen(self.feed_norm(x))))
        return x + self.dropout(self.narrow(hidden))


class Transformer(nn.Layer):
    """N x T x `width` to N x T x `out_channels`.

    With `sinusoid`, positions are added to the input and scores are scaled by the model's width. With `distance`,
    attention scores instead get a linear distance penalty (ALiBi, Press et al. 2022), steeper on one side in each
    head. That generalizes to sequences longer than those in training.
    """

    def __init__(
        self, width: int, out_channels: int, layer_count: int, head_count: int, dropout: float, position: Position
    ) -> None:
        super().__init__()
        self.width = width
        self.position = position
        scale = (width if position == "sinusoid" else width // head_count) ** -0.5
        self.blocks = nn.LayerList([_Block(width, head_count, scale, dropout) for _ in range(layer_count)])
        self.dropout = build_dropout(dropout)
        self.norm = LayerNorm(width)
        self.out = Linear(width, out_channels)
        head_pair, side = np.divmod(np.arange(head_count).reshape(-1, 1, 1), 2)
        slope = 0.4 * 0.35**head_pair
        channel_pair, phase = np.divmod(np.arange(width), 2)
        constants = {
            "right_slope": -slope * (1 + 3 * side),
            "left_slope": slope * (4 - 3 * side),
            "frequency": 10_000 ** (-2 * channel_pair / width),
            "phase": phase * np.pi / 2,
        }
        for name, values in constants.items():
            self.register_buffer(name, paddle.to_tensor(values, "float32"), persistable=False)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        steps = paddle.arange(x.shape[1]).astype("float32").unsqueeze(1)
        bias = None
        if self.position == "sinusoid":
            x = self.dropout(x * self.width**0.5 + paddle.sin(steps * self.frequency + self.phase))
        else:
            offset = steps.reshape([1, -1]) - steps
            bias = offset * self.left_slope + functional.relu(offset) * (self.right_slope - self.left_slope)
        for block in self.blocks:
            x = block(x, bias)
        return self.out(self.norm(x))
