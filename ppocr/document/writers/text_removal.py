"""Removing the invisible text that another OCR program added to a PDF page."""

import zlib
from decimal import Decimal
from typing import Any

import pikepdf
from pikepdf import Name

from ppocr.document.writers.pdf_document import get_visible_box, make_compressed_stream

_FILL_MODE, _INVISIBLE_MODE = 0, 3
_SHOW_OPERATORS = frozenset({"Tj", "TJ", "'", '"'})
_POSITION_OPERATORS = frozenset({"Td", "TD", "Tm", "T*", "'", '"', "ET"})
_MASK_KEYS = "/ImageMask", "/Mask", "/SMask", "/SMaskInData", "/OC"
_MAX_FORM_DEPTH = 16
_MAX_UNCOVERED_MARGIN = 3  # points


def remove_invisible_text(pdf: pikepdf.Pdf, page: pikepdf.Page) -> None:
    """Remove the text that is in rendering mode 3, also in form XObjects, or under an image of the whole page."""
    content = _filter_content(page.obj, page.obj.get(Name.Resources), 0, set(), 0)
    if content is not None:
        page.obj.Contents = make_compressed_stream(pdf, content)


def _filter_content(
    owner: pikepdf.Object, resources: pikepdf.Object | None, mode: object, visited: set[tuple[int, int]], depth: int
) -> bytes | None:
    """Return the content of a page or form without its invisible text, or None if it has none.

    Args:
        owner: The page or form. The forms that it draws are changed in place.
        resources: The resource dictionary that applies to it.
        mode: The text rendering mode that it inherits.
        visited: The forms that have been filtered already.
        depth: The number of forms that enclose it.
    """
    instructions = pikepdf.parse_content_stream(owner)
    covered_count = _count_covered_instructions(pikepdf.Page(owner), instructions) if depth == 0 else 0
    saved_modes = []
    removable: set[int] = set()
    pending: list[int] = []  # invisible text stays if it advances the position of visible text
    for index, instruction in enumerate(instructions):
        operator, operands = str(instruction.operator), instruction.operands
        if operator in _POSITION_OPERATORS:
            removable.update(pending)
            pending = []
        if operator in _SHOW_OPERATORS:
            if mode == _INVISIBLE_MODE or (index < covered_count and mode == _FILL_MODE):
                pending.append(index)
            else:
                pending = []
        elif operator == "Tr" and operands:
            mode = operands[0]
        elif operator == "q":
            saved_modes.append(mode)
        elif operator == "Q" and saved_modes:
            mode = saved_modes.pop()
        elif operator == "Do" and operands and depth < _MAX_FORM_DEPTH:
            form = _find_xobject(resources, operands[0], Name.Form)
            if form is not None and form.objgen not in visited:
                visited.add(form.objgen)
                content = _filter_content(form, form.get(Name.Resources, resources), mode, visited, depth + 1)
                if content is not None:
                    form.write(zlib.compress(content), filter=Name.FlateDecode)
    if not removable:
        return None
    for index in removable:  # an empty string keeps the side effects of ' and "
        instruction = instructions[index]
        empty_text = pikepdf.Array() if str(instruction.operator) == "TJ" else pikepdf.String("")
        emptied_operands = [*list(instruction.operands)[:-1], empty_text]
        instructions[index] = pikepdf.ContentStreamInstruction(emptied_operands, instruction.operator)
    return pikepdf.unparse_content_stream(instructions)


def _count_covered_instructions(page: pikepdf.Page, instructions: list[Any]) -> int:
    """Return the index of the last instruction that paints an opaque, unclipped image over the whole page, or 0."""
    (left, bottom, right, top), margin = get_visible_box(page), _MAX_UNCOVERED_MARGIN
    inner_box = pikepdf.Rectangle(left + margin, bottom + margin, right - margin, top - margin)
    matrix, may_show_through, saved_states, covered_count = pikepdf.Matrix(), False, [], 0
    for index, instruction in enumerate(instructions):
        operator, operands = str(instruction.operator), instruction.operands
        if operator == "q":
            saved_states.append((matrix, may_show_through))
        elif operator == "Q" and saved_states:
            matrix, may_show_through = saved_states.pop()
        elif operator == "cm" and len(operands) == 6 and all(isinstance(value, int | Decimal) for value in operands):
            matrix = pikepdf.Matrix(*map(float, operands)) @ matrix
        elif operator in ("W", "W*", "gs"):
            may_show_through = True
        elif operator == "Do" and operands and not may_show_through:
            image = _find_xobject(page.obj.get(Name.Resources), operands[0], Name.Image)
            is_opaque = image is not None and not any(image.get(key) is not None for key in _MASK_KEYS)
            if is_opaque and inner_box <= matrix.transform(pikepdf.Rectangle(0, 0, 1, 1)):
                covered_count = index
    return covered_count


def _find_xobject(resources: pikepdf.Object | None, name: object, subtype: Name) -> pikepdf.Stream | None:
    xobjects = resources.get(Name.XObject) if isinstance(resources, pikepdf.Dictionary) else None
    if not isinstance(xobjects, pikepdf.Dictionary) or not isinstance(name, Name):
        return None
    xobject = xobjects.get(name)
    return xobject if isinstance(xobject, pikepdf.Stream) and xobject.get(Name.Subtype) == subtype else None
