// A picture of what the map on the page shows, with its axes, its legend and a caption.
import { rounded, shortened } from "./dom.js";
import { INK, MUTED, paint, roundLength } from "./paint.js";
import { CanvasPen, SvgPen, widthOf } from "./pens.js";

const [MARGIN, ROW, SIGN, TICK] = [14, 20, 14, 4];
const AXIS = 48; // The room for an axis's numbers and its name.

const rectangle = (/** @type {number[]} */ [left, top, width, height]) =>
  `M${left} ${top}h${width}v${height}h${-width}z`;
const asEntries = (texts) => texts.map((text) => [text]);

export function pictureOf(format, scene, view, marked, { title, recipe }) {
  const [width, height] = view.size;
  const key = scene.variable ? [[`${scene.variable.title ?? scene.variable.name}:`], ...scene.legend] : scene.legend;
  const above = [[[title]], asEntries(scene.description)].flatMap((entries) => wrapped(entries, width));
  const below = [key, asEntries(notesOf(scene, view)), asEntries(recipe)].flatMap((entries) => wrapped(entries, width));
  const top = -ROW * above.length - MARGIN;
  const box = [-AXIS, top, AXIS + width + MARGIN, -top + height + AXIS + ROW * below.length + MARGIN];
  const pen = format === "svg" ? new SvgPen(box) : new CanvasPen(document.createElement("canvas"), box, 2);
  pen.shape(rectangle(box), { fill: "white" });
  paint(pen, scene, view, marked);
  // The inner outline runs the other way round, so this covers only what spilled out of the view.
  pen.shape(`${rectangle(box)}M0 0v${height}h${width}v${-height}z`, { fill: "white" });
  pen.shape(rectangle([0, 0, width, height]), { stroke: MUTED, width: 0.5 });
  if (!view.isTurned) paintAxes(pen, scene.axisNames, view);
  paintRows(pen, above, top + MARGIN / 2);
  paintRows(pen, below, height + AXIS);
  return pen.file();
}

function notesOf({ fit }, view) {
  const { r2, p } = fit?.permanova ?? {};
  return [
    view.isTurned && "Turned: the corner shows how the dimensions lie.",
    p && `PERMANOVA of ${fit.name}: R² = ${r2.toFixed(3)}, p = ${rounded(p)}.`,
  ].filter(Boolean);
}

function paintAxes(pen, names, view) {
  const [[width, height], step] = [view.size, roundLength(view.unit)];
  names.forEach((name, axis) => {
    const [length, isUp] = [view.size[axis], axis === 1];
    const write = (text, along, out, colour) => {
      const half = widthOf(text) / 2;
      pen.text(text, isUp ? -out : along - half, isUp ? along + half : height + out, colour, isUp);
    };
    const [low, high] = [-1, 1].map((side) => (view.centre[axis] + (side * length * view.unit) / 2) / step);
    for (let tick = Math.ceil(low); tick <= high; tick++) {
      const along = view.pixelOf(view.centre.with(axis, tick * step))[axis];
      pen.shape(isUp ? `M0 ${along}h${-TICK}` : `M${along} ${height}v${TICK}`, { stroke: MUTED });
      write(rounded(tick * step, 14), along, 14, MUTED);
    }
    write(name, (isUp ? height : width) / 2, 34, INK);
  });
}

function paintRows(pen, rows, top) {
  rows.forEach((row, place) => {
    const y = top + ROW * (place + 0.5);
    for (const { x, text, colour, sign } of row) {
      if (colour) pen.text(sign, x, y, colour);
      pen.text(text, colour ? x + SIGN : x, y, colour ? INK : MUTED);
    }
  });
}

/** Entries of `[text, colour, sign]`, set out in rows of this width. */
function wrapped(entries, width) {
  const rows = [];
  let x = Infinity;
  for (const [name, colour, sign = "●"] of entries) {
    const text = shortened(name, colour ? 60 : 120);
    const length = widthOf(text) + (colour ? SIGN : 0) + MARGIN;
    if (x + length > width) {
      rows.push([]);
      x = 0;
    }
    rows.at(-1).push({ x, text, colour, sign });
    x += length;
  }
  return rows;
}
