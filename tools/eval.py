"""Score a checkpoint on its config's Eval set: python tools/eval.py -c CONFIG -o Global.checkpoints=PREFIX"""

from ppocr.cli.eval_checkpoint import command

if __name__ == "__main__":
    command()
