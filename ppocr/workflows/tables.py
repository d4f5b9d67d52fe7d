"""An evaluation's figures as rows of text, for both the terminal and the report. The first row is the header."""

from collections.abc import Mapping, Sequence

from ppocr.recognition.scoring import Evaluation
from ppocr.text.metrics import Scores
from ppocr.workflows.analysis import THRESHOLDS, compute_calibration_error, evaluate_thresholds
from ppocr.workflows.page_errors import PageErrorCause, count_page_errors
from ppocr.workflows.page_evaluation import ScoredPage
from ppocr.workflows.page_scoring import PageCounts

type Table = list[list[str]]

CAUSE_TITLES = {
    PageErrorCause.UNREADABLE_IMAGE: "Unreadable image",
    PageErrorCause.NOT_DETECTED: "Not detected",
    PageErrorCause.FALSE_DETECTION: "False detection",
    PageErrorCause.SPLIT_OR_MERGED: "Split or merged",
    PageErrorCause.MISREAD: "Misread",
    PageErrorCause.REJECTED: "Rejected",
    PageErrorCause.OUT_OF_ORDER: "Out of order",
}
_LINE_METRICS = {
    "strict": "Exact accuracy",
    "space_blind": "Accuracy, ignoring spaces",
    "folded": "Normalized accuracy",
    "character_error": "Character error rate",
    "similarity": "Edit similarity",
}
_PAGE_METRICS = {
    "f_score": "Character F-score",
    "precision": "  precision",
    "recall": "  recall",
    "whole": "Boxes without an error",
    "order": "Boxes in the labels' order",
}


def tabulate_line_scores(scores_by_model: Mapping[str, Scores]) -> Table:
    table = [["", *scores_by_model]]
    for field, title in _LINE_METRICS.items():
        table.append([title, *(f"{getattr(scores, field):.1%}" for scores in scores_by_model.values())])
    return table


def tabulate_evaluations(evaluations: Mapping[str, Evaluation]) -> Table:
    table = tabulate_line_scores({model: evaluation.compute_scores() for model, evaluation in evaluations.items()})
    errors = [
        f"{compute_calibration_error(*evaluation.collect_confidences()):.3f}" for evaluation in evaluations.values()
    ]
    return [*table, ["Calibration error", *errors]]


def tabulate_thresholds(evaluations: Mapping[str, Evaluation]) -> Table:
    table = [["Confidence"], *([f"{threshold:g} or more"] for threshold in THRESHOLDS)]
    for model, evaluation in evaluations.items():
        table[0] += [f"{model} accepts", "of which correct"]
        for row, (_, accepted, accuracy) in zip(table[1:], evaluate_thresholds(evaluation), strict=True):
            row += [f"{accepted:.1%}", "-" if accuracy is None else f"{accuracy:.1%}"]
    return table


def tabulate_page_scores(counts_by_model: Mapping[str, PageCounts]) -> Table:
    columns = counts_by_model.values()
    return [
        ["Whole images", *counts_by_model],
        *(
            [title, *(f"{counts.compute_scores()[name]:.1%}" for counts in columns)]
            for name, title in _PAGE_METRICS.items()
        ),
        ["Boxes missed", *(f"{counts.missed:,}" for counts in columns)],
        ["False boxes", *(f"{counts.false:,}" for counts in columns)],
    ]


def tabulate_page_errors(pages_by_model: Mapping[str, Sequence[ScoredPage]]) -> Table:
    columns = [count_page_errors(pages) for pages in pages_by_model.values()]
    rows = ([title, *(f"{counts[cause]:,}" for counts in columns)] for cause, title in CAUSE_TITLES.items())
    return [["Errors by cause", *pages_by_model], *rows]


def format_table(table: Table) -> str:
    first_width, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join("  ".join([row[0].ljust(first_width), *map(str.rjust, row[1:], widths)]) for row in table)
