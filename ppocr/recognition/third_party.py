"""Builds the spec of an exported PP-OCR recognizer from its `inference.yml`, or from its graph and its dictionary."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ppocr.errors import InputError
from ppocr.imaging.preprocess import ColorMode, PaddedResize
from ppocr.recognition.spec import LineSpec
from ppocr.runtime.backends import OnnxBackend, PaddleBackend
from ppocr.textfile import read_text

SETTINGS = "inference.yml"
DICTIONARY_KEY = "character"  # of an ONNX graph's metadata, where RapidOCR keeps the dictionary
DEFAULT_SHAPE = (3, 48, 320)
_FIRST_PLACEHOLDER = 0x100000  # Unicode's last private-use plane


class ThirdPartySpec(LineSpec, frozen=True, kw_only=True):
    """The decoders need one character per class. In `characters`, a longer entry, such as a flag, has a placeholder."""

    entries: list[str]  # as the dictionary lists them, without the space that PaddleOCR may append
    spellings: dict[int, str]  # the entry for each placeholder


def read_entries(path: Path) -> list[str]:
    """Read a dictionary as PaddleOCR does: each line is a class, whatever it holds."""
    return _split_entries(read_text(path))


def _split_entries(text: str) -> list[str]:
    return [line for line in text.replace("\r\n", "\n").split("\n") if line]


def _read_settings(path: Path) -> tuple[list[str], PaddedResize]:
    try:
        settings = yaml.load(read_text(path), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        if (decoder := settings["PostProcess"]["name"]) != "CTCLabelDecode":
            raise InputError(f"{path}: only CTC recognizers can be read, and this one uses {decoder}")
        steps: dict[str, Any] = {k: v for step in settings["PreProcess"]["transform_ops"] for k, v in step.items()}
        _, height, width = steps["RecResizeImg"]["image_shape"]
        colour: ColorMode = "RGB" if steps.get("DecodeImage", {}).get("img_mode") == "RGB" else "BGR"
        return list(map(str, settings["PostProcess"]["character_dict"])), PaddedResize(
            colour=colour, height=height, width=width
        )
    except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: not the settings of a PP-OCR recognizer ({error!r})") from error


def _find_dictionary(model: Path, metadata: dict[str, str], dictionary: Path | None) -> tuple[Path, list[str]]:
    """Return the source and entries of the graph's metadata, `dictionary`, or the only .txt file beside it."""
    if DICTIONARY_KEY in metadata:
        return model, _split_entries(metadata[DICTIONARY_KEY])
    candidates = [dictionary] if dictionary else sorted((model if model.is_dir() else model.parent).glob("*.txt"))
    if len(candidates) != 1:
        raise InputError(f"{model}: has no model.json, no {SETTINGS}, and {len(candidates)} dictionaries (.txt), not 1")
    return candidates[0], read_entries(candidates[0])


def build_third_party_spec(
    model: Path, backend: OnnxBackend | PaddleBackend, dictionary: Path | None, image_shape: tuple[int, ...] | None
) -> ThirdPartySpec:
    """`model` may be an ONNX file. `dictionary` and `image_shape` apply only where the model does not state them."""
    source = model / SETTINGS if model.is_dir() else model.with_name(SETTINGS)
    if source.exists():
        entries, preprocess = _read_settings(source)
    else:
        source, entries = _find_dictionary(model, backend.metadata, dictionary)
        _, height, width = image_shape if image_shape and len(image_shape) == 3 else DEFAULT_SHAPE
        graph_height = backend.input_shape[2] if len(backend.input_shape) == 4 else None
        try:
            preprocess = PaddedResize(
                height=graph_height if isinstance(graph_height, int) and graph_height > 0 else height, width=width
            )
        except ValueError as error:
            raise InputError(f"the image shape {image_shape}: {error}") from error
    try:
        _, steps, class_count = backend(np.zeros((1, 3, preprocess.height, preprocess.width), np.float32)).shape
    except Exception as error:  # whatever the backend raises for a graph of another task
        raise InputError(f"{model}: its graph is not a line recognizer ({error})") from error
    if class_count - len(entries) not in (1, 2):
        raise InputError(f"{source}: has {len(entries)} characters, but the graph has {class_count} classes")
    appended_space = " " if class_count == len(entries) + 2 else ""  # the other extra class is the CTC blank
    long_entries = [entry for entry in entries if len(entry) != 1]
    placeholders = {entry: chr(_FIRST_PLACEHOLDER + index) for index, entry in enumerate(long_entries)}
    return ThirdPartySpec(
        architecture={},
        preprocess=preprocess,
        pixels_per_step=max(round(preprocess.width / steps), 1),
        characters="".join(placeholders.get(entry, entry) for entry in entries) + appended_space,
        entries=entries,
        spellings={ord(placeholder): entry for entry, placeholder in placeholders.items()},
    )
