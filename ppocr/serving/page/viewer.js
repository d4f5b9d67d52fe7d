// The image: zooming, and selecting a region with a mouse, a finger or the keyboard.

import { $ } from "./dom.js";

const MIN_DRAG_LENGTH = 12; // screen pixels; a shorter or thinner drag is a click
const MIN_DRAG_THICKNESS = 5;
const MAX_CROP_SIDE = 4000; // keeps a crop within the server's default limits
const ZOOM_STEP = 1.4;
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEP = 8; // screen pixels

const [viewport, stage, image, selection] = ["#viewport", "#stage", "#image", "#selection"].map((selector) => $(selector));
const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

let zoom = 1; // 1 fills the viewport's width
let corners = null; // two opposite corners of the selection, as fractions of the image's width and height
let isSelecting = false;

const getFitZoom = () => Math.min(1, (viewport.clientHeight * image.naturalWidth) / (viewport.clientWidth * image.naturalHeight));

function setZoom(requestedZoom) {
  const center = [viewport.scrollLeft + viewport.clientWidth / 2, viewport.scrollTop + viewport.clientHeight / 2];
  const previousWidth = stage.offsetWidth || 1;
  zoom = clamp(requestedZoom, Math.min(0.1, getFitZoom() || 1), Math.max(8, (2 * image.naturalWidth) / viewport.clientWidth));
  stage.style.width = `min(${100 * zoom}%, ${2 * Math.max(zoom, 1) * image.naturalWidth}px)`;
  const growth = stage.offsetWidth / previousWidth;
  viewport.scrollTo(growth * center[0] - viewport.clientWidth / 2, growth * center[1] - viewport.clientHeight / 2);
}

export function showImage(url) {
  if (image.getAttribute("src") === url) return;
  stage.hidden = true;
  setSelecting(false);
  if (url) image.src = url;
  else image.removeAttribute("src");
}

/** Scroll the viewport, and no other element, until `box` is visible. */
export function scrollToBox(box) {
  const [inner, outer] = [box, viewport].map((element) => element.getBoundingClientRect());
  if (inner.top < outer.top || inner.bottom > outer.bottom) viewport.scrollTop += inner.top - outer.top - outer.height / 3;
  if (inner.left < outer.left || inner.right > outer.right) viewport.scrollLeft += inner.left - outer.left - 20;
}

/** Return the promise of a PNG of the image within `bounds`, which are in its pixels. */
export function cropImage({ left, top, right, bottom }) {
  const [width, height] = [right - left, bottom - top];
  const scale = Math.min(1, MAX_CROP_SIDE / Math.max(width, height));
  const canvas = new OffscreenCanvas(Math.ceil(width * scale) || 1, Math.ceil(height * scale) || 1);
  canvas.getContext("2d").drawImage(image, left, top, width, height, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

function toFractions({ clientX, clientY }) {
  const { left, top, width, height } = image.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height];
}

function setCorners(fractions) {
  corners = fractions?.map((corner) => corner.map((fraction) => clamp(fraction, 0, 1)));
  const [[x0, y0], [x1, y1]] = corners ?? [[0, 0], [0, 0]];
  const rectangle = { left: Math.min(x0, x1), top: Math.min(y0, y1), width: Math.abs(x1 - x0), height: Math.abs(y1 - y0) };
  const sides = [rectangle.width * image.width, rectangle.height * image.height];
  selection.hidden = Math.max(...sides) < MIN_DRAG_LENGTH || Math.min(...sides) < MIN_DRAG_THICKNESS;
  for (const [property, fraction] of Object.entries(rectangle)) selection.style[property] = `${100 * fraction}%`;
}

function setSelecting(isOn) {
  isSelecting = isOn;
  $("#select").ariaPressed = isOn;
  $("#viewer").classList.toggle("selecting", isOn);
  $("#hint").textContent = isOn ? "Drag a box, or use the arrow keys: Shift resizes, Enter reads." : "Drag a box around text to read it.";
  setCorners(null);
}

/** `onSelect` gets two opposite corners of the selected region, in the image's pixels. */
export function initViewer(onSelect) {
  function finishSelection() {
    if (!selection.hidden) onSelect(corners.map(([x, y]) => [Math.round(x * image.naturalWidth), Math.round(y * image.naturalHeight)]));
    setSelecting(false);
  }

  let dragStart = null;
  stage.onpointerdown = (event) => {
    const isScrolling = event.pointerType !== "mouse" && !isSelecting;
    dragStart = event.button || isScrolling || !event.isPrimary ? null : toFractions(event);
    if (dragStart) setCorners(null);
  };
  addEventListener("pointermove", (event) => dragStart && setCorners([dragStart, toFractions(event)]));
  addEventListener("pointercancel", () => (dragStart = null));
  addEventListener("pointerup", () => {
    if (dragStart) finishSelection();
    dragStart = null;
  });

  $("#select").onclick = (event) => {
    setSelecting(!isSelecting);
    if (!isSelecting || event.detail) return; // `detail` is 0 if the keyboard activated the button
    const { left, top } = stage.getBoundingClientRect();
    const [clientX, clientY] = [left + viewport.scrollLeft + KEY_STEP, top + viewport.scrollTop + KEY_STEP];
    setCorners([toFractions({ clientX, clientY }), toFractions({ clientX: clientX + 160, clientY: clientY + 32 })]);
    viewport.focus();
  };
  viewport.onkeydown = (event) => {
    if (!isSelecting || !corners || !(event.key in ARROW_DIRECTIONS || ["Enter", "Escape"].includes(event.key))) return;
    event.preventDefault();
    if (event.key === "Enter") return finishSelection();
    if (event.key === "Escape") return setSelecting(false);
    const [dx, dy] = ARROW_DIRECTIONS[event.key].map((sign, axis) => (sign * KEY_STEP) / [image.width, image.height][axis]);
    setCorners(corners.map(([x, y], index) => (index || !event.shiftKey ? [x + dx, y + dy] : [x, y])));
    if (!selection.hidden) scrollToBox(selection);
  };

  image.onload = () => {
    stage.hidden = false;
    setZoom(1);
    viewport.scrollTo(0, 0);
  };
  $("#zoom-in").onclick = () => setZoom(zoom * ZOOM_STEP);
  $("#zoom-out").onclick = () => setZoom(Math.min(zoom, stage.offsetWidth / viewport.clientWidth) / ZOOM_STEP);
  $("#fit").onclick = () => {
    setZoom(0); // removes a horizontal scroll bar, which takes some of the height
    setZoom(getFitZoom());
  };
  $("#fit-width").onclick = () => setZoom(1);
  viewport.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return; // also set for a touchpad's pinch
    event.preventDefault();
    setZoom(zoom * ZOOM_STEP ** clamp(-event.deltaY / 40, -1, 1));
  }, { passive: false });
  let pinchDistance = 0;
  for (const type of ["touchstart", "touchmove"]) {
    viewport.addEventListener(type, (event) => {
      if (event.touches.length !== 2) return;
      const [first, second] = event.touches;
      const distance = Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY);
      if (type === "touchmove" && pinchDistance) setZoom((zoom * distance) / pinchDistance);
      pinchDistance = distance;
    }, { passive: true });
  }
  showImage(undefined);
}
