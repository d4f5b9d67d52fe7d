"""The options of the commands that read whole images."""

import click

detector_option = click.option(
    "--detector", metavar="DIR", help="An exported detector, ours or PP-OCR's.  [default: --model's own, or embedded]"
)
