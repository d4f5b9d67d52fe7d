// Files that are chosen, dropped or pasted.

import { $ } from "./dom.js";

const SUPPORTED_SUFFIX = /\.(pdf|jpe?g|jfif|png|webp|tiff?|bmp|gif|p[bgnp]m|avif|hei[cf]|hif|jp[2fx]|j2k)$/i;

const attachNames = (files) => [...files].map((file) => ({ file, name: file.name }));

/** Return the files at any depth of a dropped directory, each named by its path. */
async function listFiles(entry) {
  if (entry.isFile) return [{ file: await new Promise(entry.file.bind(entry)), name: entry.fullPath.slice(1) }];
  const reader = entry.createReader();
  const entries = [];
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) entries.push(...batch);
  entries.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  return (await Promise.all(entries.filter(({ name }) => !name.startsWith(".")).map(listFiles))).flat();
}

/** `onFiles` gets a list of { file, name }, and the number of unsupported files in the dropped directories. */
export function initFileInput(onFiles, onError) {
  async function handleDrop({ items }) {
    const dropped = [...items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    const lists = await Promise.all(dropped.map(([entry, file]) => (entry?.isDirectory ? listFiles(entry) : attachNames([file]))));
    const supported = lists.flatMap((list, index) => list.filter(({ name }) => !dropped[index][0]?.isDirectory || SUPPORTED_SUFFIX.test(name)));
    onFiles(supported, lists.flat().length - supported.length);
  }

  $("#choose").onclick = $("#drop").onclick = () => $("#files").click();
  $("#files").onchange = ({ target }) => {
    onFiles(attachNames(target.files));
    target.value = "";
  };
  document.addEventListener("paste", ({ clipboardData, target }) => {
    // Office programs copy cells and paragraphs as both text and an image. In a text field, the text is intended.
    const isText = target.closest?.("input, textarea, .text") && clipboardData.types.includes("text/plain");
    if (!isText && clipboardData.files.length) onFiles(attachNames(clipboardData.files));
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") handleDrop(event.dataTransfer).catch(onError);
    });
  }
}
