"""A fine-tuned model's directory. Tuning works in a subdirectory, so a failure leaves an earlier model intact."""

import contextlib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from ppocr.engine import run_directory
from ppocr.errors import InputError
from ppocr.files import write_atomically
from ppocr.manifest import MANIFEST_NAME
from ppocr.outputs import AnyPath, Outputs
from ppocr.runtime.install import check_model_directory, install_model
from ppocr.signals import defer_stop_signals

WORK, DATA, RUN = "unfinished_finetune", "data", "run"
CONFIG_HEADING = "# ppocr finetune ran this"


class TuningDirectory:
    """The constructor raises `InputError` if tuning would overwrite an input or a user's file.

    Args:
        directory: Where the model goes.
        data_names: The files that tuning writes in `data/`.
        inputs: The files that it reads.
    """

    def __init__(self, directory: Path, data_names: Sequence[str], inputs: Iterable[AnyPath]) -> None:
        self._directory, self._work_directory = directory.absolute(), directory.absolute() / WORK
        self._names = [Path(run_directory.CONFIG), *(Path(DATA, name) for name in data_names)]
        self._outputs = Outputs(inputs)
        self._check_outputs()
        self._outputs.check_paths(*(self._work_directory / name for name in self._names), recognize=lambda _: True)

    def _check_outputs(self) -> None:
        config = self._directory / run_directory.CONFIG
        # Releases without a manifest of outputs marked only the config.
        is_earlier_output = (
            not (self._directory / MANIFEST_NAME).exists()
            and config.is_file()
            and config.read_bytes().startswith(CONFIG_HEADING.encode())
        )
        self._outputs.check_paths(
            *(self._directory / name for name in self._names), recognize=lambda _: is_earlier_output
        )
        check_model_directory(self._directory)
        if (self._directory / RUN).is_file():
            raise InputError(f"{self._directory / RUN}: is a file, and tuning needs a directory of that name")
        run_directory.check_directory(self._directory / RUN)

    @contextlib.contextmanager
    def open_work_directory(self) -> Iterator[Path]:
        """Yield an empty directory for `config.yml`, `data/` and `run/`. A failure leaves it, with its checkpoints."""
        with run_directory.acquire_lock(self._directory):
            if self._work_directory.exists():
                with run_directory.acquire_lock(self._work_directory / RUN):  # the user may be resuming it
                    pass
                shutil.rmtree(self._work_directory)
            (self._work_directory / DATA).mkdir(parents=True)
            yield self._work_directory

    def publish_model(self, model: Path) -> None:
        """Move `model` and its config, data and checkpoints from the work directory to the output directory."""
        self._check_outputs()
        run = self._directory / RUN
        with run_directory.acquire_lock(run), defer_stop_signals():
            install_model(model, self._directory)
            for path in (self._work_directory / DATA).glob("*/*/*"):  # crops, which are named by their content
                (target := self._directory / path.relative_to(self._work_directory)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                shutil.move(path, target)
            for name in self._names[1:]:
                self._outputs.write(self._directory / name, (self._work_directory / name).read_bytes())
            self._outputs.write(self._directory / run_directory.CONFIG, self._relocate_config(self._work_directory))
            if earlier := run_directory.list_checkpoints(run):
                run_directory.archive_files(run, earlier)
            for path in run_directory.list_checkpoints(self._work_directory / RUN):
                shutil.move(path, run)
            write_atomically(run / run_directory.CONFIG, self._relocate_config(self._work_directory / RUN))
            with (run / run_directory.LOG).open("ab") as log:
                log.write((self._work_directory / RUN / run_directory.LOG).read_bytes())
            shutil.rmtree(self._work_directory)

    def _relocate_config(self, directory: Path) -> bytes:
        """Return the config in `directory`, with paths in the work directory replaced by their final ones."""

        def relocate_paths(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: relocate_paths(item) for key, item in value.items()}
            if isinstance(value, list):
                return [relocate_paths(item) for item in value]
            return (
                value.replace(str(self._work_directory), str(self._directory), 1) if isinstance(value, str) else value
            )

        text = (directory / run_directory.CONFIG).read_text("utf-8")
        heading = "".join(line for line in text.splitlines(keepends=True) if line.startswith("#"))
        return (
            heading + yaml.safe_dump(relocate_paths(yaml.safe_load(text)), allow_unicode=True, sort_keys=False)
        ).encode()
