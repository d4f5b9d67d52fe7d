"""Specific errors for PaddleOCR's stock configs, where they need a network or a file that this project lacks."""

from typing import Any

from ppocr.config.registry import BACKBONES
from ppocr.config.settings import GlobalSettings
from ppocr.errors import InputError

_UNSUPPORTED_BACKBONES = ("ResNet", "PPLCNet", "PPHGNet", "MobileNetV1", "SVTR", "RepSVTR", "ViT", "DenseNet")
_DICTIONARY_DIRECTORY = "/ppocr/utils/"  # in PaddleOCR's repository


def check_network_family(values: dict[str, Any], origin: object) -> None:
    """Raise `InputError` if a config is for one of PaddleOCR's networks that is not implemented.

    Args:
        values: The config before validation, which would report only its unknown keys.
        origin: The config's path, for the message.
    """
    architecture = values.get("Architecture")
    if not isinstance(architecture, dict):
        return
    unsupported = []
    algorithm = architecture.get("algorithm")
    if algorithm not in (None, "CRNN"):
        unsupported.append(f"algorithm {algorithm}")
    backbone = architecture.get("Backbone")
    backbone_name = str(backbone.get("name")) if isinstance(backbone, dict) else ""
    # A plugin may have registered it.
    if backbone_name.startswith(_UNSUPPORTED_BACKBONES) and backbone_name not in BACKBONES.list_names():
        unsupported.append(f"backbone {backbone_name}")
    if unsupported:
        raise InputError(
            f"{origin}: this family of PaddleOCR's networks ({', '.join(unsupported)}) is not implemented. Supported: "
            "CRNN with MobileNetV3 or UMobileNetV3, and the networks in configs/. To train on the same label "
            "files with no config, run `ppocr finetune LABELS --out DIR`; to read with an exported PP-OCR model, "
            "pass it as --model"
        )


def check_dictionary_path(settings: GlobalSettings) -> None:
    """Raise `InputError` if `Global.character_dict_path` names a missing dictionary of PaddleOCR's repository."""
    path = settings.character_dict_path
    if path is None or settings.character_type != "ch":  # the other types read no file
        return
    if _DICTIONARY_DIRECTORY in f"/{path.as_posix()}" and not path.exists():
        raise InputError(
            f"{path}: no such file. This dictionary is part of PaddleOCR's repository, and is not included here. "
            "Pass -o Global.character_dict_path=FILE, where FILE is your copy of it, configs/dicts/general.txt "
            "(Chinese and English), or the output of `ppocr data dict LABELS --out FILE`"
        )
