"""The report's sections on crops: the scores, and the incorrect lines by cause."""

from collections.abc import Mapping
from html import escape
from pathlib import PurePath

from ppocr.data.sample import Sample
from ppocr.errors import ImageError
from ppocr.recognition.result import Result
from ppocr.recognition.scoring import Evaluation
from ppocr.text.charset import Charset
from ppocr.text.metrics import count_confusions
from ppocr.workflows import html
from ppocr.workflows.line_errors import Cause, group_by_cause
from ppocr.workflows.tables import tabulate_evaluations, tabulate_thresholds

_MAX_CONFUSION_PAIRS = 20
_CROP_THICKNESS, _MAX_CROP_WIDTH, _MAX_CROP_HEIGHT = 40, 1200, 160  # pixels
_DEFINITIONS = {
    "Exact accuracy": "The fraction of lines that equal their label.",
    "Normalized accuracy": "The same, ignoring case, spaces and all punctuation, even in numbers, as benchmarks do.",
    "Character error rate": "The characters that must be changed, added or removed, over all the labels' characters.",
    "Edit similarity": "How much of a line is correct, on average: one wrong character in ten gives 90%.",
    "Calibration error": "The mean gap between confidence and exact accuracy. 0.05 is 5 percentage points.",
}
_THRESHOLDS_NOTE = (
    "For accepting the lines of at least some confidence, and reviewing the rest. "
    "“Accepts” is the fraction of all lines that reach the threshold; next to it is their exact accuracy."
)
_UNREADABLE_NOTE = "They count as incorrect. Repair or remove them; ppocr data check lists them too."


def render_line_report(evaluations: Mapping[str, Evaluation], charset: Charset) -> str:
    """`evaluations` are of one label set, keyed by model. `charset` is the first model's."""
    first = next(iter(evaluations.values()))
    groups = []
    for cause, indices in sorted(_group_errors(evaluations, charset).items(), key=lambda group: -len(group[1])):
        rows = [_render_line(evaluations, index, rank < html.MAX_CROPS_PER_GROUP) for rank, index in enumerate(indices)]
        groups.append(html.Group(cause.title, cause.advice, rows))
    if unreadable_rows := _render_unreadable_rows(first):
        groups.append(html.Group("Rows that cannot be read", _UNREADABLE_NOTE, unreadable_rows))
    error_count = sum(len(group.html_rows) for group in groups)
    scores = html.render_table(tabulate_evaluations(evaluations)) + html.render_definitions(_DEFINITIONS)
    parts = [
        html.render_columns(
            html.render_section("Scores", f"{len(first.truths):,} lines, each counted once.", scores),
            html.render_section("Thresholds", _THRESHOLDS_NOTE, html.render_table(tabulate_thresholds(evaluations))),
        ),
        *(_render_confusions(model, evaluation) for model, evaluation in evaluations.items()),
        html.render_section(f"Incorrect lines: {error_count:,}", "By cause, largest first. Differences are marked."),
        html.render_groups("lines", groups),
    ]
    return "\n".join(parts)


def _group_errors(evaluations: Mapping[str, Evaluation], charset: Charset) -> dict[Cause, list[int]]:
    first = next(iter(evaluations.values()))
    common_errors: list[int] = []
    correct_only_in: dict[str, list[int]] = {model: [] for model in evaluations}
    predictions = {model: evaluation.predictions for model, evaluation in evaluations.items()}
    for index, sample in enumerate(first.labels.samples):
        correct_models = [model for model in evaluations if predictions[model][index] == sample.text]
        if not correct_models and isinstance(first.results[index], Result):
            common_errors.append(index)
        elif len(correct_models) < len(evaluations):
            for model in correct_models:
                correct_only_in[model].append(index)
    groups = group_by_cause(list(evaluations.values()), common_errors, charset)
    if len(evaluations) > 1:
        for model, indices in correct_only_in.items():
            groups[Cause(f"Only {model} is correct", "Where the two models differ.")] = indices
    return groups


def _render_line(evaluations: Mapping[str, Evaluation], index: int, include_crop: bool) -> str:
    sample = next(iter(evaluations.values())).labels.samples[index]
    results = {
        model: result
        for model, evaluation in evaluations.items()
        if isinstance(result := evaluation.results[index], Result)
    }
    incorrect_text = next((result.text for result in results.values() if result.text != sample.text), sample.text)
    crop = _render_crop(sample) if include_crop else ""
    cells = [
        crop + html.render_caption(PurePath(sample.name).name),
        html.render_difference(sample.text, incorrect_text, f"label, at {sample.origin}"),
    ]
    for model, result in results.items():
        caption = f"{model}, confidence {result.confidence:.2f}"
        if result.angle:
            caption += f", rotated by {result.angle}°"
        cells.append(html.render_difference(result.text, sample.text, caption))
    return html.render_row(cells)


def _render_crop(sample: Sample) -> str:
    """Render the line as its file has it, even if the model rotated it."""
    try:
        image = sample.load()
    except ImageError:  # the file has changed since it was read
        return ""
    height, width = image.shape[:2]
    scale = min(_CROP_THICKNESS / min(height, width), _MAX_CROP_WIDTH / width, _MAX_CROP_HEIGHT / height)
    return html.render_image(html.resize_image(image, scale))


def _render_unreadable_rows(evaluation: Evaluation) -> list[str]:
    pairs = zip(evaluation.labels.samples, evaluation.results, strict=True)
    failures = [(sample.origin, str(result)) for sample, result in pairs if isinstance(result, ImageError)]
    failures += [(problem.origin, f"{problem.reason}: {problem.detail}") for problem in evaluation.labels.problems]
    return [html.render_row([escape(origin), escape(cause)]) for origin, cause in failures]


def _render_confusions(model: str, evaluation: Evaluation) -> str:
    names = {"": "(nothing)", " ": "(space)"}
    counts = count_confusions(evaluation.predictions, evaluation.truths).most_common()
    pairs = [
        f"{names.get(a, a)} → {names.get(b, b)}  ×{count}" for (a, b), count in counts if a.casefold() != b.casefold()
    ]
    body = " ".join(f'<span class="pair">{escape(pair)}</span>' for pair in pairs[:_MAX_CONFUSION_PAIRS])
    return html.render_section("Most confused", f"From the label's character to {model}'s, ignoring case.", body)
