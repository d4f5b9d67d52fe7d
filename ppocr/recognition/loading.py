"""Opening a model directory as a predictor."""

import functools
import os
from pathlib import Path

import numpy as np

from ppocr.errors import InputError
from ppocr.recognition.inference import Backend
from ppocr.recognition.predictor import RecognitionPredictor
from ppocr.recognition.spec import LineSpec, TextSpec
from ppocr.recognition.stage import RecognitionStage
from ppocr.runtime import model_directory as files
from ppocr.runtime.graph_choice import BackendName, Graph, Precision, choose_graph


def load_predictor(
    directory: Path,
    backend: BackendName | None = None,
    precision: Precision | None = None,
    use_gpu: bool = False,
    dictionary: Path | None = None,
    image_shape: tuple[int, ...] | None = None,
    fallback_model: str | os.PathLike[str] | None = None,
) -> RecognitionPredictor:
    """Open the model in `directory` as the first stage of a cascade. The fallback stage is opened on first use.

    Args:
        directory: An exported model, ours or PP-OCR's.
        backend, precision: Restrict the choice among that model's graphs. The fallback stage uses its fastest graph.
        use_gpu: Run each stage that has a float graph on a GPU.
        dictionary, image_shape: For a PP-OCR model in `directory` that does not state its own.
        fallback_model: The name or directory of the last stage. The default is the one that the model's spec names.
    """
    graph = choose_graph(directory, backend, precision, use_gpu)
    first_stage = _open_stage(directory, graph, dictionary, image_shape)
    spec = first_stage.spec
    if fallback_model is None and isinstance(spec, LineSpec):
        fallback_model = spec.escalation.model
    if fallback_model is None:
        return RecognitionPredictor(first_stage, is_fork_safe=graph.is_fork_safe)
    fallback_directory = files.find_model(fallback_model)
    if (fallback_directory / files.SPEC).exists():
        files.read_spec(fallback_directory, type(spec) if not spec.READS_LINES else LineSpec)
    fallback_graph = choose_graph(fallback_directory, use_gpu=graph.on_gpu)
    load_fallback = functools.partial(_open_stage, fallback_directory, fallback_graph, word_prior=spec.word_prior)
    return RecognitionPredictor(first_stage, load_fallback, graph.is_fork_safe and fallback_graph.is_fork_safe)


def _open_stage(
    directory: Path,
    graph: Graph,
    dictionary: Path | None = None,
    image_shape: tuple[int, ...] | None = None,
    word_prior: float = 0,
) -> RecognitionStage:
    """`dictionary`, `image_shape` and `word_prior` apply to a PP-OCR model, which has no spec to state them."""
    runner = graph.open()
    if not (directory / files.SPEC).exists():
        from ppocr.recognition.third_party import build_third_party_spec

        third_party = build_third_party_spec(directory, runner, dictionary, image_shape).replace_fields(
            word_prior=word_prior
        )
        return RecognitionStage(third_party, runner, runner.batch_size, third_party.spellings)
    spec = files.read_spec(directory, TextSpec)
    return RecognitionStage(spec, _check_graph(runner, graph, spec), runner.batch_size)


def _check_graph(runner: Backend, graph: Graph, spec: TextSpec) -> Backend:
    """Return `runner`, if it takes the input and gives the classes that `spec` says."""
    probe = spec.preprocess.to_input_tensor(spec.preprocess.convert_color(np.zeros((8, 8, 3), np.uint8)))
    try:
        shape = runner(probe[None]).shape
    except Exception as error:  # whatever the backend makes of another model's input
        raise InputError(f"{graph.path}: does not belong with {files.SPEC} ({error})") from error
    if shape[-1] != len(spec.charset):
        raise InputError(f"{graph.path}: has {shape[-1]} classes, but {files.SPEC} has {len(spec.charset)}")
    return runner
