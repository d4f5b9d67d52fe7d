"""Running an exported graph. Every backend is safe to call from several threads."""

import logging
import threading
from pathlib import Path

import numpy as np

from ppocr.errors import InputError
from ppocr.runtime.cpu import tune_for_paddle

log = logging.getLogger(__name__)

_SLOWER_WHEN_FUSED = {"SkipLayerNormFusion"}
_CUDA = "CUDAExecutionProvider"
_GPU_BATCH = 32


class OnnxBackend:
    """By default each call runs on its caller's thread alone: a line is too small a job to divide."""

    def __init__(self, graph: Path, threads: int = 1, on_gpu: bool = False) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.add_session_config_entry("session.force_spinning_stop", "1")  # idle threads sleep between calls
        options.enable_mem_pattern = False  # it keeps a plan for every width ever seen
        options.log_severity_level = 4
        data = graph.read_bytes()
        providers: list[object] = ["CPUExecutionProvider"]
        if on_gpu:  # by default cuDNN would time all its algorithms for every new width
            providers.insert(0, (_CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}))
        try:
            self._session = onnxruntime.InferenceSession(
                data, options, providers, enable_fallback=False, disabled_optimizers=_SLOWER_WHEN_FUSED
            )
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise InputError(f"{graph}: truncated, or not a graph that ONNX Runtime can run ({error})") from error
        self.on_gpu = _CUDA in self._session.get_providers()
        if on_gpu and not self.on_gpu:
            log.warning("ONNX Runtime could not start CUDA: using the CPU")
        # Only float graphs go to a GPU. Int8 products take their scale from the whole input, which must be one line.
        self.batch_size = _GPU_BATCH if self.on_gpu else 1
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        source = self._session.get_inputs()[0]
        self._input, self._outputs = source.name, [self._session.get_outputs()[0].name]
        self.input_shape: list[object] = source.shape
        self.scalars = {scalar.name for scalar in self._session.get_overridable_initializers()}

    def __call__(self, images: np.ndarray) -> np.ndarray:
        return self._session.run(self._outputs, {self._input: images})[0]

    def run_all_outputs(self, images: np.ndarray, **scalars: np.ndarray) -> list[np.ndarray]:
        """All of the graph's outputs, with some of its `scalars` set."""
        return self._session.run(None, {self._input: images, **scalars})


def onnx_has_gpu() -> bool:
    """Whether this build of ONNX Runtime can use CUDA. It finds out about the card only when a graph is opened."""
    import onnxruntime

    return _CUDA in onnxruntime.get_available_providers()


def paddle_has_gpu() -> bool:
    from importlib.util import find_spec

    if not find_spec("paddle"):
        return False
    tune_for_paddle()
    import paddle

    return paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count() > 0


def find_gpu(use_gpu: bool) -> bool:
    """Whether training has a GPU to use. Logs a warning if `use_gpu` is set and there is none."""
    found = use_gpu and paddle_has_gpu()
    if use_gpu and not found:
        log.warning("use_gpu is true, but there is no GPU that Paddle can use: using the CPU")
    return found


class PaddleBackend:
    def __init__(self, graph: Path, on_gpu: bool = False) -> None:
        tune_for_paddle()
        from paddle import inference

        parameters = graph.with_suffix(".pdiparams")
        self.on_gpu, self.batch_size = on_gpu, _GPU_BATCH if on_gpu else 1
        self.metadata: dict[str, str] = {}
        self._idle, self._lock = [], threading.Lock()
        try:
            config = inference.Config(str(graph), str(parameters))
            config.disable_glog_info()
            if on_gpu:
                config.enable_use_gpu(500, 0)
            if b"nearest_interp" in graph.read_bytes():  # which Paddle 3.3 cannot run with oneDNN
                config.disable_onednn()
            self._first = inference.create_predictor(config)
        except (RuntimeError, ValueError, OSError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(
                f"{graph}: it or {parameters.name} is missing, truncated or not Paddle's ({cause})"
            ) from error
        self._idle.append(self._first)
        self.input_shape: list[object] = self._first.get_input_handle(self._first.get_input_names()[0]).shape()

    def __call__(self, images: np.ndarray) -> np.ndarray:
        with self._lock:  # a predictor serves one thread at a time; its clones share the weights
            predictor = self._idle.pop() if self._idle else self._first.clone()
        predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(images)
        predictor.run()
        probabilities = predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()
        self._idle.append(predictor)
        return probabilities
