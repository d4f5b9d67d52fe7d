// A page's blocks as editable text, and each line's box on the image. Recognized text enters only as text nodes.

import { $, cloneTemplate, copyToClipboard, createElement, syncChildren } from "./dom.js";
import { formatTable } from "./formats.js";
import { getEditableLines, getSeparator } from "./model.js";
import { scrollToBox } from "./viewer.js";

const MIN_CHARACTER_SCORE = 0.8;
const MIN_LINE_CONFIDENCE = 0.5;
const KEY_STEPS = { ArrowUp: -1, ArrowDown: 1, Enter: 1 };
const IME_KEY_CODE = 229; // Safari clears `isComposing` before the Enter that ends a composition

const lineViews = new WeakMap();
const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;

function createCharacterNode({ text, score }) {
  return score >= MIN_CHARACTER_SCORE ? text : createElement("mark", { textContent: text, title: formatPercent(score) });
}

export const getTextFields = () => [...document.querySelectorAll(".text")];

function createLineView(line, { onEdit, onRemove }) {
  const element = cloneTemplate("#line");
  const field = Object.assign($(".text", element), { ariaLabel: "Line" });
  field.append(...(line.characters?.map(createCharacterNode) ?? [line.text]));
  const polygon = document.createElementNS("http://www.w3.org/2000/svg", "polygon");
  polygon.setAttribute("points", line.points.join(" "));
  const toggleClass = (name, isSet) => [element, polygon].forEach((node) => node.classList.toggle(name, Boolean(isSet)));

  function updateState() {
    const origin = line.source === "pdf" ? "The PDF's own text" : line.text && `${formatPercent(line.confidence)} confidence`;
    $(".confidence", element).textContent = line.isCorrected ? "Corrected" : origin;
    toggleClass("uncertain", !line.isCorrected && line.confidence < MIN_LINE_CONFIDENCE);
    toggleClass("corrected", line.isCorrected);
    toggleClass("blank", !line.text);
  }

  element.onpointerenter = polygon.onpointerenter = () => toggleClass("hovered", true);
  element.onpointerleave = polygon.onpointerleave = () => toggleClass("hovered", false);
  polygon.onclick = () => field.focus();
  field.onfocus = field.onblur = ({ type }) => {
    line.hasFocus = document.activeElement === field; // it stays true while another window is active
    toggleClass("focused", line.hasFocus);
    if (type === "focus") scrollToBox(polygon);
  };
  field.oninput = () => {
    Object.assign(line, { text: field.textContent.replace(/\s+/g, (space) => (/[\n\t]/.test(space) ? " " : space)).trim(), isCorrected: true });
    updateState();
    onEdit();
  };
  field.onkeydown = (event) => {
    if (!(event.key in KEY_STEPS) || event.isComposing || event.keyCode === IME_KEY_CODE) return;
    event.preventDefault();
    const fields = getTextFields();
    fields[fields.indexOf(field) + KEY_STEPS[event.key]]?.focus();
  };
  $(".line-tools", element).onmousedown = (event) => event.preventDefault(); // the tools are hidden on blur
  $("button", element).onclick = () => {
    field.blur(); // Firefox sends no blur event for a removed element
    onRemove(line, field);
  };
  updateState();
  return { element, polygon };
}

/** Show `blocks` in `parent`, and keep the caret. `actions` has the callbacks `onEdit` and `onRemove(line, field)`. */
export function renderBlocks(parent, blocks, actions) {
  const polygons = [];

  function renderLines(element, container) {
    getEditableLines(container).forEach((line, index, lines) => {
      if (!lineViews.has(line)) lineViews.set(line, createLineView(line, actions));
      element.append(getSeparator(lines[index - 1], line), lineViews.get(line).element);
      polygons.push(lineViews.get(line).polygon);
    });
    return element;
  }

  function renderTable(table) {
    const element = cloneTemplate("#table");
    const rows = Array.from({ length: table.row_count }, () => createElement("tr"));
    for (const cell of table.cells) {
      rows[cell.row].append(renderLines(createElement("td", { rowSpan: cell.row_span, colSpan: cell.column_span }), cell));
    }
    $("table", element).append(...rows);
    $("button", element).onclick = ({ target }) => copyToClipboard(formatTable(table), target);
    return element;
  }

  function renderBlock(block) {
    const tag = block.kind === "heading" ? `h${Math.min(block.level + 1, 6)}` : "p";
    const element = block.cells ? renderTable(block) : renderLines(createElement(tag), block);
    element.style.setProperty("--level", block.level ?? 1);
    return Object.assign(element, { className: block.kind });
  }

  const { activeElement } = document;
  const hadFocus = parent.contains(activeElement);
  const { anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
  const scrollTop = $("#pages").scrollTop;
  parent.replaceChildren(...blocks.map(renderBlock));
  $("#pages").scrollTop = scrollTop;
  syncChildren($("#boxes"), polygons);
  if (!hadFocus || !activeElement.isConnected) return;
  activeElement.focus();
  if (anchorNode?.isConnected) getSelection().setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
}
