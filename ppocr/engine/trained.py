"""Loading the trained model that a config and its overrides refer to, for evaluation, inference and export."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ppocr.config.loading import load_config
from ppocr.config.settings import Config
from ppocr.engine import run_directory
from ppocr.engine.checkpoint import CHECKPOINT_SUFFIX, load_checkpoint
from ppocr.engine.model import Model
from ppocr.engine.ranks import select_device
from ppocr.engine.task import find_task
from ppocr.errors import InputError
from ppocr.modeling.network import resolve_architecture

log = logging.getLogger(__name__)


def _list_overridden_keys(overrides: Sequence[str]) -> set[str]:
    return {override.partition("=")[0] for override in overrides}


def resolve_weights_path(config_path: Path, config: Config, overrides: Sequence[str]) -> Path:
    """Return the checkpoint to use with `config`, which was loaded from `config_path` with `overrides`.

    A checkpoint in `overrides` takes precedence. Next, a run's generated config refers to that run's checkpoints, not
    to the weights that it started from. Any other config refers to the weights that it names.
    """
    settings = config.Global
    configured = {"Global.checkpoints": settings.checkpoints, "Global.pretrained_model": settings.pretrained_model}
    paths = {key: path for key, path in configured.items() if path}
    candidates = [path for key, path in paths.items() if key in _list_overridden_keys(overrides)]
    if config_path.name == run_directory.CONFIG:
        run_directories = config_path.parent, settings.save_model_dir
        for directory in run_directories:
            candidates += [path for path in paths.values() if path.parent.resolve() == directory.resolve()]
        best_paths = [directory / (run_directory.BEST + CHECKPOINT_SUFFIX) for directory in run_directories]
        candidates += filter(Path.exists, best_paths)
    candidates += paths.values()
    if not candidates:
        suggestion = settings.save_model_dir / run_directory.BEST
        raise InputError(f"{config_path} names no weights: add -o Global.pretrained_model={suggestion}")
    return candidates[0]


def load_trained_model(config_path: Path, overrides: Sequence[str], force_cpu: bool = False) -> tuple[Config, Model]:
    """Load the config at `config_path` with `overrides`, and the model of the checkpoint that it refers to.

    The checkpoint defines the model, and a config that contradicts it raises `InputError`. With `force_cpu`, the model
    is on the CPU whatever `Global.use_gpu` is.
    """
    config = load_config(config_path, overrides)
    if select_device(config.Global.use_gpu) and force_cpu:
        select_device(False)
    weights_path = resolve_weights_path(config_path, config, overrides)
    checkpoint = load_checkpoint(weights_path)
    model = Model.from_checkpoint(checkpoint, weights_path)
    if type(find_task(config)) is not type(model.task):
        raise InputError(f"{weights_path} is a {model.spec.task} model, and {config_path} is a config for another task")
    try:
        model.spec = model.task.reconcile_spec(config, model.spec, _list_overridden_keys(overrides))
    except ValueError as error:
        raise InputError(f"the {error} in {config_path} is not the one that {weights_path} was trained with") from error
    architecture = resolve_architecture(config.Architecture.dump_components())
    if architecture != resolve_architecture(model.spec.architecture):
        configured_spec = model.spec.replace_fields(architecture=architecture)
        configured_model = Model(configured_spec, model.task.build_network(configured_spec))
        configured_model.set_weights(checkpoint.weights, weights_path)  # raises if the shapes differ
        log.warning("the Architecture in %s differs from the checkpoint's, which is the one used", config_path)
    log.info("using %s", weights_path)
    return config, model
