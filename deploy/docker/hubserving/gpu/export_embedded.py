"""Export the embedded model with a Paddle graph: python export_embedded.py OUTPUT_DIRECTORY"""

import dataclasses
import sys
from pathlib import Path

from ppocr.runtime.cpu import tune_for_paddle

if __name__ == "__main__":
    tune_for_paddle()
    from ppocr.engine.checkpoint import load_checkpoint
    from ppocr.engine.export import export_model
    from ppocr.engine.model import Model
    from ppocr.runtime.model_directory import find_model, read_spec

    model_directory = find_model(None)
    # Reading uses model.json, whose calibration may be newer than the one in the header of the weights.
    checkpoint = dataclasses.replace(load_checkpoint(model_directory), spec=read_spec(model_directory))
    export_model(Model.from_checkpoint(checkpoint, model_directory), Path(sys.argv[1]))
