// The pages, with the user's edits, in each format that can be copied or downloaded.

import { postForm } from "./api.js";
import { createElement } from "./dom.js";
import { getLines, getText, getTitle, joinLines, toRecord, toRows } from "./model.js";

const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
const SIGNED_NUMBER = /^[-+][$€£¥]? ?[\d.,]*%?$|^-+$/;
const AMOUNT = /^-?(0|[1-9]\d{0,8}|[1-9]\d{0,2}(,\d{3}){1,3})(\.\d{1,3})?%?$/; // a spreadsheet loses none of its digits
const TEXT_CELL_ATTRIBUTES = String.raw` style="mso-number-format:'\@'" sdnum="1033;0;@"`; // for Excel and LibreOffice
const MAX_LITERAL_LENGTH = 255; // in an Excel formula

const quoteField = (text) => `"${text.replaceAll('"', '""')}"`;
const escapeHtml = (text) => createElement("p", { textContent: text }).innerHTML;
// A spreadsheet evaluates a cell that starts like a formula. An apostrophe keeps it text.
const escapeFormula = (text) => (FORMULA.test(text) && !SIGNED_NUMBER.test(text) ? `'${text}` : text);
const formatField = (text) => quoteField(escapeFormula(text));
// ="007" is shown as 007, where a spreadsheet would make 7 of "007", and a date of "1-2".
const formatLiteral = (text) => (text && text.length <= MAX_LITERAL_LENGTH ? quoteField(`=${quoteField(text)}`) : formatField(text));

const getError = (page) => page.error ?? (page.width ? undefined : "not read yet");
const toJsonFile = (results) => new File([JSON.stringify({ results })], "pages.json", { type: "application/json" });

/** Return the table's clipboard contents. The HTML keeps merged cells, and `007` as text. */
export function formatTable(table) {
  const htmlRows = Array(table.row_count).fill("");
  for (const cell of table.cells) {
    const text = escapeFormula(joinLines(cell));
    const attributes = `rowspan="${cell.row_span}" colspan="${cell.column_span}"${AMOUNT.test(text) ? "" : TEXT_CELL_ATTRIBUTES}`;
    htmlRows[cell.row] += `<td ${attributes}>${escapeHtml(text)}</td>`;
  }
  const formatTsvField = (text) => (text.includes('"') ? formatField(text) : escapeFormula(text));
  return {
    "text/plain": toRows(table).map((texts) => texts.map(formatTsvField).join("\t")).join("\n"),
    "text/html": `<meta charset="utf-8"><table>${htmlRows.map((row) => `<tr>${row}</tr>`).join("")}</table>`,
  };
}

/** Return the text of all pages. A page without text is named in brackets, with the cause. */
export function formatText(pages) {
  if (!pages.some(getText)) throw new Error("There is no text.");
  const texts = pages.map((page) => getText(page) || `[${getTitle(page)}: ${getError(page)?.replace(`${page.name}: `, "") ?? "no text found"}]`);
  return texts.join(texts.some((text) => text.includes("\n")) ? "\n\n" : "\n");
}

function formatLines(pages, formatCell) {
  const rows = pages.flatMap((page) => {
    const lines = getLines(page);
    return (lines.length ? lines : [{ text: "" }]).map(({ text, confidence, isCorrected }) =>
      [formatCell(page.name), page.number, formatCell(text), isCorrected ? "" : confidence, formatField(getError(page) ?? "")].join());
  });
  // The byte order mark makes Excel read the file as UTF-8.
  return new Blob(["\ufeff", ...["name,page,text,confidence,error", ...rows].map((row) => `${row}\r\n`)], { type: "text/csv" });
}

function convertPages(pages, format) {
  const records = pages.filter(({ width }) => width).map(toRecord);
  const blocks = records.flatMap((record) => record.blocks);
  if (!blocks.length) throw new Error("There is no text.");
  if (format !== "markdown" && !blocks.some(({ cells }) => cells)) throw new Error("No table was found.");
  return postForm("v1/convert", { files: toJsonFile(records), format });
}

function createPdf(allPages, { file, password }) {
  const pages = allPages.filter((page) => page.file === file);
  const unread = pages.find(({ width }) => !width);
  if (unread) throw new Error(`${getTitle(unread)} has not been read. Wait for it, retry it or remove it.`);
  const starts = pages.filter(({ number }, index) => pages[index - 1]?.number !== number - 1);
  const ends = pages.filter(({ number }, index) => pages[index + 1]?.number !== number + 1);
  const ranges = starts.map(({ number }, index) => `${number}-${ends[index].number}`).join();
  return postForm("v1/pdf", { files: file, password, pages: ranges, text: toJsonFile(pages.map(toRecord)) });
}

// Each format's file name suffix, and the function that creates its content.
const FORMATS = {
  text: [".txt", (pages) => new Blob([formatText(pages), "\n"], { type: "text/plain" })],
  markdown: [".md", (pages) => convertPages(pages, "markdown")],
  xlsx: [".xlsx", (pages) => convertPages(pages, "xlsx")],
  csv: [".csv", (pages) => convertPages(pages, "csv")],
  lines: [".lines.csv", (pages) => formatLines(pages, formatField)],
  literals: [".lines-for-spreadsheets.csv", (pages) => formatLines(pages, formatLiteral)],
  json: [".json", (pages) => toJsonFile(pages.map((page) => ({ ...toRecord(page), error: getError(page) })))],
  pdf: [".searchable.pdf", createPdf],
};

/** Return a warning that names the pages that have not been read, if there are any. */
export function describeMissingPages(pages) {
  const titles = pages.filter(({ width }) => !width).map(getTitle);
  return titles.length ? `Not read, and so missing: ${titles.slice(0, 5).join("; ")}${titles.length > 5 ? ` and ${titles.length - 5} more` : ""}.` : null;
}

export async function downloadPages(format, pages, currentPage) {
  const [suffix, createContent] = FORMATS[format];
  const isOneFile = format === "pdf" || pages.every(({ file }) => file === currentPage.file);
  const stem = isOneFile ? currentPage.name.replace(/\.\w+$/, "") : "ocr";
  const href = URL.createObjectURL(await createContent(pages, currentPage));
  createElement("a", { href, download: stem + suffix }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
