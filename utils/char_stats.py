"""Describe the labels' lengths and characters: the same as `ppocr data stats`."""

from ppocr.cli.data import stats_command

if __name__ == "__main__":
    stats_command()
