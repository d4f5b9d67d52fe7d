"""Build a dictionary from labels: the same as `ppocr data dict`."""

from ppocr.cli.data import dict_command

if __name__ == "__main__":
    dict_command()
