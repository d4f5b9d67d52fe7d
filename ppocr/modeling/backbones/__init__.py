"""Backbones map images, N x C x H x W, to feature maps, and state their `out_channels`.

Any such Paddle layer is accepted. A `base.Backbone` also returns a map for each stride, as a feature pyramid needs.
"""

from ppocr.modeling.backbones.lite import LiteNet
from ppocr.modeling.backbones.mobilenet import MobileNetV3, UMobileNetV3
from ppocr.modeling.backbones.plain import CharConvNet, PairedConvNet

__all__ = ["CharConvNet", "LiteNet", "MobileNetV3", "PairedConvNet", "UMobileNetV3"]
