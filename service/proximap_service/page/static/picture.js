// A picture of the part of the map that is in view, with its legend and a caption.
import { shortened } from "./dom.js";
import { INK, MUTED, paint } from "./paint.js";
import { CanvasPen, SvgPen, widthOf } from "./pens.js";

const [MARGIN, ROW, SIGN] = [14, 20, 14];

export function pictureOf(format, scene, view, marked, caption) {
  const [width, height] = view.size;
  const rows = [scene.legend, caption.split(" · ").map((text) => [text])].flatMap((entries) => wrapped(entries, width));
  const below = ROW * rows.length + MARGIN;
  const pen =
    format === "svg"
      ? new SvgPen(width, height + below)
      : new CanvasPen(document.createElement("canvas"), width, height + below, 2);
  pen.shape(`M0 0h${width}v${height}H0z`, { fill: "white" });
  paint(pen, scene, view, marked);
  pen.shape(`M0 ${height}h${width}v${below}H0z`, { fill: "white" });
  rows.forEach((row, place) => {
    const y = height + ROW * (place + 0.75);
    for (const { x, text, colour, sign } of row) {
      if (colour) pen.text(sign, x, y, colour);
      pen.text(text, colour ? x + SIGN : x, y, colour ? INK : MUTED);
    }
  });
  return pen.file();
}

function wrapped(entries, width) {
  const rows = [];
  let x = Infinity;
  for (const [name, colour, sign = "●"] of entries) {
    const text = shortened(name, 60);
    const length = widthOf(text) + (colour ? SIGN : 0) + MARGIN;
    if (x + length > width) {
      rows.push([]);
      x = MARGIN;
    }
    rows.at(-1).push({ x, text, colour, sign });
    x += length;
  }
  return rows;
}
