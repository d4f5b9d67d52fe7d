"""Read whole pictures, with PaddleOCR's flags."""

from ppocr.cli.predict_system import command

if __name__ == "__main__":
    command()
