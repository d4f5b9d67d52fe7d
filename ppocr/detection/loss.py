"""The detector's loss."""

import numpy as np
import paddle
from paddle.nn import functional

from ppocr.config.registry import LOSSES
from ppocr.detection import maps, targets
from ppocr.detection.datasets import CropBatch

_RULE_LOSS_WEIGHT = 0.3
_TYPICAL_TEXT_FRACTION = 0.1  # the fraction of cells that hold text, by which the sums are divided


def compute_line_loss(output: paddle.Tensor, target: np.ndarray, weight: np.ndarray) -> paddle.Tensor:
    """Cross-entropy for kernels, text and rules, Dice for kernels, and smooth L1 for the lines' size and direction.

    `output` and `target` are N x H x W x channels, and `weight` is what `draw_targets` gives.
    """
    split = maps.TEXT + 1
    logits, shape = output[..., :split], output[..., split : maps.RULES.start]
    parts = np.split(target, [split, maps.RULES.start], axis=3)
    expected, expected_shape, expected_rules = (paddle.to_tensor(np.ascontiguousarray(part)) for part in parts)

    def expand_weights(channels: list[int], factors: list[float]) -> paddle.Tensor:
        matrix = np.eye(targets.WEIGHT_COUNT, dtype=np.float32)[:, channels] * np.array(factors, np.float32)
        return paddle.to_tensor((weight.reshape(-1, targets.WEIGHT_COUNT) @ matrix).reshape(*weight.shape[:3], -1))

    kinds = [targets.KERNEL_WEIGHT] * 4 + [targets.TEXT_WEIGHT]
    entropy = functional.binary_cross_entropy_with_logits(logits, expected, reduction="none")
    entropy = (entropy * expand_weights(kinds, [0.25] * 5)).sum()
    if output.shape[3] == maps.CHANNELS:
        rules = functional.binary_cross_entropy_with_logits(output[..., maps.RULES], expected_rules, reduction="none")
        entropy += (rules * expand_weights([targets.RULE_WEIGHT] * 2, [_RULE_LOSS_WEIGHT] * 2)).sum()

    kinds_of_shape = [targets.SHAPE_WEIGHT] * 3 + [targets.UP_WEIGHT] * 2
    errors = functional.smooth_l1_loss(shape / maps.GAIN, expected_shape, reduction="none", delta=0.15) / 0.15
    errors = (errors * expand_weights(kinds_of_shape, [0.5, 0.12, 0.12, 0.12, 0.12])).sum()

    # Dice is taken crop by crop, so that a lone sign counts as much as a page of print.
    counted, found = expand_weights(kinds, [1, 1, 1, 1, 0]).flatten(1), functional.sigmoid(logits).flatten(1)
    expected, smoothing = expected.flatten(1), 100
    missed = (counted * (found - expected).square()).sum(1)
    dice = missed / ((counted * (found.square() + expected.square())).sum(1) + smoothing)
    return (entropy + errors) / (_TYPICAL_TEXT_FRACTION * weight[..., 0].size) + 1.5 * dice.mean()


@LOSSES.register()
class LineLoss:
    def __call__(self, head: paddle.nn.Layer, features: object, batch: CropBatch) -> paddle.Tensor:
        return compute_line_loss(head(features), batch.targets, batch.weights)
