"""Export a checkpoint: python tools/export_model.py -c CONFIG -o Global.save_inference_dir=OUT"""

from ppocr.cli.export import command

if __name__ == "__main__":
    command()
