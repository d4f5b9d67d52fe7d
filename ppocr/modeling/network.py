"""A network of backbone, neck and head, assembled from the registry."""

from collections.abc import Mapping
from typing import Any

import paddle
from paddle import nn

from ppocr.config.registry import BACKBONES, HEADS, NECKS

_REGISTRIES = {"Backbone": BACKBONES, "Neck": NECKS, "Head": HEADS}
_SUPPLIED = ("in_channels", "feature_info", "classes", "characters")  # passed by the code, never by a config


def resolve_architecture(architecture: Mapping[str, Any]) -> dict[str, Any]:
    """Return the Backbone, Neck and Head of `architecture` with their defaults filled in, as a spec stores them."""
    return {name: registry.resolve(architecture[name], _SUPPLIED) for name, registry in _REGISTRIES.items()}


class Network(nn.Layer):
    """N x C x H x W images to the head's output. `head_arguments`, such as `classes`, are supplied by the task."""

    def __init__(self, architecture: Mapping[str, Any], in_channels: int, **head_arguments: object) -> None:
        super().__init__()
        self.backbone = BACKBONES.build(architecture["Backbone"], in_channels=in_channels)
        feature_info = getattr(self.backbone, "feature_info", None)
        self.neck = NECKS.build(architecture["Neck"], in_channels=self.backbone.out_channels, feature_info=feature_info)
        self.head = HEADS.build(architecture["Head"], in_channels=self.neck.out_channels, **head_arguments)
        self._multi_scale = getattr(self.neck, "multi_scale", False)

    def state_dict(self) -> dict[str, paddle.Tensor]:
        """Return each tensor once, under its first name. Paddle lists an LSTM's twice, which would double its size."""
        first_entries = {id(tensor): (name, tensor) for name, tensor in reversed(super().state_dict().items())}
        return dict(reversed(first_entries.values()))

    def extract_features(self, x: paddle.Tensor) -> Any:
        """Return the head's input for the N x C x H x W images `x`."""
        return self.neck(self.backbone.feature_maps(x) if self._multi_scale else self.backbone(x))

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.head(self.extract_features(x))
