"""Split labels into training and validation lists: the same as `ppocr data split`."""

from ppocr.cli.data import split_command

if __name__ == "__main__":
    split_command()
