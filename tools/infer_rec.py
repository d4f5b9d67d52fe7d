"""Read images with a checkpoint: python tools/infer_rec.py -c CONFIG -o Global.infer_img=PATH"""

from ppocr.cli.infer_checkpoint import command

if __name__ == "__main__":
    command()
