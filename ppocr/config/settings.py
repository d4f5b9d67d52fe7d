"""PaddleOCR's YAML schema, typed. Sections that name a component are checked by the registry when it is built."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ppocr.config.validation import Settings
from ppocr.text.language_model import MAX_LANGUAGE_MODEL_WEIGHT

Component = dict[str, Any]
Fraction = Annotated[float, Field(ge=0, le=1)]


class GlobalSettings(Settings):
    use_gpu: bool = False
    use_amp: bool = True
    seed: NonNegativeInt = 2
    epoch_num: NonNegativeInt = 1
    max_minutes: PositiveFloat | None = None
    ema_decay: Annotated[float, Field(ge=0, lt=1)] = 0
    freeze_norm_from: Fraction | None = None
    train_scope: re.Pattern[str] | None = None
    mix_up: Fraction = 0
    log_smooth_window: PositiveInt = 20
    print_batch_step: PositiveInt = 100
    cal_metric_during_train: bool = True
    use_visualdl: bool = True
    eval_batch_step: tuple[NonNegativeInt, PositiveInt] | PositiveInt = 2000
    save_model_dir: Path = Path("output/rec")
    save_epoch_step: PositiveInt | None = None
    pretrained_model: Path | None = None
    checkpoints: Path | None = None
    save_inference_dir: Path | None = None
    infer_img: Path | None = None
    save_res_path: Path | None = None
    character_dict_path: Path | None = None
    character_type: Literal["ch", "en", "EN_symbol"] = "ch"
    use_space_char: bool = True
    max_text_length: PositiveInt | None = None
    count_model: bool = False
    # Accepted for PaddleOCR's configs, and ignored.
    infer_mode: bool = False
    debug: bool = False
    distributed: bool = False
    load_static_weights: Literal[False] = False


class Regularizer(Settings):
    name: Literal["L2"] = "L2"
    factor: NonNegativeFloat = 0


class OptimizerSettings(Settings, extra="allow"):
    """Any other keys are passed to the optimizer that `name` selects."""

    name: str = "Adam"
    lr: Component = Field(default_factory=dict)
    regularizer: Regularizer | None = None
    clip_norm: PositiveFloat | None = None


class ArchitectureSettings(Settings):
    model_type: Literal["rec", "det"] = "rec"
    algorithm: Literal["CRNN"] = "CRNN"
    in_channels: Literal[1, 3] | None = None
    Transform: None = None
    Backbone: Component
    Neck: Component
    Head: Component

    def dump_components(self) -> dict[str, Component]:
        return self.model_dump(mode="json", include={"Backbone", "Neck", "Head"})


class PostProcessSettings(Settings):
    name: Literal["CTCLabelDecode"] = "CTCLabelDecode"
    word_prior: Annotated[float, Field(ge=0, le=MAX_LANGUAGE_MODEL_WEIGHT)] = 0
    # For a detector: see DetectionSpec.
    thresh: Annotated[float, Field(gt=0, lt=1)] = 0.3
    box_thresh: Annotated[float, Field(gt=0, lt=1)] = 0.5
    margin: Fraction = 0.11


class MetricSettings(Settings):
    name: Literal["RecMetric", "DetMetric"] = "RecMetric"
    main_indicator: Literal["acc", "strict_acc", "folded_acc", "norm_edit_dis", "hmean", "precision", "recall"] = "acc"


class LoaderSettings(Settings):
    shuffle: bool = True
    batch_size_per_card: PositiveInt = 64
    batches_per_step: PositiveInt = 1
    drop_last: bool = False
    num_workers: NonNegativeInt = 0
    use_shared_memory: bool = False  # accepted for PaddleOCR's configs, and ignored


class DataSettings(Settings):
    dataset: Component
    loader: LoaderSettings = LoaderSettings()


class Config(Settings):
    Global: GlobalSettings = GlobalSettings()
    Optimizer: OptimizerSettings = OptimizerSettings()
    Architecture: ArchitectureSettings
    Loss: Component = Field(default_factory=lambda: {"name": "CTCLoss"})
    PostProcess: PostProcessSettings = PostProcessSettings()
    Metric: MetricSettings = MetricSettings()
    Train: DataSettings
    Eval: DataSettings | None = None
