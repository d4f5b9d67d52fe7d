"""Yu and Peng's comparison of ways to train their character classifier, as a Markdown table.

DATA holds Chars74K's directories train15, test15 and rest, each with a labels.txt. Every run ends after a fixed
number of epochs, and only its last weights are scored on test15. A run that OUT already holds is not repeated.
"""

import statistics
from pathlib import Path
from typing import NamedTuple

import click

from ppocr.cli.base import Command
from ppocr.config.loading import load_config
from ppocr.data.labels import read_labels
from ppocr.data.sample import LabelOptions
from ppocr.engine import run_directory
from ppocr.engine.checkpoint import CHECKPOINT_SUFFIX, load_checkpoint
from ppocr.engine.model import Model
from ppocr.engine.trainer import train
from ppocr.recognition.scoring import Evaluation

CONFIGS = Path(__file__).parent.parent / "configs"


class Setting(NamedTuple):
    name: str
    paper: str
    config: str = "paper"
    pretrained: bool = False
    data: str = "train15"
    convolutions: int = 6


SETTINGS = (
    Setting("direct", "44"),
    Setting("preprocessed", "about 56; 58.7 at best", "paper_preprocessed"),
    Setting("pre-trained", "about 52", pretrained=True),
    Setting("both", "near 66", "paper_preprocessed", pretrained=True),
    *(
        Setting(f"rest, {n} convolutions", {3: "62.3", 6: "66.6"}.get(n, ""), data="rest", convolutions=n)
        for n in range(3, 8)
    ),
)


def train_once(config: str, directory: Path, seed: int, passes: int, *overrides: str) -> Path:
    """Train `config` in `directory`, unless it holds a finished run, and return the last checkpoint."""
    if not (
        directory / (run_directory.BEST + CHECKPOINT_SUFFIX)
    ).exists():  # with no Eval section, it is written at the end only
        settings = {
            "seed": seed,
            "epoch_num": passes,
            "save_model_dir": directory,
            "character_dict_path": CONFIGS / "dicts/alphanumeric.txt",
            "use_visualdl": False,
        }
        items = [*(f"Global.{key}={value}" for key, value in settings.items()), "Eval=", *overrides]
        if train(load_config(CONFIGS / f"char/{config}.yml", items)).interrupted:
            raise click.Abort
    return directory / run_directory.BEST


@click.command(cls=Command, help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--fonts", default="bundled", show_default=True, help="A directory of fonts to pre-train on.")
@click.option("--row", "rows", multiple=True, type=click.Choice([s.name for s in SETTINGS]), help="[default: all]")
@click.option("--seeds", type=click.IntRange(1), default=3, show_default=True)
@click.option("--passes", type=click.IntRange(1), default=450, show_default=True, help="Over train15.")
@click.option("--rest-passes", type=click.IntRange(1), default=450, show_default=True)
@click.option("--font-passes", type=click.IntRange(1), default=10, show_default=True, help="Of 62,992 characters.")
def command(
    data: Path,
    out: Path,
    fonts: str,
    rows: tuple[str, ...],
    seeds: int,
    passes: int,
    rest_passes: int,
    font_passes: int,
) -> None:
    test = read_labels(data / "test15/labels.txt", LabelOptions())

    def measure_accuracy(setting: Setting, seed: int) -> float:
        overrides = [
            f"Architecture.Backbone.convolutions={setting.convolutions}",
            f"Train.dataset.label_file_list={data / setting.data / 'labels.txt'}",
        ]
        if setting.pretrained:
            font_override = f"Train.dataset.fonts=[{fonts}]"
            pretrained_path = train_once("paper_fonts", out / f"fonts-{seed}", seed, font_passes, font_override)
            overrides.append(f"Global.pretrained_model={pretrained_path}")
        directory = out / f"{setting.name.replace(',', '').replace(' ', '-')}-{seed}"
        epoch_count = rest_passes if setting.data == "rest" else passes
        checkpoint_path = train_once(setting.config, directory, seed, epoch_count, *overrides)
        with Model.from_checkpoint(load_checkpoint(checkpoint_path), checkpoint_path).open_predictor() as predictor:
            return 100 * Evaluation.from_predictor(predictor, test).compute_scores().strict

    click.echo("| Setting | Mean | Seeds | Paper |\n|---|---|---|---|")
    for setting in (setting for setting in SETTINGS if not rows or setting.name in rows):
        scores = [measure_accuracy(setting, seed) for seed in range(1, seeds + 1)]
        by_seed = ", ".join(f"{score:.1f}" for score in scores)
        click.echo(f"| {setting.name} | {statistics.mean(scores):.1f} | {by_seed} | {setting.paper} |")


if __name__ == "__main__":
    command()
