// Draws a scene on a canvas. A scene has `xs` and `ys` in pixels, `colours` as places in the palette, and `labels`.
import { rounded } from "./dom.js";

export const PALETTE = getComputedStyle(document.documentElement).getPropertyValue("--palette").trim().split(/\s+/);

const CHANNELS = PALETTE.map((colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)));
const MOST_CIRCLES = 5000; // More are written straight into the pixels.
const MOST_LABELS = 150; // With more objects in view, names would hide the map.
const LINE_HEIGHT = 14;

export function paint(canvas, scene, { unit, marked }) {
  const { clientWidth: width, clientHeight: height } = canvas;
  if (!width) return;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";

  const { xs, ys } = scene;
  const visible = scene.order.filter((at) => xs[at] >= 0 && xs[at] < width - 2 && ys[at] >= 0 && ys[at] < height - 2);
  const radius = Math.max(1.5, Math.min(5, 28 / Math.cbrt(visible.length)));
  if (visible.length > MOST_CIRCLES) paintPixels(context, scene, visible);
  else paintCircles(context, scene, visible, radius);
  if (scene.labels && visible.length <= MOST_LABELS) paintLabels(context, scene, visible, radius, width);
  paintScale(context, unit, height);
  if (marked !== null) {
    context.lineWidth = 2;
    context.strokeStyle = "#1c2430";
    context.beginPath();
    context.arc(xs[marked], ys[marked], radius + 3, 0, 2 * Math.PI);
    context.stroke();
  }
}

function paintCircles(context, { xs, ys, colours }, visible, radius) {
  context.globalAlpha = visible.length > MOST_LABELS ? 0.75 : 1;
  for (const at of visible) {
    context.fillStyle = PALETTE[colours[at]];
    context.beginPath();
    context.arc(xs[at], ys[at], radius, 0, 2 * Math.PI);
    context.fill();
  }
  context.globalAlpha = 1;
}

function paintPixels(context, { xs, ys, colours }, visible) {
  const image = context.createImageData(context.canvas.width, context.canvas.height);
  const [pixels, ratio] = [image.data, devicePixelRatio];
  const side = Math.max(1, Math.round((visible.length > 50_000 ? 1 : 2) * ratio));
  for (const at of visible) {
    const [red, green, blue] = CHANNELS[colours[at]];
    const corner = Math.floor(ys[at] * ratio) * image.width + Math.floor(xs[at] * ratio);
    for (let cell = 0; cell < side * side; cell++) {
      const pixel = 4 * (corner + Math.floor(cell / side) * image.width + (cell % side));
      pixels[pixel] = red;
      pixels[pixel + 1] = green;
      pixels[pixel + 2] = blue;
      pixels[pixel + 3] += pixels[pixel + 3] ? 30 : 130;
    }
  }
  context.putImageData(image, 0, 0);
}

/** Each name goes to the first side of its dot where it covers no other name and no dot. */
function paintLabels(context, { xs, ys, labels }, visible, radius, width) {
  const taken = Array.from(visible, (at) => [xs[at] - radius, ys[at] - radius, 2 * radius, 2 * radius]);
  const overlap = (a, b) => a[0] < b[0] + b[2] && b[0] < a[0] + a[2] && a[1] < b[1] + b[3] && b[1] < a[1] + a[3];
  context.fillStyle = "#1c2430";
  for (const at of visible) {
    const letters = [...labels[at]];
    const text = letters.length > 40 ? `${letters.slice(0, 39).join("")}…` : labels[at];
    const length = context.measureText(text).width;
    const gap = radius + 4;
    const box = [[gap, 0], [-gap - length, 0], [-length / 2, -gap - 5], [-length / 2, gap + 5]]
      .map(([across, down]) => [xs[at] + across, ys[at] + down - LINE_HEIGHT / 2, length, LINE_HEIGHT])
      .find((spot) => spot[0] >= 0 && spot[0] + length <= width && !taken.some((other) => overlap(spot, other)));
    if (box) {
      taken.push(box);
      context.fillText(text, box[0], box[1] + LINE_HEIGHT / 2);
    }
  }
}

/** A bar of a round length, in the data's unit. The axes themselves mean nothing on such a map. */
function paintScale(context, unit, height) {
  const power = 10 ** Math.floor(Math.log10(100 * unit));
  const length = power * ([5, 2].find((step) => step * power <= 100 * unit) ?? 1);
  context.fillStyle = "#5b6675";
  context.fillRect(14, height - 15, length / unit, 2);
  context.fillText(rounded(length), 20 + length / unit, height - 14);
}
