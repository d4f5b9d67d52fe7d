"""Bringing the spec of a stored model up to the present format. What is here describes old files, and never changes."""

from typing import Any

FORMAT_VERSION = 4

# Formats 1 and 2 left out the arguments that had these values.
_STRIDES = [1, 2, 2, 2]
_DEFAULTS: dict[str, dict[str, Any]] = {
    "LiteNet": {
        "stem": 16,
        "widths": [48, 128, 192],
        "depths": [1, 1, 1],
        "out_channels": 384,
        "strides": [[2, 2], [2, 2], [2, 1]],
    },
    "MobileNetV3": {"model_name": "small", "scale": 0.5, "large_stride": _STRIDES, "small_stride": _STRIDES},
    "UMobileNetV3": {
        "model_name": "large-v2",
        "scale": 0.5,
        "large_stride": _STRIDES,
        "last_channels": 640,
        "use_u": True,
        "same_padding": False,
    },
    "PairedConvNet": {"scale": 1.0},
    "CharConvNet": {"convolutions": 6, "side": 28, "dense": 500},
    "SequenceEncoder": {
        "encoder_type": "transformer",
        "img2seq": "origin",
        "hidden_size": 80,
        "num_layers": 2,
        "num_heads": 8,
        "dropout": 0.1,
        "position": "sinusoid",
        "out_channels": None,
        "frames_per_step": 1,
        "patch": None,
    },
    "CTCHead": {"fc_decay": None, "blank_bias": 0},
    "ClassHead": {"dropout": 0},
}


def _migrate_component(old: dict[str, Any]) -> dict[str, Any]:
    """A user's own components stay as they are."""
    stated = {key: value for key, value in old.items() if value is not None}
    return {"name": old["name"]} | _DEFAULTS.get(old["name"], {}) | stated


def _migrate_preprocess(old: dict[str, Any]) -> dict[str, Any]:
    """Formats 1 and 2 had one record for all resizes, in which the meaning of `width` depended on `policy`."""
    height, width = old["height"], old["width"]
    resizes = {
        "line": {"name": "LineResizeImg", "height": height, "stretch": old.get("stretch", 1.0), "extra_width": width},
        "padded": {"name": "RecResizeImg", "height": height, "width": width},
        "stepped": {"name": "SRNRecResizeImgEx", "height": height, "width": width},
        "bucketed": {"name": "BucketResizeImg", "height": height, "bucket_width": width},
    }
    character = {"name": "CharResizeImg", "side": height, "policy": old["policy"]}
    return resizes.get(old["policy"], character) | {"colour": old["colour"]}


def _migrate_to_format_3(values: dict[str, Any]) -> dict[str, Any]:
    values = {"task": "line", "word_prior": 0, **values}  # format 1 had no word prior
    unused = ("blank_index", "pixels_per_step", "steps_lost") if values["task"] == "character" else ("blank_index",)
    return {key: value for key, value in values.items() if key not in unused} | {
        "format_version": 3,
        "architecture": {section: _migrate_component(old) for section, old in values["architecture"].items()},
        "preprocess": _migrate_preprocess(values["preprocess"]),
    }


def _migrate_to_format_4(values: dict[str, Any]) -> dict[str, Any]:
    """In format 3, a gray line model's `reframe` also switched on what format 4 states in fields of its own."""
    values = values | {"format_version": 4}
    if values["task"] == "line" and values["preprocess"].get("reframe") and values["preprocess"]["colour"] == "GRAY":
        values |= {"blank_when_inverted": True, "test_time_augmentation": True}
    return values


def migrate_spec(values: dict[str, Any]) -> dict[str, Any]:
    if values["format_version"] < 3:
        values = _migrate_to_format_3(values)
    if values["format_version"] < 4:
        values = _migrate_to_format_4(values)
    return values
