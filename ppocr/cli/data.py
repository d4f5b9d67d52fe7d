"""`ppocr data`: check, split, convert and describe labelled images."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import click
from tqdm import tqdm

from ppocr.cli.base import Command
from ppocr.cli.label_options import add_label_options
from ppocr.data.check import check
from ppocr.data.convert import write_list, write_lists, write_lmdb
from ppocr.data.database import DATA_FILE
from ppocr.data.labels import read_all_labels
from ppocr.data.sample import LabelOptions, LabelSet, Sample
from ppocr.data.split import split
from ppocr.data.stats import build_charset, count_characters, describe_samples
from ppocr.errors import InputError
from ppocr.outputs import Outputs
from ppocr.text.charset import Charset

_PATH = click.Path(path_type=Path)
_labels_argument = click.argument("labels", nargs=-1, required=True, type=_PATH)
_overwrite_option = click.option("--overwrite", is_flag=True, help="Replace this command's earlier output.")
_skip_rejected_option = click.option("--skip-rejected", is_flag=True, help="Leave out the rows that `check` rejects.")
_dictionary_option = click.option("--dict", "dictionary", type=_PATH, help="A dictionary to compare the labels with.")


def _get_unchecked_samples(labels: LabelSet) -> list[Sample]:
    """Return the samples without opening their images, and report the rows that were rejected."""
    if problems := labels.problems:
        click.echo(f"Rows left out: {len(problems):,}, first {problems[0].origin}: {problems[0].detail}", err=True)
    return labels.samples


def _get_checked_samples(labels: LabelSet, skip_rejected: bool) -> list[Sample]:
    checked = check(labels)
    click.echo(checked.summary(), err=True)
    if not checked.samples:
        raise InputError("nothing written: no row is usable")
    if checked.problems and not skip_rejected:
        raise InputError("nothing written: fix the rejected rows, or pass --skip-rejected")
    return checked.samples


@click.group()
def command() -> None:
    """Check, split, convert and describe labelled images.

    LABELS are label files or directories, in any format that --label-format lists.
    """


@command.command("check", cls=Command)
@_labels_argument
@_dictionary_option
@click.option("--max-length", type=click.IntRange(0), help="Reject labels with more characters than this.")
@click.option("--all", "show_all", is_flag=True, help="List every rejected row, not the first five of each reason.")
@add_label_options
def check_command(
    labels: Sequence[Path], dictionary: Path | None, max_length: int | None, show_all: bool, label_options: LabelOptions
) -> None:
    """Open every image and report the unusable rows.

    The exit status is 1 if there are any.
    """
    charset = Charset.from_file(dictionary) if dictionary else None
    checked = check(read_all_labels(labels, label_options), charset, max_length)
    click.echo(checked.summary(None if show_all else 5))
    if checked.problems:
        raise SystemExit(1)


@command.command("split", cls=Command)
@_labels_argument
@click.option("--out", required=True, type=_PATH, help="The directory for train.txt and val.txt.")
@click.option(
    "--fraction",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.1,
    show_default=True,
    help="The fraction to hold out.",
)
@click.option("--seed", default=0, show_default=True, help="Another seed gives another split.")
@_skip_rejected_option
@_overwrite_option
@add_label_options
def split_command(
    labels: Sequence[Path],
    out: Path,
    fraction: float,
    seed: int,
    skip_rejected: bool,
    overwrite: bool,
    label_options: LabelOptions,
) -> None:
    """Write training and validation lists that have no image in common."""
    train_path, val_path = out / "train.txt", out / "val.txt"
    label_set = read_all_labels(labels, label_options)
    outputs = Outputs(label_set.iterate_files(), overwrite)
    outputs.check_paths(train_path, val_path)
    train, val = split(_get_checked_samples(label_set, skip_rejected), fraction, seed)
    if not val:
        raise InputError("nothing written: all samples come from one image, so none can be held out")
    write_lists({train_path: train, val_path: val}, outputs)
    click.echo(f"{train_path}: {len(train):,} samples\n{val_path}: {len(val):,} samples")
    if unseen := count_characters(val).keys() - count_characters(train).keys():
        click.echo(f"Characters only in {val_path.name}: {''.join(sorted(unseen))!r}", err=True)


@command.command("convert", cls=Command)
@_labels_argument
@click.option("--out", required=True, type=_PATH, help="The list file, or the database's directory.")
@click.option("--to", type=click.Choice(["list", "lmdb"]), default="list", show_default=True, help="What to write.")
@_skip_rejected_option
@_overwrite_option
@add_label_options
def convert_command(
    labels: Sequence[Path], out: Path, to: str, skip_rejected: bool, overwrite: bool, label_options: LabelOptions
) -> None:
    """Write the samples as one PaddleOCR list, or as LMDB."""
    label_set = read_all_labels(labels, label_options)
    Outputs(label_set.iterate_files(), overwrite).check_paths(out / DATA_FILE if to == "lmdb" else out)
    samples = _get_checked_samples(label_set, skip_rejected)
    write = write_lmdb if to == "lmdb" else write_list
    write(tqdm(samples, "Writing", delay=1, unit=" rows"), out, overwrite)
    click.echo(f"{out}: {len(samples):,} samples")


@command.command("dict", cls=Command)
@_labels_argument
@click.option("--out", required=True, type=_PATH, help="The dictionary to write.")
@click.option("--base", type=_PATH, help="A dictionary to start from; its characters keep their lines.")
@click.option("--min-count", type=click.IntRange(1), default=1, show_default=True, help="Leave out rarer characters.")
@_overwrite_option
@add_label_options
def dict_command(
    labels: Sequence[Path], out: Path, base: Path | None, min_count: int, overwrite: bool, label_options: LabelOptions
) -> None:
    """Write a dictionary of the labels' characters."""
    base_charset = Charset.from_file(base, use_space_char=False) if base else None
    label_set = read_all_labels(labels, label_options)
    outputs = Outputs(chain([base], label_set.iterate_files()), overwrite)
    outputs.check_paths(out)
    charset = build_charset(_get_unchecked_samples(label_set), base_charset, min_count)
    if not charset.characters:
        raise InputError(f"nothing written: the labels hold no character {min_count} or more times")
    with outputs.stage_file(out) as temporary_path:
        charset.save(temporary_path)
    click.echo(f"{out}: {len(charset.characters):,} characters")


@command.command("stats", cls=Command)
@_labels_argument
@_dictionary_option
@click.option("--characters", is_flag=True, help="Print each character's count, code point and glyph instead.")
@add_label_options
def stats_command(
    labels: Sequence[Path], dictionary: Path | None, characters: bool, label_options: LabelOptions
) -> None:
    """Describe the labels' lengths and characters."""
    samples = _get_unchecked_samples(read_all_labels(labels, label_options))
    if not characters:
        click.echo(describe_samples(samples, Charset.from_file(dictionary) if dictionary else None))
        return
    for character, count in count_characters(samples).most_common():
        click.echo(f"{count}\tU+{ord(character):04X}\t{character if character.isprintable() else ''}")
