"""The recognizer's flags. A model describes itself, so a flag that describes it is only checked against it."""

import argparse
import re
from pathlib import Path
from typing import Any, NoReturn

from ppocr.compat.flags import parse_boolean
from ppocr.errors import InputError
from ppocr.imaging.preprocess import SteppedResize
from ppocr.recognition.spec import TextSpec
from ppocr.recognition.third_party import ThirdPartySpec, read_entries
from ppocr.text.charset import ALPHABETS, Charset


def add_recognition_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rec_model_dir", help="An exported recognizer, ours or PP-OCR's. The default is embedded.")
    parser.add_argument("--use_gpu", type=parse_boolean, default=False, metavar="BOOL", help="For the recognizer.")
    parser.add_argument("--backend", choices=["onnx", "paddle"])
    group = parser.add_argument_group("optional descriptions of the model, which must agree with it")
    group.add_argument("--rec_algorithm")
    group.add_argument("--rec_image_shape", type=_parse_shape, metavar="C,H,W")
    group.add_argument("--use_srn_resize", type=parse_boolean, metavar="BOOL")
    group.add_argument("--rec_char_dict_path", type=Path)
    group.add_argument("--rec_char_type", choices=["ch", *ALPHABETS])
    group.add_argument("--use_space_char", type=parse_boolean, metavar="BOOL")


def get_model_settings(flags: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments of `Recognizer` and `Reader` that the flags give."""
    return {
        "model": flags.rec_model_dir,
        "threads": flags.cpu_threads,
        "backend": flags.backend,
        "use_gpu": flags.use_gpu,
        "dictionary": flags.rec_char_dict_path,
        "image_shape": flags.rec_image_shape,
    }


def check_flags_against_model(flags: argparse.Namespace, spec: TextSpec) -> None:
    """Raise `InputError` for the first flag that contradicts `spec`."""
    if flags.rec_algorithm in ("SRN", "RARE"):
        _reject_flag("rec_algorithm", "which is decoded by CTC")
    shape, typed_shape = spec.preprocess.shape, flags.rec_image_shape
    if typed_shape is not None and (len(typed_shape) != 3 or typed_shape[: len(shape)] != shape):
        _reject_flag("rec_image_shape", f"whose input is {', '.join(map(str, shape))}")
    uses_srn_resize = isinstance(spec.preprocess, SteppedResize)
    if flags.use_srn_resize not in (None, uses_srn_resize):
        _reject_flag("use_srn_resize", f"which was trained {'with' if uses_srn_resize else 'without'} it")
    has_space = " " in spec.characters
    # A PP-OCR dictionary may list the space itself, and then the flag makes no difference.
    lists_space = isinstance(spec, ThirdPartySpec) and has_space and len(spec.entries) == len(spec.characters)
    if flags.use_space_char not in (None, has_space) and not lists_space:
        _reject_flag("use_space_char", f"which has {'a' if has_space else 'no'} space")
    if flags.rec_char_type in ALPHABETS:
        if spec.characters.rstrip(" ") != ALPHABETS[flags.rec_char_type]:
            _reject_flag("rec_char_type", "which has another alphabet")
    elif flags.rec_char_dict_path is not None:
        _check_dictionary(flags.rec_char_dict_path, spec)


def _check_dictionary(path: Path, spec: TextSpec) -> None:
    if isinstance(spec, ThirdPartySpec):
        entries = [entry for entry in read_entries(path) if entry != " "]
        if entries != [entry for entry in spec.entries if entry != " "]:
            _reject_flag("rec_char_dict_path", f"whose dictionary is another one, of {len(spec.entries)} entries")
        return
    charset = Charset.from_file(path, " " in spec.characters)
    if set(charset.characters) != set(spec.characters):
        _reject_flag("rec_char_dict_path", f"whose dictionary is another one, of {len(spec.characters)} characters")
    if charset != spec.charset:
        _reject_flag("rec_char_dict_path", "whose dictionary is in another order")


def _reject_flag(name: str, model_description: str) -> NoReturn:
    raise InputError(f"--{name} contradicts the model, {model_description}. Omit the flag: the model describes itself")


def _parse_shape(text: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", text))
