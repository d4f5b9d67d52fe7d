"""The task of reading a text line with CTC."""

from ppocr.config.settings import Config
from ppocr.engine.checkpoint import Arrays
from ppocr.engine.task import ForwardFunction
from ppocr.errors import InputError
from ppocr.imaging.preprocess import WIDTH_UNIT, LineResize, PaddedResize
from ppocr.modeling.network import Network
from ppocr.recognition.batching import LineBatcher
from ppocr.recognition.datasets import build_source
from ppocr.recognition.predictor import RecognitionPredictor
from ppocr.recognition.spec import LineSpec, TextSpec
from ppocr.recognition.stage import RecognitionStage
from ppocr.recognition.text_task import TextTask, build_spec_fields, count_output_steps


def _measure_steps(network: Network, preprocess: LineResize) -> tuple[int, int]:
    """The pixels that a step covers, and the steps lost at the ends."""
    width = 8 * WIDTH_UNIT
    first, second = (count_output_steps(network, preprocess.channels, preprocess.height, w) for w in (width, 2 * width))
    gained = second - first
    if not gained:
        raise InputError("the resize CharResizeImg, the neck GlobalPool and the head ClassHead go together")
    if gained < first or width % gained or WIDTH_UNIT % (width // gained):
        raise InputError(
            f"this Architecture gives {first} steps for {width} pixels; a step must be 1, 2, 4 or 8 pixels"
        )
    return width // gained, gained - first


class LineTask(TextTask[LineSpec]):
    def matches_config(self, config: Config) -> bool:
        return config.Architecture.model_type == "rec"

    def build_model(self, config: Config, start: object) -> tuple[LineSpec, Network]:
        spec = LineSpec(**build_spec_fields(config, start), pixels_per_step=WIDTH_UNIT)
        network = self.build_network(spec)
        pixels_per_step, steps_lost = _measure_steps(network, spec.preprocess)
        return spec.replace_fields(pixels_per_step=pixels_per_step, steps_lost=steps_lost), network

    def adapt_weights(self, spec: LineSpec, old: object, weights: Arrays) -> tuple[LineSpec, Arrays]:
        """`escalation` is not carried over: the starting model's fallback stage would overrule the tuned model."""
        if isinstance(old, LineSpec):
            spec = spec.replace_fields(
                blank_when_inverted=old.blank_when_inverted, test_time_augmentation=old.test_time_augmentation
            )
        return super().adapt_weights(spec, old, weights)

    def build_batcher(self, config: Config, spec: LineSpec, rank: int, ranks: int) -> LineBatcher:
        source = build_source(config.Train.dataset)
        digest = source.prepare(self.get_limits(config, spec))
        return LineBatcher(source, digest, spec, config.Train.loader, config.Global.seed, rank, ranks)

    def build_predictor(self, spec: TextSpec, run: ForwardFunction) -> RecognitionPredictor:
        batch_size = 4 if isinstance(spec.preprocess, PaddedResize) else 32  # padded lines are wide
        return RecognitionPredictor(RecognitionStage(spec, run, batch_size))

    def get_probe_shapes(self, spec: LineSpec) -> list[tuple[int, int, int, int]]:
        channels, height = spec.preprocess.channels, spec.preprocess.height
        return [(lines, channels, height, width) for lines, width in ((1, 32), (2, 136), (1, 328))]
