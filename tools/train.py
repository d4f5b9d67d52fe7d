"""Train a model: python tools/train.py -c CONFIG [-o KEY=VALUE ...]"""

from ppocr.cli.train import command

if __name__ == "__main__":
    command()
