// The cards of the pages, and the controls around them.

import { setApiKey, UnauthorizedError } from "./api.js";
import { getTextFields, renderBlocks } from "./blocks.js";
import { $, cloneTemplate, compositionEnd, copyToClipboard, syncChildren } from "./dom.js";
import { initFileInput } from "./files.js";
import { describeMissingPages, downloadPages, formatText } from "./formats.js";
import { addLines, findOverlapping, getBounds, getLines, getText, getTitle, toCorners } from "./model.js";
import { PageList } from "./pages.js";
import { cropImage, initViewer, showImage } from "./viewer.js";

const RESTRICTION_LABELS = { allow: "allowed characters", pattern: "pattern", lexicon: "lexicon" };

const getOptions = () => ({ ...Object.fromEntries(new FormData($("#options"))), thorough: $("#thorough").checked, force_ocr: $("#force-ocr").checked });
const pages = new PageList(getOptions, render);
const cards = new WeakMap();
const undoStack = [];
let currentPage = null;
let retryAction = null; // repeats the action that failed for lack of the API key

function showNotice(message) {
  Object.assign($("#notice"), { textContent: message ?? "", hidden: !message });
}

function promptForKey(error) {
  $("#key-form").hidden = false;
  $("#key-error").textContent = error.message;
  $("#key").focus();
  $("#key").select();
}

/** Run `action`, and show the notice that it returns or, after `failurePrefix`, its error. */
async function runAction(failurePrefix, action) {
  try {
    showNotice(await action());
  } catch (error) {
    showNotice(`${failurePrefix} ${error.message}`);
    if (!(error instanceof UnauthorizedError)) return;
    retryAction = () => runAction(failurePrefix, action);
    promptForKey(error);
  }
}

function readAgain(selectedPages = pages.all) {
  showNotice(null);
  pages.read(selectedPages);
}

function getCard(page) {
  if (cards.has(page)) return cards.get(page);
  const card = cloneTemplate("#card");
  $(".open", card).onclick = () => showPage(page);
  $(".copy", card).onclick = ({ target }) => copyToClipboard({ "text/plain": getText(page) }, target);
  $(".remove", card).onclick = () => removePages([page]);
  $(".error", card).onsubmit = (event) => {
    event.preventDefault();
    page.password = $(".error input", card).value || page.password;
    readAgain([page]);
  };
  cards.set(page, card);
  return card;
}

function renderCardHeader(page) {
  const card = getCard(page);
  const text = getText(page);
  const thumbnail = Object.assign($("img", card), { hidden: !page.imageUrl || !page.width });
  if (!thumbnail.hidden && !thumbnail.src) thumbnail.src = page.imageUrl;
  $(".title", card).title = getTitle(page);
  $(".name", card).textContent = page.name;
  $(".number", card).textContent = getTitle(page).slice(page.name.length);
  $(".preview", card).textContent = page.pending ? "Reading…" : text.slice(0, 100) || (page.error ? "Not read" : "No text found");
  $(".copy", card).hidden = !text;
  $(".error", card).hidden = !page.error;
  $(".error span", card).textContent = page.error ?? "";
  $(".error input", card).hidden = !page.error?.replace(page.name, "").includes("password");
}

function render(changedPages, error) {
  const { all } = pages;
  if (!all.includes(currentPage)) changedPages = [...changedPages, currentPage, (currentPage = all[0] ?? null)].filter(Boolean);
  syncChildren($("#pages"), all.map(getCard));
  for (const page of changedPages) {
    const card = Object.assign(getCard(page), { ariaCurrent: page === currentPage || null });
    renderCardHeader(page);
    if (page !== currentPage) {
      $(".blocks", card).replaceChildren();
      continue;
    }
    showImage(page.imageUrl);
    $("#boxes").setAttribute("viewBox", `0 0 ${page.width ?? 1} ${page.height ?? 1}`);
    renderBlocks($(".blocks", card), page.blocks, { onEdit: () => renderCardHeader(page), onRemove: removeLine });
  }
  const pendingCount = all.filter((page) => page.pending).length;
  const failedCount = all.filter((page) => page.error).length;
  const counts = [all.length && `${all.length - pendingCount - failedCount} read`, failedCount && `${failedCount} failed`, pendingCount && `${pendingCount} to go`];
  $("#status").textContent = counts.filter(Boolean).join(", ");
  $("#retry").hidden = !failedCount;
  $("#undo").hidden = !undoStack.length;
  $("#force-ocr").parentElement.hidden = !all.some(({ dpi }) => dpi);
  document.body.classList.toggle("empty", !all.length);
  if (error instanceof UnauthorizedError) promptForKey(error);
}

function showPage(page) {
  const previousPage = currentPage;
  currentPage = page;
  render([...new Set([previousPage ?? page, page])]);
  getCard(page).firstElementChild.scrollIntoView({ block: "nearest" });
}

function removePages(removed) {
  const index = pages.all.indexOf(removed[0]);
  undoStack.push([removed[0], () => {
    pages.all = pages.all.toSpliced(index, 0, ...removed);
    pages.read(removed.filter(({ pending }) => pending));
  }]);
  pages.all = pages.all.toSpliced(index, removed.length);
  showNotice(null);
  render([]);
  $("#undo").focus();
}

function removeLine(line, field) {
  const index = getTextFields().indexOf(field);
  line.isRemoved = true;
  undoStack.push([currentPage, () => (line.isRemoved = false)]);
  render([currentPage]);
  (getTextFields()[index] ?? $("#undo")).focus();
}

/** Read the region between `points`, grown to include the whole of each line that it replaces. */
function readSelection(points) {
  const page = currentPage;
  if (!page.width) return showNotice("This page has not been read yet.");
  const overlapped = findOverlapping(getLines(page), { points: toCorners(getBounds({ points })) });
  const bounds = getBounds({ points: [...points, ...overlapped.flatMap((line) => line.points)] });
  const crop = cropImage(bounds);
  showNotice("Reading the box…");
  runAction("The box was not read.", async () => {
    const lines = await pages.readRegion(await crop, bounds);
    if (!lines.length) return "No text was found in the box.";
    await compositionEnd;
    undoStack.push([page, addLines(page, lines)]);
    render([page]);
  });
}

function renderRestriction() {
  const labels = Object.entries(RESTRICTION_LABELS).filter(([field]) => getOptions()[field]).map(([, label]) => label);
  $("#restriction summary").textContent = labels.length ? `Restricted by ${labels.join(", ")}` : "Restrict the text";
  $("#restriction").classList.toggle("active", labels.length > 0);
}

initViewer(readSelection);
initFileInput((files, skippedCount) => {
  showNotice(skippedCount ? `${skippedCount} of the folder's files are not images or PDFs, and were skipped.` : null);
  if (files.length) showPage(pages.addFiles(files)[0]);
}, (error) => showNotice(`The folder cannot be read: ${error.message}`));

$("#retry").onclick = () => readAgain(pages.all.filter(({ error }) => error));
$("#key-form").onsubmit = (event) => {
  event.preventDefault();
  setApiKey($("#key").value);
  $("#key-form").hidden = true;
  $("#retry").onclick();
  retryAction?.();
  retryAction = null;
};
$("#options").oninput = renderRestriction;
$("#options").onreset = () => setTimeout(() => $("#options").requestSubmit()); // the fields are reset after this event
$("#options").onsubmit = (event) => {
  event.preventDefault();
  $("#restriction").open = false;
  renderRestriction();
  readAgain();
};
$("#downloads div").onclick = ({ target }) => {
  const format = target.closest("button")?.value;
  if (!format) return;
  $("#downloads").open = false;
  showNotice("Creating the file…");
  runAction("No file was created.", async () => {
    const warning = format === "pdf" ? null : describeMissingPages(pages.all);
    await downloadPages(format, pages.all, currentPage);
    return warning;
  });
};
$("#copy").onclick = ({ target }) => runAction("Nothing was copied.", () => {
  copyToClipboard({ "text/plain": formatText(pages.all) }, target);
  return describeMissingPages(pages.all);
});
$("#clear").onclick = () => removePages(pages.all);
$("#undo").onclick = () => {
  const [page, undo] = undoStack.pop();
  undo();
  showPage(page);
};
$("#thorough").onchange = $("#force-ocr").onchange = () => readAgain();
$("#notice").onclick = () => showNotice(null);
for (const type of ["pointerdown", "focusin", "keydown"]) {
  addEventListener(type, ({ target, key }) => {
    for (const menu of document.querySelectorAll("details")) if (key === "Escape" || !menu.contains(target)) menu.open = false;
  });
}
addEventListener("beforeunload", (event) => pages.all.some(getText) && event.preventDefault());
renderRestriction(); // a browser may restore the form on a reload
