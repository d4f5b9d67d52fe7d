"""Exporting a model. Its files are staged, and replace an earlier export only after they pass verification."""

from pathlib import Path

from ppocr.config.settings import Config
from ppocr.engine.checkpoint import Checkpoint
from ppocr.engine.graphs import verify_graphs, write_graphs
from ppocr.engine.model import Model
from ppocr.files import create_scratch_directory, translate_write_errors
from ppocr.runtime import model_directory as files
from ppocr.runtime.install import check_model_directory, install_model


def export_model(model: Model, directory: Path, config: Config | None = None) -> None:
    """Write the graphs, weights and spec of `model` to `directory`.

    `config` names the data on which the task calibrates and checks the int8 graph. Without it, none is written.
    """
    check_model_directory(directory, [config.Global.character_dict_path] if config else [])
    with translate_write_errors(directory), create_scratch_directory(directory) as staged:
        try:
            write_graphs(model, staged)
            verify_graphs(model, staged)
            spec = model.task.finish_export(model.spec, staged, config)
        except Exception:
            _raise_if_write_failed(staged)
            raise
        Checkpoint(spec, model.get_weights()).save(staged / files.WEIGHTS)
        (staged / files.SPEC).write_text(spec.to_json(indent=1) + "\n", "utf-8")
        install_model(staged, directory)


def _raise_if_write_failed(staged: Path) -> None:
    """Paddle ignores write errors, and fails later on the truncated file. Appending to it raises the real `OSError`."""
    for path in filter(Path.is_file, staged.iterdir()):
        with path.open("ab") as file:
            file.write(bytes(2**16))
