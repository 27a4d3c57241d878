// The map on the page: which part is in view, and how mouse, touch and keys move it.
import { byId, counted, element, rounded } from "./dom.js";
import { PALETTE, paint } from "./paint.js";

const FILL = 0.84; // Of the canvas, when the whole map is in view.
const REACH = 16; // Pixels within which the pointer picks an object.
const STEP = 40;

const canvas = byId("map");
const pointers = new Map();
let result, scene, columns, bounds, view, frame;
let marked, pinned; // The object that the tip names, and the one that it goes back to when the pointer finds none.

export const nameOf = (embedding, at) => embedding.labels?.[at] ?? `Object ${at}`;

export function showMap(embedding) {
  result = embedding;
  const size = result.coordinates.length;
  const [xs, ys] = [new Float64Array(size), new Float64Array(size)];
  scene = { xs, ys, order: shuffled(size), colours: colourGroups(result.groups, size), labels: result.labels };
  const { dimensions } = result.options;
  for (const [place, id] of ["x", "y"].entries()) {
    byId(id).replaceChildren(...Array.from({ length: dimensions }, (_, axis) => new Option(axis + 1)));
    byId(id).selectedIndex = place;
  }
  byId("axes").hidden = dimensions < 3;
  chooseAxes();
}

/** Point out an object, moving the view if it lies outside. */
export function mark(at) {
  marked = pinned = at;
  if (at !== null) {
    // From the view, not the scene, which is a frame behind when keys come quickly.
    const [across, up] = [columns[0][at] - view.x, columns[1][at] - view.y].map((gap) => Math.abs(gap) / unit());
    if (across > canvas.clientWidth / 2 || up > canvas.clientHeight / 2) {
      [view.x, view.y] = [columns[0][at], columns[1][at]];
    }
  }
  redraw();
}

/** So that no group hides the others by coming last. */
function shuffled(size) {
  const order = new Uint32Array(size);
  for (let at = 0, state = 1; at < size; at++) {
    const other = (state = (state * 48271) % 2147483647) % (at + 1);
    order[at] = order[other];
    order[other] = at;
  }
  return order;
}

/** Fill in the legend, and tell each object's colour. As in the plots, the largest groups get the colours. */
function colourGroups(groups, size) {
  const sizes = new Map();
  for (const group of groups ?? []) sizes.set(group, (sizes.get(group) ?? 0) + 1);
  const names = [...sizes.keys()];
  const legend = names.sort((a, b) => sizes.get(b) - sizes.get(a)).slice(0, PALETTE.length - 1);
  const padded = (name) => name.replace(/[0-9]+/g, (digits) => digits.padStart(20, "0"));
  legend.sort((a, b) => (padded(a) > padded(b)) - (padded(a) < padded(b)));
  const places = new Map(legend.map((name, place) => [name, place]));
  if (names.length > legend.length) legend.push(counted(names.length - legend.length, "other group"));
  const items = legend.map((name) => element("li", {}, name));
  items.forEach((item, place) => item.style.setProperty("--colour", PALETTE[place]));
  byId("legend").replaceChildren(...items);
  return groups ? Uint8Array.from(groups, (group) => places.get(group) ?? places.size) : new Uint8Array(size);
}

function chooseAxes() {
  columns = ["x", "y"].map((id) => Float64Array.from(result.coordinates, (row) => row[byId(id).selectedIndex] ?? 0));
  bounds = columns.map((values) => [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b))));
  fit();
}

function fit() {
  const [x, y] = bounds.map(([low, high]) => (low + high) / 2);
  view = { x, y, zoom: 1 };
  mark(null);
}

/** The length that a pixel stands for, on both axes. */
function unit() {
  const [across, up] = bounds.map(([low, high]) => high - low);
  return (Math.max(across / canvas.clientWidth, up / canvas.clientHeight) || 0.01) / FILL / view.zoom;
}

function pan(across, down) {
  view.x -= across * unit();
  view.y += down * unit();
  redraw();
}

/** Keep the place under (x, y) where it is. */
function zoom(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const [across, down] = [x - canvas.clientWidth / 2, y - canvas.clientHeight / 2];
  pan(-across, -down);
  view.zoom = Math.min(Math.max(view.zoom * factor, 0.5), 1e9);
  pan(across, down);
}

function redraw() {
  frame ??= requestAnimationFrame(() => {
    frame = null;
    const [length, width, height] = [unit(), canvas.clientWidth, canvas.clientHeight];
    for (let at = 0; at < scene.xs.length; at++) {
      scene.xs[at] = width / 2 + (columns[0][at] - view.x) / length;
      scene.ys[at] = height / 2 - (columns[1][at] - view.y) / length;
    }
    paint(canvas, scene, { unit: length, marked });
    canvas.style.touchAction = view.zoom > 1 ? "none" : "pan-y"; // A finger must be able to scroll past it.
    showTip(width, height);
  });
}

function showTip(width, height) {
  const tip = byId("tip");
  if (marked === null) return tip.replaceChildren();
  const share = `${rounded(result.point_stress[marked], 2)}% of the stress`;
  const text = [nameOf(result, marked), result.groups?.[marked], share].filter(Boolean).join("\n");
  if (tip.textContent !== text) tip.textContent = text;
  const [x, y] = [Math.min(Math.max(scene.xs[marked], 0), width), Math.min(Math.max(scene.ys[marked], 0), height)];
  const side = (near, offset) => (near ? `${offset + 10}px` : "");
  const [isLeft, isHigh] = [x < width / 2, y < height / 2];
  Object.assign(tip.style, { left: side(isLeft, x), right: side(!isLeft, width - x) });
  Object.assign(tip.style, { top: side(isHigh, y), bottom: side(!isHigh, height - y) });
}

function hover({ offsetX, offsetY }) {
  let [nearest, least] = [pinned, REACH ** 2];
  for (let at = 0; at < scene.xs.length; at++) {
    const square = (scene.xs[at] - offsetX) ** 2 + (scene.ys[at] - offsetY) ** 2;
    if (square < least) [nearest, least] = [at, square];
  }
  if (nearest !== marked) {
    marked = nearest;
    redraw();
  }
}

canvas.onpointerdown = (event) => {
  pinned = null;
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  hover(event);
};
canvas.onpointermove = (event) => {
  const [before, now] = [pointers.get(event.pointerId), [event.offsetX, event.offsetY]];
  if (!before) return hover(event);
  pointers.set(event.pointerId, now);
  const other = [...pointers.values()].find((place) => place !== now);
  const apart = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
  if (other) zoom(apart(now) / apart(before), ...other);
  else pan(now[0] - before[0], now[1] - before[1]);
};
canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
canvas.onpointerleave = (event) => event.pointerType === "mouse" && marked !== pinned && mark(pinned);
canvas.onwheel = (event) => {
  if (event.deltaY > 0 && view.zoom <= 1 && !event.ctrlKey) return; // All is in view, so the page scrolls.
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / (event.deltaMode ? 10 : 300)), event.offsetX, event.offsetY);
};

const KEYS = {
  "+": () => zoom(1.5),
  "=": () => zoom(1.5),
  "-": () => zoom(1 / 1.5),
  0: fit,
  arrowleft: () => pan(STEP, 0),
  arrowright: () => pan(-STEP, 0),
  arrowup: () => pan(0, STEP),
  arrowdown: () => pan(0, -STEP),
  n: () => mark(((marked ?? -1) + 1) % scene.xs.length),
  p: () => mark((marked || scene.xs.length) - 1),
  escape: () => mark(null),
};
canvas.onkeydown = (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};
byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];
byId("zoom-reset").onclick = fit;
for (const [id, otherId] of [["x", "y"], ["y", "x"]]) {
  byId(id).onchange = ({ target }) => {
    if (target.value === byId(otherId).value) byId(otherId).value = target.value === "1" ? "2" : "1";
    chooseAxes();
  };
}
new ResizeObserver(() => scene && redraw()).observe(canvas);
