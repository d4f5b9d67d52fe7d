"""The model directory: its files, and the embedded ones by name."""

import os
from pathlib import Path

from ppocr.errors import InputError
from ppocr.runtime.spec import Spec

EMBEDDED = Path(__file__).parent.parent / "pretrained"
DEFAULT_MODEL = "lite"

SPEC = "model.json"
DICTIONARY = "dictionary.txt"
WEIGHTS = "weights.safetensors"
FLOAT_GRAPH = "model.onnx"
INT8_GRAPH = "model.int8.onnx"
PADDLE_GRAPH = "inference.json"
PADDLE_PARAMETERS = "inference.pdiparams"
FILES = (DICTIONARY, WEIGHTS, FLOAT_GRAPH, INT8_GRAPH, PADDLE_GRAPH, PADDLE_PARAMETERS, SPEC)


def list_embedded_models() -> list[str]:
    return sorted(path.parent.name for path in EMBEDDED.glob(f"*/{SPEC}"))


def find_model(model: str | os.PathLike[str] | None) -> Path:
    """Resolve an embedded model's name, or a path such as `./lite`. A PP-OCR model may be an ONNX file."""
    if model is None or model in list_embedded_models():
        return EMBEDDED / (model or DEFAULT_MODEL)
    if not (Path(model).is_dir() or (Path(model).suffix == ".onnx" and Path(model).is_file())):
        if model in {path.parent.name for path in EMBEDDED.glob(f"*/{WEIGHTS}")}:
            raise InputError(f"{model}: is shipped as weights; export it with -o Global.pretrained_model={model} first")
        raise InputError(f"{model}: not a model directory, nor an embedded model ({', '.join(list_embedded_models())})")
    return Path(model)


def read_spec[AnySpec: Spec](directory: Path, kind: type[AnySpec] = Spec) -> AnySpec:  # type: ignore[assignment]
    """`kind` is the spec of the task that the caller can use."""
    return kind.parse((directory / SPEC).read_bytes(), directory / SPEC)
