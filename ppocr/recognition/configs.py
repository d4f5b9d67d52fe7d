"""The dictionary and the preprocessing that a config states."""

from ppocr.config.settings import Config
from ppocr.errors import InputError
from ppocr.imaging.preprocess import Preprocess
from ppocr.recognition.transforms import read_transforms
from ppocr.text.charset import ALPHABETS, Charset


def get_config_charset(config: Config) -> Charset | None:
    """None if the config leaves the dictionary to its checkpoint."""
    settings = config.Global
    if settings.character_type != "ch":
        return Charset(ALPHABETS[settings.character_type]).with_characters(" " * settings.use_space_char)
    path = settings.character_dict_path
    return Charset.from_file(path, settings.use_space_char) if path else None


def get_config_preprocess(config: Config) -> Preprocess:
    preprocess = read_transforms(config.Train.dataset.get("transforms")).preprocess
    if preprocess is None:
        raise InputError(
            "Train.dataset.transforms needs a resize, such as LineResizeImg, RecResizeImg or CharResizeImg"
        )
    if config.Eval and read_transforms(config.Eval.dataset.get("transforms")).preprocess not in (None, preprocess):
        raise InputError(
            "Eval.dataset.transforms decodes or resizes otherwise than Train's: a model has one preprocessing"
        )
    if config.Architecture.in_channels not in (None, preprocess.channels):
        raise InputError(
            f"Architecture.in_channels is {config.Architecture.in_channels}, but the input is {preprocess.colour}"
        )
    return preprocess
