"""tools/eval.py."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ppocr.cli.config_options import config_command
from ppocr.errors import InputError

if TYPE_CHECKING:
    from ppocr.engine.model import Model

_POLL_SECONDS = 1


def _follow_checkpoints(config_path: Path, save_model_dir: Path) -> Iterator[tuple[int, "Model"]]:
    """Yield the step and the model of each new latest checkpoint, until the run ends. Waits for the first."""
    from ppocr.engine import run_directory
    from ppocr.engine.checkpoint import CHECKPOINT_SUFFIX, load_checkpoint
    from ppocr.engine.model import Model

    directory = config_path.parent if config_path.name == run_directory.CONFIG else save_model_dir
    latest_path = directory / (run_directory.LATEST + CHECKPOINT_SUFFIX)
    last_modified = None
    last_step = None
    has_ended = False
    click.echo(f"following {latest_path}", err=True)
    while not has_ended:
        if latest_path.exists():
            # The lock is tested first, so that a checkpoint written just before the end is not missed.
            with contextlib.suppress(InputError), run_directory.open_run(directory):
                has_ended = True
            modified = latest_path.stat().st_mtime_ns
            if modified != last_modified:
                last_modified = modified
                checkpoint = load_checkpoint(latest_path)
                step = checkpoint.progress.get("step", 0)
                if step != last_step:
                    last_step = step
                    yield step, Model.from_checkpoint(checkpoint, latest_path)
        if not has_ended:
            time.sleep(_POLL_SECONDS)


@config_command
@click.option("--follow", is_flag=True, help="Print a line of scores for each new checkpoint, until the run ends.")
def command(path: Path, overrides: tuple[str, ...], follow: bool) -> None:
    """Score a checkpoint on its config's Eval set."""
    from ppocr.config.loading import load_config
    from ppocr.engine.ranks import select_device
    from ppocr.engine.task import find_task, load_eval_examples
    from ppocr.engine.trained import load_trained_model
    from ppocr.recognition.scoring import require_readable

    config = load_config(path, overrides)
    if not config.Eval:
        raise InputError(f"{path} has no Eval section")
    task = find_task(config)
    examples = load_eval_examples(task, config.Eval.dataset)

    def print_scores(model: "Model", separator: str, *leading_fields: str) -> list[str]:
        """Print the scores. Returns a message for each example that could not be read."""
        started = time.perf_counter()
        with model.open_predictor() as predictor:
            metric = task.evaluate(predictor, examples)
        scores = metric.compute() | metric.compute_details() | {"fps": len(examples) / (time.perf_counter() - started)}
        score_fields = [f"{name}:{value:.4f}" for name, value in scores.items()]
        click.echo(separator.join([*leading_fields, f"{task.unit}:{len(examples)}", *score_fields]))
        return metric.unreadable

    if follow:
        select_device(config.Global.use_gpu)
        for step, model in _follow_checkpoints(path, config.Global.save_model_dir):
            unreadable = print_scores(model, " ", f"step:{step}")
    else:
        _, model = load_trained_model(path, overrides)
        unreadable = print_scores(model, "\n")
    require_readable(unreadable)
