"""Read pictures with an exported model, with PaddleOCR's flags."""

from ppocr.cli.predict_rec import command

if __name__ == "__main__":
    command()
