"""The HTML report of `ppocr eval`."""

from collections.abc import Mapping, Sequence

from ppocr.recognition.scoring import Evaluation
from ppocr.text.charset import Charset
from ppocr.workflows import html
from ppocr.workflows.line_report import render_line_report
from ppocr.workflows.page_evaluation import ScoredPage
from ppocr.workflows.page_report import render_page_report

_CROPS_NOTE = (
    "A second, separate pass: each labelled box is cropped and read without the detector, and must equal its label "
    "exactly, case and spaces included. These are not the errors of ppocr read. Use them to choose a confidence "
    "threshold, or to check the labels before fine-tuning."
)


def render_report(
    title: str,
    evaluations: Mapping[str, Evaluation],
    charset: Charset,
    pages_by_model: Mapping[str, Sequence[ScoredPage]],
) -> str:
    """Both mappings are keyed by model, and `charset` is the first model's. For crops, `pages_by_model` is empty."""
    line_report = render_line_report(evaluations, charset)
    if not pages_by_model:
        return html.render_document(title, [line_report])
    details = html.render_details("Show the scores and errors on crops", line_report)
    crops = html.render_section("The recognizer alone, on the labelled boxes", _CROPS_NOTE, details)
    return html.render_document(title, [render_page_report(pages_by_model), crops])
