"""tools/infer_rec.py."""

from pathlib import Path

from ppocr.cli.config_options import config_command
from ppocr.compat.result_file import report_predictions, require_all_read
from ppocr.errors import InputError
from ppocr.imaging.decode import format_source_name, load_image
from ppocr.recognition.spec import TextSpec
from ppocr.workflows.inputs import list_images


@config_command
def command(path: Path, overrides: tuple[str, ...]) -> None:
    """Read Global.infer_img, an image or a directory, with a checkpoint, and write Global.save_res_path."""
    from ppocr.engine.trained import load_trained_model

    config, model = load_trained_model(path, overrides)
    TextSpec.require(model.spec, path)
    if not config.Global.infer_img:
        raise InputError("name the images with -o Global.infer_img=PATH")
    paths = list_images(config.Global.infer_img)
    with model.open_predictor() as predictor:
        results = predictor.read_each(paths, load_image, format_source_name)
        predictions = report_predictions(paths, results, config.Global.save_res_path)
    require_all_read(len(paths), len(predictions))
