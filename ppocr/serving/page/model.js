// A page's blocks, and the user's edits to them.
//
// Blocks and cells are the server's records, with `lines` holding the line objects in place of their indices. A
// container is a cell, or a block that is not a table. An edited line is flagged `isCorrected`, `isAdded` or
// `isRemoved`. A removed line stays in its container, so that a new result does not bring it back.

const UNSPACED = /[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]/; // CJK scripts and their punctuation

const geometry = new OffscreenCanvas(1, 1).getContext("2d");
const boundsCache = new WeakMap();
const getContainers = ({ blocks }) => blocks.flatMap((block) => block.cells ?? [block]);
const getAllLines = (page) => getContainers(page).flatMap(({ lines }) => lines);
const hasText = ({ text, isRemoved }) => text && !isRemoved;

export const getLines = (page) => getAllLines(page).filter(hasText);
export const getTitle = ({ name, number, pageCount }) => (pageCount > 1 ? `${name}, page ${number}` : name);
export const toCorners = ({ left, top, right, bottom }) => [[left, top], [right, top], [right, bottom], [left, bottom]];

/** Return the page's rows of text, as the server would. */
export function getText(page) {
  return getLines(page).map(({ text, row }, index, lines) => (!index ? "" : row === lines[index - 1].row ? " " : "\n") + text).join("");
}

/** Return what separates two lines of a paragraph or cell. */
export function getSeparator(previous, line) {
  if (!previous) return "";
  return UNSPACED.test(previous.text.slice(-1) + line.text.slice(0, 1)) || /\w-$/.test(previous.text) ? "" : " ";
}

export function joinLines(container) {
  return container.lines.filter(hasText).map((line, index, lines) => getSeparator(lines[index - 1], line) + line.text).join("");
}

/** Return the lines to display. An empty cell gets an empty line to type in. */
export function getEditableLines(container) {
  const present = container.lines.filter(({ isRemoved }) => !isRemoved);
  const lines = present.filter(({ text, isCorrected }) => text || isCorrected);
  if (lines.length || container.kind) return lines;
  if (!present.length) container.lines.push((present[0] = { text: "", points: container.points, row: container.textRow }));
  return present;
}

export function getBounds({ points }) {
  if (boundsCache.has(points)) return boundsCache.get(points);
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, top, right, bottom] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  return boundsCache.set(points, { left, top, right, bottom, x: (left + right) / 2, y: (top + bottom) / 2 }).get(points);
}

function containsCenter(outer, inner) {
  const { x, y } = getBounds(inner);
  const { left, top, right, bottom } = getBounds(outer);
  return left <= x && x <= right && top <= y && y <= bottom && geometry.isPointInPath(new Path2D(`M${outer.points.join(" ")}Z`), x, y);
}

export const findOverlapping = (lines, shape) => lines.filter((line) => containsCenter(line, shape) || containsCenter(shape, line));

/** Whether `first` is above `second`, or to its left in the same row. Both are bounds. */
const precedes = (first, second) => first.y < second.top || (first.y < second.bottom && first.x < second.x);

/** Add an empty paragraph after the nearest block that precedes it. */
function insertParagraph({ blocks }, points) {
  const paragraph = { kind: "paragraph", points, lines: [] };
  const bounds = getBounds(paragraph);
  const distances = blocks.map(getBounds).map((other) => {
    const [dx, dy] = [Math.max(other.left - bounds.right, bounds.left - other.right, 0), Math.max(bounds.top - other.bottom, 0)];
    return precedes(other, bounds) ? dx + dy : Infinity;
  });
  const nearest = Math.min(...distances);
  blocks.splice(nearest === Infinity ? 0 : distances.lastIndexOf(nearest) + 1, 0, paragraph);
  return paragraph;
}

/** Insert `line` at the position of a line that it overlaps, or else into the container around it, or a new one. */
function insertLine(page, line) {
  const [overlapped] = findOverlapping(getAllLines(page).filter(({ text }) => text), line);
  const isTarget = (container) => (overlapped ? container.lines.includes(overlapped) : containsCenter(container, line));
  const { lines, textRow } = getContainers(page).find(isTarget) ?? insertParagraph(page, line.region ?? line.points);
  const bounds = getBounds(line);
  const neighbor = lines.find((other) => bounds.top < getBounds(other).y && getBounds(other).y < bounds.bottom);
  line.row = overlapped?.row ?? textRow ?? neighbor?.row ?? Symbol();
  lines.splice(overlapped ? lines.indexOf(overlapped) : lines.findLastIndex((other) => precedes(getBounds(other), bounds)) + 1, 0, line);
}

function deleteLines(page, lines) {
  for (const container of getContainers(page)) container.lines = container.lines.filter((line) => !lines.includes(line));
}

/** Add `lines` in place of those that they overlap. Returns a function that undoes it. */
export function addLines(page, lines) {
  const replaced = lines.flatMap((line) => findOverlapping(getLines(page), line));
  for (const line of replaced) line.isRemoved = true;
  for (const line of lines) insertLine(page, Object.assign(line, { isAdded: true }));
  return () => {
    deleteLines(page, lines);
    for (const line of replaced) line.isRemoved = false;
  };
}

/** Replace the page's blocks with those of `record`. Edited lines, and the one that has the caret, are kept. */
export function applyRecord(page, { lines, blocks, width, height, dpi }) {
  const kept = getAllLines(page).filter((line) => line.isCorrected || line.isAdded || line.isRemoved || line.hasFocus);
  const resolveLines = (container) => ({ ...container, lines: container.lines.map((index) => lines[index]) });
  Object.assign(page, { width, height, dpi, blocks: blocks.map(resolveLines) });
  for (const table of page.blocks.filter(({ cells }) => cells)) {
    const textRows = new Map(table.cells.filter((cell) => cell.lines.length).map((cell) => [cell.row, lines[cell.lines[0]].row]));
    table.cells = table.cells.map((cell) => ({ ...resolveLines(cell), textRow: textRows.get(cell.row) ?? `empty ${cell.row}` }));
  }
  for (const line of kept) insertLine(page, line);
  deleteLines(page, kept.flatMap((line) => findOverlapping(lines, line)));
}

/** Return the page as a record of /v1/pages, with the user's edits. */
export function toRecord(page) {
  const lines = [];
  let [row, previousRow] = [-1];

  function convertContainer({ textRow, ...container }, block) {
    const indices = container.lines.filter(hasText).map((line) => {
      const { text, points, vertical, source, isCorrected } = line;
      if (line.row !== previousRow) [row, previousRow] = [row + 1, line.row];
      const details = isCorrected ? { corrected: true } : { confidence: line.confidence, words: line.words };
      return lines.push({ text, points, row, block, source, vertical, ...details }) - 1;
    });
    return { ...container, text: joinLines(container), lines: indices };
  }

  const blocks = page.blocks.filter((block) => getLines({ blocks: [block] }).length).map((block, index) => {
    if (!block.cells) return convertContainer(block, index);
    const cells = block.cells.map((cell) => convertContainer(cell, index));
    return { ...block, text: toRows(block).map((texts) => texts.join("\t")).join("\n"), lines: cells.flatMap((cell) => cell.lines), cells };
  });
  const { name, number, pageCount, width, height, dpi } = page;
  return { name, page: number, pages: pageCount, width, height, dpi, text: getText(page), lines, blocks };
}

export function toRows(table) {
  const rows = Array.from({ length: table.row_count }, () => Array(table.column_count).fill(""));
  for (const cell of table.cells) rows[cell.row][cell.column] = joinLines(cell);
  return rows;
}
