"""PaddleHub serving's JSON config file."""

import json
import logging
from pathlib import Path
from typing import Any

from pydantic import Field

from ppocr.config.validation import Settings, validate_settings
from ppocr.errors import InputError
from ppocr.textfile import read_text

log = logging.getLogger(__name__)

MODULES = "ocr_system", "ocr_det", "ocr_rec"


def describe_unavailable_module(module: str) -> str:
    return f"Module {module} is not available: this server has {', '.join(MODULES)}"


class _InitArgs(Settings):
    version: str = ""
    use_gpu: bool = False
    enable_mkldnn: bool = False  # accepted; the backend chooses its own kernels


class _PredictArgs(Settings):
    """These modules have none."""


class _Module(Settings):
    init_args: _InitArgs = _InitArgs()
    predict_args: _PredictArgs = _PredictArgs()


class _ConfigFile(Settings):
    modules_info: dict[str, Any]
    port: int | None = Field(None, ge=0, le=65535)
    use_multiprocess: bool = False
    workers: int | None = Field(None, ge=1)


def read_hub_config(path: Path) -> dict[str, Any]:
    """Return the values that the file gives for `port`, `workers` and `use_gpu`, named as `ppocr serve` names them."""
    try:
        config = validate_settings(_ConfigFile, json.loads(read_text(path)), str(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: not JSON ({error})") from error
    served_names = [name for name in config.modules_info if name in MODULES]
    messages = [f"{path}: {describe_unavailable_module(name)}" for name in config.modules_info if name not in MODULES]
    if not served_names:
        raise InputError(messages[0] if messages else f"{path}: modules_info names no module")
    for message in messages:
        log.warning(message)
    modules = [validate_settings(_Module, config.modules_info[name], f"{path}: {name}") for name in served_names]
    workers = config.workers if config.use_multiprocess else None
    values = {"port": config.port, "workers": workers, "use_gpu": any(each.init_args.use_gpu for each in modules)}
    return {name: value for name, value in values.items() if value is not None}
