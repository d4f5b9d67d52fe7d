"""`ppocr export` and tools/export_model.py."""

from pathlib import Path

import click

from ppocr.cli.config_options import config_command


@config_command
def command(path: Path, overrides: tuple[str, ...]) -> None:
    """Write a checkpoint as a model directory, in Global.save_inference_dir."""
    from ppocr.engine.checkpoint import find_checkpoint
    from ppocr.engine.export import export_model
    from ppocr.engine.trained import load_trained_model, resolve_weights_path
    from ppocr.runtime.install import check_model_directory

    config, model = load_trained_model(path, overrides, force_cpu=True)
    directory = config.Global.save_inference_dir or config.Global.save_model_dir / "inference"
    check_model_directory(directory, [find_checkpoint(resolve_weights_path(path, config, overrides))])
    export_model(model, directory, config)
    click.echo(f"exported to {directory}")
