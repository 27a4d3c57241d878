// Draws a scene, which scene.js puts together, with either pen.
import { listed, rounded, shortened } from "./dom.js";
import { outlineOf, tipOf } from "./overlays.js";
import { circle, widthOf } from "./pens.js";
import { nameOf, neighboursOf } from "./points.js";

export const [INK, MUTED] = ["#1c2430", "#5b6675"];
const MARKED = "#d55e00";
const SAME_SPOT = 2; // Pixels.
const MOST_LABELS = 150; // With more spots in view, names would hide the map.
const MOST_LABELS_UNDER_OVERLAYS = 25;
const MOST_STROKES = 10_000; // Of more edges or raters in view, an even sample is drawn.
const LINE_HEIGHT = 14;

const sampled = (items) => items.filter((_, place) => place % Math.ceil(items.length / MOST_STROKES) === 0);
export const coincide = ({ xs, ys }, a, b) => Math.abs(xs[a] - xs[b]) + Math.abs(ys[a] - ys[b]) < SAME_SPOT;
const tenths = (number) => Math.round(10 * number) / 10;

/** Whether so many spots in view get their names. */
export const isNamed = ({ arrows, ellipses }, spots) =>
  spots <= (arrows.length + ellipses.length ? MOST_LABELS_UNDER_OVERLAYS : MOST_LABELS);

/** The longest step of 1, 2 or 5 times a power of ten that spans at most 100 pixels. */
export function roundLength(unit) {
  const power = 10 ** Math.floor(Math.log10(100 * unit));
  return power * ([5, 2].find((step) => step * power <= 100 * unit) ?? 1);
}

/** Draw the scene with a ring around the `marked` point, and return the points' pixels. */
export function paint(pen, scene, view, marked) {
  const [width, height] = view.size;
  const { xs, ys } = view.project(scene.places);
  const isVisible = (at) => xs[at] >= 0 && xs[at] < width - 2 && ys[at] >= 0 && ys[at] < height - 2;
  const visible = scene.order.filter(isVisible);
  const radius = Math.max(1.5, Math.min(5, 28 / Math.cbrt(visible.length)));
  const frame = { xs, ys, width, height, isVisible, radius, pixel: (at) => `${tenths(xs[at])} ${tenths(ys[at])}` };
  const names = new Names(pen, width, height);
  const neighbours = neighboursOf(scene.edges, marked);

  for (const ellipse of scene.ellipses) paintEllipse(pen, ellipse, view);
  if (scene.edges) paintEdges(pen, scene.edges, frame, neighbours.length ? 0.2 : 0.45);
  for (const at of neighbours) pen.shape(`M${frame.pixel(marked)}L${frame.pixel(at)}`, { stroke: MARKED, width: 2 });
  if (scene.drift) paintDrift(pen, view.project(scene.drift), visible, frame);
  paintMarks(pen, scene, frame);
  pen.dots({ xs, ys, visible, ...scene.colouring }, radius, visible.length > MOST_LABELS ? 0.75 : 1);
  const spots = spotsOf(visible, frame);
  const hasNames = spots && isNamed(scene, spots.length);
  // The marked point and its neighbours are named first, and also in a crowd.
  const leading = marked === null ? [] : [marked, ...neighbours].filter(isVisible).slice(0, MOST_LABELS);
  const leadingSpots = new Set(leading.map((at) => spots?.find((spot) => spot.includes(at)) ?? [at]));
  for (const [at] of hasNames ? spots : [])
    names.taken.push([xs[at] - radius, ys[at] - radius, 2 * radius, 2 * radius]);
  for (const spot of leadingSpots) nameSpot(names, scene.result, spot, frame, spot.includes(marked) ? 8 : 4);
  paintArrows(pen, scene, view, names);
  for (const spot of spots ?? []) {
    if (spot.length > 1) pen.shape(circle(xs[spot[0]], ys[spot[0]], radius + 2), { stroke: INK });
    if (hasNames && !leadingSpots.has(spot)) nameSpot(names, scene.result, spot, frame, 4);
  }
  paintScale(pen, view.unit, height);
  if (scene.turns) paintTripod(pen, scene.axes, view);
  if (marked !== null) pen.shape(circle(xs[marked], ys[marked], radius + 5), { stroke: INK, width: 2 });
  return { xs, ys };
}

/** Each name goes to the first side of its place where it covers no other name and no dot. */
class Names {
  taken = [];

  constructor(pen, width, height) {
    this.pen = pen;
    this.width = width;
    this.height = height;
  }

  /** A negative `distance` tries the left first. */
  add(name, x, y, distance, colour) {
    const text = shortened(name, 40);
    const length = widthOf(text);
    const overlap = (a, b) => a[0] < b[0] + b[2] && b[0] < a[0] + a[2] && a[1] < b[1] + b[3] && b[1] < a[1] + a[3];
    const isInside = (/** @type {number[]} */ [left, top]) =>
      left >= 0 && left + length <= this.width && top >= 0 && top + LINE_HEIGHT <= this.height;
    const gap = Math.abs(distance);
    const sides = [
      [gap, 0],
      [-gap - length, 0],
    ];
    const box = [...(distance < 0 ? sides.reverse() : sides), [-length / 2, -gap - 5], [-length / 2, gap + 5]]
      .map(([across, down]) => [x + across, y + down - LINE_HEIGHT / 2, length, LINE_HEIGHT])
      .find((spot) => isInside(spot) && !this.taken.some((other) => overlap(spot, other)));
    if (!box) return;
    this.taken.push(box);
    this.pen.text(text, box[0], box[1] + LINE_HEIGHT / 2, colour);
  }
}

/** The objects in view, gathered where they lie on one another. Null if the spots are too many to name. */
function spotsOf(visible, pixels) {
  const spots = [];
  for (const at of visible) {
    const spot = spots.find(([first]) => coincide(pixels, first, at));
    if (spot) spot.push(at);
    else if (spots.push([at]) > MOST_LABELS) return null;
  }
  return spots;
}

function nameSpot(names, result, spot, { xs, ys, radius }, gap) {
  const first = spot
    .toSorted((a, b) => a - b)
    .slice(0, 2)
    .map((at) => shortened(nameOf(result, at), spot.length > 1 ? 12 : 40));
  names.add(listed(first, 2, spot.length), xs[spot[0]], ys[spot[0]], radius + gap, INK);
}

/** An edge may cross the view unless both its ends lie beyond one side. */
function paintEdges(pen, { first, second }, { xs, ys, width, height, pixel }, opacity) {
  const spans = (a, b, length) => Math.max(a, b) >= 0 && Math.min(a, b) < length;
  const mayCross = (a, b) => spans(xs[a], xs[b], width) && spans(ys[a], ys[b], height);
  const inView = [...first.keys()].filter((edge) => mayCross(first[edge], second[edge]));
  const strokes = sampled(inView).map((edge) => `M${pixel(first[edge])}L${pixel(second[edge])}`);
  // Many short paths are drawn far sooner than one long one.
  for (let start = 0; start < strokes.length; start += 50) {
    pen.shape(strokes.slice(start, start + 50).join(""), {
      stroke: MUTED,
      opacity,
      width: strokes.length > 2000 ? 0.5 : 1,
    });
  }
}

/** A cross for each rater, and a frame around each fixed object. */
function paintMarks(pen, { places, order, fixed }, { isVisible, pixel, radius }) {
  const raters = Array.from({ length: places.length - order.length }, (_, rater) => order.length + rater);
  const [half, side] = [radius + 2, 2 * radius + 4];
  const marks = (points, outline) =>
    sampled(points.filter(isVisible))
      .map((at) => `M${pixel(at)}${outline}`)
      .join("");
  if (raters.length) pen.shape(marks(raters, "m-3.5 0h7m-3.5 -3.5v7"), { stroke: MUTED, opacity: 0.8 });
  if (fixed.length) pen.shape(marks(fixed, `m${-half} ${-half}h${side}v${side}h${-side}z`), { stroke: INK });
}

function arrowPath(x, y, endX, endY, head) {
  const angle = Math.atan2(endY - y, endX - x);
  const barb = (turn) => `M${endX} ${endY}l${-head * Math.cos(angle + turn)} ${-head * Math.sin(angle + turn)}`;
  return `M${x} ${y}L${endX} ${endY}${barb(0.4)}${barb(-0.4)}`;
}

function paintDrift(pen, ends, visible, { xs, ys }) {
  const arrows = [...sampled(visible)].map((at) => arrowPath(xs[at], ys[at], ends.xs[at], ends.ys[at], 5));
  pen.shape(arrows.join(""), { stroke: MUTED });
}

function paintEllipse(pen, ellipse, view) {
  const { long, short, angle } = outlineOf(ellipse, view.directions);
  const [[x, y], a, b] = [view.pixelOf(ellipse.centre), long / view.unit, short / view.unit];
  const [across, down] = [a * Math.cos(angle), -a * Math.sin(angle)];
  const half = (side) => `a${a} ${b} ${(-180 * angle) / Math.PI} 0 0 ${2 * side * across} ${2 * side * down}`;
  const data = `M${x - across} ${y - down}${half(1)}${half(-1)}`;
  pen.shape(data, { fill: ellipse.colour, opacity: 0.08 });
  pen.shape(data, { stroke: ellipse.colour });
}

/** From the objects' centroid. A correlation of 1 has the same length on any map. */
function paintArrows(pen, { arrows, centroid }, view, names) {
  const fullLength = 0.42 * Math.min(...view.size) * view.magnification;
  for (const arrow of arrows) {
    const [[x, y], [across, up]] = [view.pixelOf(centroid), tipOf(arrow, view.directions)];
    const [endX, endY, angle] = [x + fullLength * across, y - fullLength * up, Math.atan2(-up, across)];
    const stroke = arrow.isFeature ? MUTED : INK;
    pen.shape(arrowPath(x, y, endX, endY, 8), { stroke, width: arrow.isFeature ? 0.8 : 1.5 });
    names.add(arrow.name, endX, endY + 8 * Math.sin(angle), Math.sign(across || 1) * 4, stroke);
  }
}

/** A bar of a round length, in the data's unit. */
function paintScale(pen, unit, height) {
  const length = roundLength(unit);
  pen.shape(`M14 ${height - 14}h${length / unit}`, { stroke: MUTED, width: 2 });
  pen.text(rounded(length), 20 + length / unit, height - 14, MUTED);
}

/** How the three dimensions lie, in a corner. */
function paintTripod(pen, axes, { size: [width, height], directions: [right, up] }) {
  const [x, y] = [width - 42, height - 42];
  axes.forEach((dimension, axis) => {
    pen.shape(`M${x} ${y}l${24 * right[axis]} ${-24 * up[axis]}`, { stroke: MUTED });
    pen.text(String(dimension + 1), x + 32 * right[axis] - 3, y - 32 * up[axis], MUTED);
  });
}
