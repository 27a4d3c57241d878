// Two ways to draw the same things: on a canvas, and as SVG. A shape is SVG path data.
import { channelsOf } from "./colours.js";

const FONT = "12px system-ui, sans-serif";
const MOST_CIRCLES = 5000; // More are written straight into the pixels.

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: FONT });
export const widthOf = (text) => ruler.measureText(text).width;

export const circle = (x, y, radius) =>
  `M${x - radius} ${y}a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;

/** A pen's `box` is the left, top, width and height of what it shows. */
export class CanvasPen {
  constructor(canvas, box, ratio = devicePixelRatio) {
    const [left, top, width, height] = box;
    Object.assign(canvas, { width: width * ratio, height: height * ratio });
    this.ratio = ratio;
    this.context = Object.assign(canvas.getContext("2d"), { font: FONT, textBaseline: "middle", lineJoin: "round" });
    this.context.scale(ratio, ratio);
    this.context.translate(-left, -top);
  }

  shape(data, { fill = null, stroke = null, width = 1, opacity = 1 }) {
    const [{ context }, path] = [this, new Path2D(data)];
    Object.assign(context, { globalAlpha: opacity, fillStyle: fill, strokeStyle: stroke, lineWidth: width });
    if (fill) context.fill(path);
    if (stroke) context.stroke(path);
  }

  /** Text that `rises` runs upwards from (x, y). */
  text(text, x, y, colour, rises = false) {
    const { context } = this;
    context.save();
    Object.assign(context, { globalAlpha: 1, fillStyle: colour, strokeStyle: "#ffffffcc", lineWidth: 3 });
    context.translate(x, y);
    if (rises) context.rotate(-Math.PI / 2);
    context.strokeText(text, 0, 0);
    context.fillText(text, 0, 0);
    context.restore();
  }

  dots(dots, radius, opacity) {
    const [{ xs, ys, visible, codes, palette }, { context }] = [dots, this];
    context.globalAlpha = visible.length > MOST_CIRCLES ? 1 : opacity;
    if (visible.length > MOST_CIRCLES) return this.#pixels(dots);
    for (const at of visible) {
      context.fillStyle = palette[codes[at]];
      context.beginPath();
      context.arc(xs[at], ys[at], radius, 0, 2 * Math.PI);
      context.fill();
    }
  }

  #pixels({ xs, ys, visible, codes, palette }) {
    const { ratio, context } = this;
    const image = context.createImageData(context.canvas.width, context.canvas.height);
    const [pixels, channels] = [image.data, palette.map(channelsOf)];
    const side = Math.max(1, Math.round((visible.length > 50_000 ? 1 : 2) * ratio));
    for (const at of visible) {
      const [red, green, blue] = channels[codes[at]];
      const corner = Math.floor(ys[at] * ratio) * image.width + Math.floor(xs[at] * ratio);
      for (let cell = 0; cell < side * side; cell++) {
        const pixel = 4 * (corner + Math.floor(cell / side) * image.width + (cell % side));
        pixels[pixel] = red;
        pixels[pixel + 1] = green;
        pixels[pixel + 2] = blue;
        pixels[pixel + 3] += pixels[pixel + 3] ? 30 : 130;
      }
    }
    // Through a second canvas, or the pixels would wipe out what lies under them.
    const layer = new OffscreenCanvas(image.width, image.height);
    layer.getContext("2d").putImageData(image, 0, 0);
    context.drawImage(layer, 0, 0, image.width / ratio, image.height / ratio);
  }

  file() {
    return new Promise((resolve) => this.context.canvas.toBlob(resolve));
  }
}

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export class SvgPen {
  constructor(box) {
    const [, , width, height] = box;
    const font = { "font-size": 12, "font-family": "system-ui, sans-serif" };
    this.root = svgElement("svg", { width, height, viewBox: box.join(" "), ...font });
  }

  shape(d, { fill = "none", stroke = "none", width = 1, opacity = 1 }) {
    this.root.append(svgElement("path", { d, fill, stroke, "stroke-width": width, opacity }));
  }

  text(text, x, y, fill, rises = false) {
    const place = { x, y: y + 4, ...(rises && { transform: `rotate(-90 ${x} ${y})` }) };
    this.root.append(svgElement("text", { ...place, fill }, text.replace(/\p{Cc}/gu, " "))); // XML forbids most.
  }

  dots({ xs, ys, visible, codes, palette }, r, opacity) {
    for (const at of visible) {
      const [cx, cy] = [xs[at].toFixed(1), ys[at].toFixed(1)];
      this.root.append(svgElement("circle", { cx, cy, r: r.toFixed(1), fill: palette[codes[at]], opacity }));
    }
  }

  file() {
    return new Blob([new XMLSerializer().serializeToString(this.root)], { type: "image/svg+xml" });
  }
}
