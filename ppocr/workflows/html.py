"""The elements of a report: an HTML file that runs no script and loads nothing.

Parameters whose names start with `html` hold markup. All others are text, and are escaped here.
"""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

MAX_CROPS_PER_GROUP = 5000  # at about 3 kB each
_VISIBLE_ROW_COUNT, _ROWS_PER_BATCH = 20, 200
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">"""


class Group(NamedTuple):
    title: str
    note: str
    html_rows: Sequence[str]


def render_document(title: str, html_parts: Iterable[str]) -> str:
    style = Path(__file__).with_name("report.css").read_text("utf-8")
    heading = f"<title>{escape(title)}</title><style>{style}</style><h1>{escape(title)}</h1>"
    return "\n".join([_HEAD, heading, *html_parts])


def render_section(title: str, note: str, html_body: str = "", level: int = 2) -> str:
    return f"<section><h{level}>{escape(title)}</h{level}><p>{escape(note)}</p>{html_body}</section>"


def render_columns(*html_columns: str) -> str:
    return f'<div class="columns">{"".join(f"<div>{column}</div>" for column in html_columns)}</div>'


def render_details(summary: str, html_body: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{html_body}</details>"


def render_table(rows: Sequence[Sequence[str]]) -> str:
    """Render a table of figures, whose first row is its header."""
    header = "".join(f"<th>{escape(title)}" for title in rows[0])
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in rows[1:])
    return f'<div class="figures"><table><tr>{header}{body}</table></div>'


def render_definitions(definitions: Mapping[str, str]) -> str:
    return f"<dl>{''.join(f'<dt>{escape(term)}:<dd>{escape(meaning)}' for term, meaning in definitions.items())}</dl>"


def resize_image(image: np.ndarray, scale: float) -> np.ndarray:
    size = [max(round(scale * side), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def render_image(image: np.ndarray) -> str:
    """Embed a BGR `image`. Its stated size keeps the page from shifting as images load."""
    height, width = image.shape[:2]
    data = base64.b64encode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]).decode()
    return f'<img alt="" loading="lazy" width="{width}" height="{height}" src="data:image/jpeg;base64,{data}">'


def render_caption(text: str) -> str:
    return f"<small>{escape(text)}</small>"


def render_difference(text: str, other_text: str, caption: str) -> str:
    """Render `text` above `caption`, and highlight the characters that `other_text` lacks."""
    parts = []
    for opcode in Levenshtein.opcodes(text, other_text):
        part = escape(text[opcode.src_start : opcode.src_end])
        parts.append(part if opcode.tag == "equal" or not part else f"<mark>{part}</mark>")
    return f"<span>{''.join(parts) or ' '}</span>{render_caption(caption)}"


def render_row(html_cells: Iterable[str]) -> str:
    return f'<div class="row">{"".join(f"<div>{cell}</div>" for cell in html_cells)}</div>'


def render_groups(name: str, groups: Sequence[Group]) -> str:
    """Render each group as a section, under radio buttons that show all groups or one. `name` must be unique."""
    if not groups:
        return ""
    titles = [f"{group.title}: {len(group.html_rows):,}" for group in groups]
    buttons = [f'<label><input type="radio" name="{name}" checked> All</label>']
    rules, sections = [], []
    for number, (title, group) in enumerate(zip(titles, groups, strict=True), 1):
        buttons.append(f'<label><input type="radio" name="{name}" id="{name}{number}"> {escape(title)}</label>')
        rules.append(f"#{name}:has(#{name}{number}:checked) > section:not(:nth-of-type({number})) {{ display: none }}")
        note = group.note
        if len(group.html_rows) > MAX_CROPS_PER_GROUP:
            note += f" Only the first {MAX_CROPS_PER_GROUP:,} have a crop."
        sections.append(render_section(title, note, _render_batches(group.html_rows), level=3))
    navigation = f'<nav aria-label="Filter">{"".join(buttons)}</nav>'
    return f'<style>{"".join(rules)}</style><div id="{name}">{navigation}{"".join(sections)}</div>'


def _render_batches(html_rows: Sequence[str]) -> str:
    """Show the first rows, and put the rest in collapsed batches."""
    parts = list(html_rows[:_VISIBLE_ROW_COUNT])
    for start in range(_VISIBLE_ROW_COUNT, len(html_rows), _ROWS_PER_BATCH):
        batch = html_rows[start : start + _ROWS_PER_BATCH]
        parts.append(render_details(f"Show {start + 1:,} to {start + len(batch):,}", "".join(batch)))
    return "".join(parts)
