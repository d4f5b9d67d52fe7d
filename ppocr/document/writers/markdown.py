"""GitHub Flavored Markdown. Recognized text is escaped, so that it never becomes markup."""

import html
import io
import re
from collections.abc import Iterable
from typing import BinaryIO

from ppocr.document.continuation import BlockJoiner
from ppocr.document.markers import BULLET_MARKER, DECIMAL_MARKER
from ppocr.document.types import Block, Page, Table

# Characters are escaped only where they could be markup, which keeps the source readable.
_INLINE_MARKUP = re.compile(
    r"""[\\`*|]
    | (?<![^\W_])_ | _(?![^\W_])  # emphasis, except inside a word
    | <(?=\S) | &(?=\#?\w+;)      # HTML, autolinks and entities
    | (?<=\])[(:]                 # links, images and link definitions
    | (?<=\S)\$(?!\d)             # the end of a formula
    """,
    re.VERBOSE,
)
_BLOCK_MARKUP = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>]|[-+](?:[-\s]|$)|\[[ xX]\]))")
_CLOSING_HASHES = re.compile(r"(?<!\S)(?=#+$)")


class MarkdownWriter:
    """Writes pages to `file` as UTF-8, in order. A block that may continue is written with the next page."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._joiner = BlockJoiner()
        self._is_empty = True
        self._list_indents: list[int] = []  # the content offset of each open list item

    def add_page(self, page: Page) -> None:
        self._write_blocks(self._joiner.add_page(page))

    def add_comment(self, text: str) -> None:
        """Write an HTML comment, such as the name of the next input file. No block continues across it."""
        self._write_blocks(self._joiner.flush())
        self._list_indents = []
        self._write_markdown(f"<!-- {html.escape(' '.join(text.split()), quote=False)} -->")

    def close(self) -> None:
        """Write the withheld blocks. `file` stays open."""
        self._write_blocks(self._joiner.flush())

    def _write_blocks(self, blocks: list[Block]) -> None:
        for block in blocks:
            if block.kind == "list_item":
                is_in_list = bool(self._list_indents)
                self._write_markdown(self._render_list_item(block), is_adjacent=is_in_list)
            else:
                self._list_indents = []
                self._write_markdown(_render_block(block))

    def _render_list_item(self, block: Block) -> str:
        text, marker = block.text, "- "
        if match := DECIMAL_MARKER.match(text):
            text, marker = text[match.end() :], match[0].strip() + " "
        elif match := BULLET_MARKER.match(text):
            text = text[match.end() :]
        del self._list_indents[max(block.level - 1, 0) :]
        indent = self._list_indents[-1] if self._list_indents else 0
        self._list_indents.append(indent + len(marker))
        return " " * indent + marker + _escape_block(text)

    def _write_markdown(self, markdown: str, is_adjacent: bool = False) -> None:
        separator = "" if self._is_empty or is_adjacent else "\n"
        self._file.write(f"{separator}{markdown}\n".encode(errors="backslashreplace"))
        self._is_empty = False


def render_markdown(pages: Iterable[Page]) -> str:
    """Return `pages` as one document."""
    buffer = io.BytesIO()
    writer = MarkdownWriter(buffer)
    for page in pages:
        writer.add_page(page)
    writer.close()
    return buffer.getvalue().decode()


def _escape_inline(text: str) -> str:
    text = _INLINE_MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return text.replace("~", r"\~") if text.count("~") > 1 else text


def _escape_block(text: str) -> str:
    return _BLOCK_MARKUP.sub(r"\g<0>\\", _escape_inline(text))


def _render_block(block: Block) -> str:
    if isinstance(block, Table):
        has_merged_cells = any(cell.row_span > 1 or cell.column_span > 1 for cell in block.cells)
        return _render_html_table(block) if has_merged_cells else _render_pipe_table(block)
    text = block.text
    if block.kind == "heading":
        return "#" * max(block.level, 1) + " " + _CLOSING_HASHES.sub(r"\\", _escape_inline(text))
    if block.kind == "code":
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}\n{text}\n{fence}"
    return _escape_block(text)


def _render_pipe_table(table: Table) -> str:
    rows = [[_escape_inline(text) for text in row] for row in table.to_rows()]
    rows.insert(1, ["---"] * table.column_count)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _render_html_table(table: Table) -> str:
    header_row_count = max(cell.row_span for cell in table.cells if cell.row == 0)
    rows: list[list[str]] = [[] for _ in range(table.row_count)]
    for cell in table.cells:
        tag = "th" if cell.row < header_row_count < len(rows) else "td"
        spans = {"rowspan": cell.row_span, "colspan": cell.column_span}
        attributes = "".join(f' {name}="{span}"' for name, span in spans.items() if span > 1)
        rows[cell.row].append(f"<{tag}{attributes}>{html.escape(' '.join(cell.text.split()), quote=False)}</{tag}>")
    return "\n".join(["<table>", *(f"<tr>{''.join(row)}</tr>" for row in rows), "</table>"])
