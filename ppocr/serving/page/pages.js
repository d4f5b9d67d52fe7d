// The list of pages, and the queue that reads them. A page is an image, or one page of a file:
// { file, password, name, number, pageCount, imageUrl, width, height, dpi, blocks, pending, error }.

import { fetchResults, UnavailableError } from "./api.js";
import { compositionEnd } from "./dom.js";
import { applyRecord, toCorners } from "./model.js";

const PAGES_PER_REQUEST = 4; // the whole file is uploaded with each request

/** Pages are read in order, one request at a time. `onChange` gets the pages that changed, and any Error. */
export class PageList {
  all = [];
  #isReading = false;

  constructor(getOptions, onChange) {
    Object.assign(this, { getOptions, onChange });
  }

  addFiles(files) {
    const usedNames = new Set(this.all.map(({ name }) => name));
    const added = files.map(({ file, name: originalName }) => {
      let name = originalName;
      for (let suffix = 2; usedNames.has(name); suffix++) name = originalName.replace(/(\.\w+)?$/, ` (${suffix})$1`);
      usedNames.add(name);
      // Browsers disagree on the EXIF orientation of other formats, so the server sends those as it decoded them.
      const imageUrl = file.type === "image/jpeg" ? URL.createObjectURL(file) : null;
      return { file: new File([file], name, { type: file.type }), name, number: 1, imageUrl, blocks: [] };
    });
    this.all.push(...added);
    this.read(added);
    return added;
  }

  /** The pages keep their text until the new result arrives. */
  async read(pages) {
    for (const page of pages) Object.assign(page, { pending: Symbol(), error: null });
    this.onChange(pages);
    if (this.#isReading) return;
    this.#isReading = true;
    for (let first; (first = this.all.find(({ pending }) => pending)); ) {
      await this.#readBatch(this.all.filter(({ pending, file }) => pending && file === first.file).slice(0, PAGES_PER_REQUEST));
    }
    this.#isReading = false;
  }

  /** Return the lines in `crop`, a PNG of the page within `bounds`. */
  async readRegion(crop, bounds) {
    const { force_ocr, ...options } = this.getOptions();
    const files = new File([crop], "The box");
    const [{ lines = [], width }] = await fetchResults("v1/pages", { ...options, files });
    const region = toCorners(bounds);
    if (lines.length > 1) {
      const scale = (bounds.right - bounds.left) / width;
      const toPagePoint = ([x, y]) => [Math.round(bounds.left + scale * x), Math.round(bounds.top + scale * y)];
      return lines.map(({ words, ...line }) => ({ ...line, points: line.points.map(toPagePoint), region }));
    }
    // A single line is read without the detector, which may be what missed it.
    const [{ error, text, confidence, characters }] = await fetchResults("v1/read", { ...options, files });
    if (error) throw new Error(error);
    return text.trim() ? [{ text: text.trim().replaceAll("\n", " "), confidence, characters, points: region }] : [];
  }

  async #readBatch(batch) {
    const tokens = batch.map(({ pending }) => pending); // a page that is queued again meanwhile stays pending
    try {
      const [{ file, password }] = batch;
      const pages = batch.map(({ number }) => number).join();
      const fields = { ...this.getOptions(), files: file, password, pages, pictures: batch.some(({ imageUrl }) => !imageUrl) };
      const results = await fetchResults("v1/pages", fields).finally(() => compositionEnd);
      this.onChange(batch.flatMap((page, index) => this.#applyResult(page, results[index] ?? results[0], tokens[index])));
    } catch (error) {
      const failed = error instanceof UnavailableError ? this.all.filter(({ pending }) => pending) : batch;
      for (const page of failed) Object.assign(page, { pending: null, error: error.message });
      this.onChange(failed, error);
    }
  }

  /** Returns the page, and the other pages of its file if this is the first result to give their count. */
  #applyResult(page, record, token) {
    const index = this.all.indexOf(page);
    if (index < 0) return []; // it was removed, and is read again if that is undone
    if (page.pending === token) page.pending = null;
    page.error = record.error;
    page.imageUrl ??= record.picture;
    if (!record.error) applyRecord(page, record);
    if (page.pageCount || !record.pages) return [page];
    const { file, password, name, pageCount } = Object.assign(page, { pageCount: record.pages });
    const createPage = (_, offset) => ({ file, password, name, number: offset + 2, pageCount, blocks: [], pending: Symbol() });
    const others = Array.from({ length: pageCount - 1 }, createPage);
    this.all = this.all.toSpliced(index + 1, 0, ...others);
    return [page, ...others];
  }
}
