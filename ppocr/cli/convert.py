"""`ppocr convert`."""

from pathlib import Path

import click

from ppocr.errors import InputError
from ppocr.outputs import Outputs
from ppocr.runtime import model_directory as files
from ppocr.runtime.graph_choice import Precision, choose_graph


@click.command()
@click.option("--model", metavar="DIR|NAME", help="One of this project's line recognizers.  [default: lite, embedded]")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The output directory.")
@click.option("--precision", type=click.Choice(["int8", "float"]), help="[default: int8, if the model has it]")
@click.option("--overwrite", is_flag=True, help="Replace an earlier conversion.")
def command(model: str | None, out: Path, precision: Precision | None, overwrite: bool) -> None:
    """Write a recognizer in PP-OCR's format, for RapidOCR and other runtimes on ONNX Runtime."""
    from ppocr.compat.drop_in import FILES, create_drop_in_files
    from ppocr.recognition.spec import LineSpec

    directory = files.find_model(model)
    if not (directory / files.SPEC).exists():
        raise InputError(f"{directory}: has no {files.SPEC}; only this project's models can be converted")
    if (out / files.SPEC).exists():
        raise InputError(f"{out}: holds a model; give another --out")
    outputs = Outputs([directory / name for name in files.FILES], overwrite)
    outputs.check_paths(*(out / name for name in FILES))
    spec, graph = files.read_spec(directory, LineSpec), choose_graph(directory, "onnx", precision)
    graph.open()  # raises an error that names the file if the graph is damaged
    for name, data in create_drop_in_files(spec, graph.path).items():
        outputs.write(out / name, data)
    click.echo(f"converted to {out}")
