export const $ = (selector, parent = document) => parent.querySelector(selector);
export const cloneTemplate = (selector) => $(selector).content.firstElementChild.cloneNode(true);
export const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** Like `replaceChildren`, but a child that is already in position is not moved, so it keeps the focus. */
export function syncChildren(parent, children) {
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** Copy `contents`, which maps MIME types to strings. `navigator.clipboard` is unavailable over plain HTTP. */
export function copyToClipboard(contents, button) {
  document.oncopy = (event) => {
    for (const [type, content] of Object.entries(contents)) event.clipboardData.setData(type, content);
    event.preventDefault();
  };
  getSelection().selectAllChildren(button); // the command may be disabled without a selection
  const isCopied = document.execCommand("copy");
  getSelection().removeAllRanges();
  document.oncopy = null;
  button.dataset.label ??= button.textContent;
  button.textContent = isCopied ? "Copied" : "Not copied";
  setTimeout(() => (button.textContent = button.dataset.label), 1200);
}

/** Settles once no input method is composing text. Moving an element would discard its composition. */
export let compositionEnd = Promise.resolve();
addEventListener("compositionstart", () => {
  compositionEnd = new Promise((resolve) => {
    for (const type of ["compositionend", "focusout"]) addEventListener(type, () => setTimeout(resolve), { once: true });
  });
});
