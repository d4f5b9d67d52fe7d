"""The config that `ppocr finetune` writes: one set of defaults for any amount and kind of data."""

import re
from collections.abc import Sequence
from pathlib import Path

from ppocr.config.settings import Config
from ppocr.recognition.spec import LineSpec
from ppocr.text.language_model import LanguageModel
from ppocr.text.language_model_search import LITERAL

TRAINING_LIST, VALIDATION_LIST, TEXTS, DICTIONARY = "train.txt", "val.txt", "texts.txt", "dictionary.txt"

_EPOCH_SIZE = 4096
_MAX_REPEATS = 400  # of each labelled line: more only overfits
_LABELLED_FRACTION = 0.6  # of the training lines
_MIN_NATURAL_LOG_ODDS = 4.5  # log odds that a random code seldom reaches
# The other lines are synthetic: a replay of the pretraining mix, and the user's texts in other fonts.
_REPLAY = {
    "chinese": 0.39,
    "characters": 0.11,
    "english": 0.2,
    "prose": 0.03,
    "european": 0.01,
    "letters": 0.02,
    "figures": 0.06,
    "technical": 0.06,
    "blank": 0.01,
    "upside_down": 0.04,
    "corpus": 0.1,
}


def _is_language_model_suitable(texts: Sequence[str]) -> bool:
    """False for labels of random letters, which it would bias towards words. It ignores numbers and most codes."""
    language_model, sample = LanguageModel(1), texts[:: len(texts) // 2000 + 1]
    affected = [runs for text in sample if (runs := re.findall(r"[^\W\d_]{2,}", LITERAL.sub(" ", text)))]
    natural_count = sum(language_model.compute_log_odds(" ".join(runs)) > _MIN_NATURAL_LOG_ODDS for runs in affected)
    return len(affected) < 0.1 * len(sample) or natural_count > 0.1 * len(affected)


def create_recognizer_config(
    model: str, spec: LineSpec, directory: Path, texts: Sequence[str], minutes: float, rank_count: int, use_gpu: bool
) -> Config:
    """`spec` describes the starting `model`. `directory`/data holds the lists of the user's `texts`."""
    data, line_count = directory / "data", len(texts)
    labelled = {
        "name": "SimpleDataSet",
        "label_file_list": [data / TRAINING_LIST],
        "label_format": "list",
        "oversample_below": 4 if line_count >= 200 else 0,
        "transforms": [{"PhotoAug": {"strength": 1.5}}],
    }
    replay = {"name": "SynthDataSet", "fonts": ["bundled"], "corpus": [data / TEXTS], "kinds": _REPLAY}
    return Config.model_validate(
        {
            "Global": {
                "use_gpu": use_gpu,
                "pretrained_model": model,
                "character_dict_path": data / DICTIONARY,
                "use_space_char": False,
                "save_model_dir": directory / "run",
                "save_inference_dir": directory / "run" / "inference",
                "epoch_num": max(round(_MAX_REPEATS * line_count / _LABELLED_FRACTION / _EPOCH_SIZE), 1),
                "max_minutes": round(minutes, 2),
                "ema_decay": 0.995,
                # A batch of one width may hold one kind of line, whose features batch statistics would remove.
                "freeze_norm_from": 0,
                "print_batch_step": 250,
                "eval_batch_step": 500,
                "use_visualdl": False,
            },
            "Optimizer": {
                "name": "Muon",
                "momentum": 0.9,
                "epsilon": 0.002,
                "clip_norm": 100,
                "lr": {"name": "Linear", "learning_rate": 0.0008, "warmup_share": 0.03, "hold": 0.2},
            },
            "Architecture": spec.architecture,
            "PostProcess": {"word_prior": spec.word_prior if _is_language_model_suitable(texts) else 0},
            "Metric": {"main_indicator": "strict_acc"},
            "Train": {
                "dataset": {
                    "name": "MixedDataSet",
                    "lines": _EPOCH_SIZE,
                    "ratio_list": [_LABELLED_FRACTION, 1 - _LABELLED_FRACTION],
                    "datasets": [labelled, replay],
                    "transforms": spec.preprocess.to_transforms(),
                },
                "loader": {
                    "batch_size_per_card": 32 if rank_count <= 4 else 16,
                    "batches_per_step": 2 if rank_count <= 2 else 1,
                    "num_workers": 8,
                },
            },
            "Eval": {
                "dataset": {
                    "name": "SimpleDataSet",
                    "label_file_list": [data / VALIDATION_LIST],
                    "label_format": "list",
                }
            },
        }
    )
