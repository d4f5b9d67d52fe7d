"""The base classes of backbones, which return their last feature map, or one map for each stride."""

from collections.abc import Iterable
from typing import NamedTuple

import paddle
from paddle import nn

from ppocr.modeling.layers import Pair, Sequential, run_layer
from ppocr.modeling.maps import FeatureMap, packed, plain


class FeatureInfo(NamedTuple):
    """A map's size is the image's divided by `stride` (vertical, horizontal), less what unpadded layers remove."""

    channels: int
    stride: Pair


class Backbone(nn.Layer):
    feature_info: list[FeatureInfo]  # one for each of `feature_maps`

    @property
    def out_channels(self) -> int:
        return self.feature_info[-1].channels

    def feature_maps(self, x: paddle.Tensor) -> list[FeatureMap]:
        """Return the feature maps of the N x C x H x W images `x`, from the finest to the coarsest."""
        raise NotImplementedError

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return plain(self.feature_maps(x)[-1])


class StagedBackbone(Backbone):
    """A sequence of layers, this project's or Paddle's. It returns the last map at each stride."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = Sequential()
        self.feature_info = []
        self._stage_ends: list[int] = []

    def add_stage(self, layers: Iterable[nn.Layer], channels: int, stride: Pair = (1, 1)) -> None:
        """Append `layers`, whose output has `channels` channels and whose combined stride is `stride`."""
        vertical, horizontal = self.feature_info[-1].stride if self.feature_info else (1, 1)
        if stride == (1, 1) and self._stage_ends:  # the new output replaces the previous one at this stride
            del self.feature_info[-1], self._stage_ends[-1]
        for layer in layers:
            self.layers.append(layer)
        self.feature_info.append(FeatureInfo(channels, (vertical * stride[0], horizontal * stride[1])))
        self._stage_ends.append(len(self.layers))

    def feature_maps(self, x: paddle.Tensor) -> list[FeatureMap]:
        maps = []
        x = packed(x)
        for count, layer in enumerate(self.layers, 1):
            x = run_layer(layer, x)
            if count in self._stage_ends:
                maps.append(x)
        return maps
