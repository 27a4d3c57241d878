// Which part of the map is in view, and from which side. A place is three coordinates, on the chosen axes.

const FILL = 0.84; // Of the canvas, when the whole map is in view.
const FRONT = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const mixed = (a, ofA, b, ofB) => a.map((value, axis) => ofA * value + ofB * b[axis]);

export class View {
  /** `places` are in view at first, at the scale that suits the two axes on show. */
  constructor(canvas, places) {
    const bounds = [0, 1, 2].map((axis) =>
      [Math.min, Math.max].map((pick) => places.reduce((best, place) => pick(best, place[axis]), places[0][axis])),
    );
    this.canvas = canvas;
    this.middle = bounds.map(([low, high]) => (low + high) / 2);
    this.spans = bounds.map(([low, high]) => high - low);
    this.fit();
  }

  fit() {
    this.centre = this.middle;
    this.magnification = 1;
    this.directions = FRONT; // Right, up, and towards the viewer.
  }

  get isTurned() {
    return this.directions !== FRONT;
  }

  get isWhole() {
    return this.centre === this.middle && this.magnification === 1 && !this.isTurned;
  }

  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  /** The length that a pixel stands for, in any direction. */
  get unit() {
    const [width, height] = this.size;
    return (Math.max(this.spans[0] / width, this.spans[1] / height) || 0.01) / FILL / this.magnification;
  }

  /** The pixels of many places. */
  project(places) {
    const [[width, height], { unit, centre }, [right, up]] = [this.size, this, this.directions];
    const [left, top] = [dot(centre, right), dot(centre, up)];
    const [xs, ys] = [new Float64Array(places.length), new Float64Array(places.length)];
    for (let at = 0; at < places.length; at++) {
      xs[at] = width / 2 + (dot(places[at], right) - left) / unit;
      ys[at] = height / 2 - (dot(places[at], up) - top) / unit;
    }
    return { xs, ys };
  }

  pixelOf(place) {
    const { xs, ys } = this.project([place]);
    return [xs[0], ys[0]];
  }

  shows(place) {
    return this.pixelOf(place).every((offset, side) => offset >= 0 && offset < this.size[side]);
  }

  pan(across, down) {
    const [right, up] = this.directions;
    this.centre = mixed(this.centre, 1, mixed(right, -across, up, down), this.unit);
  }

  /** Keep what is at the pixel (x, y) where it is. */
  zoom(factor, [x, y]) {
    const [across, down] = [x - this.size[0] / 2, y - this.size[1] / 2];
    this.pan(-across, -down);
    this.magnification = Math.min(Math.max(this.magnification * factor, 0.05), 1e9);
    this.pan(across, down);
  }

  /** As a ball turns under a finger that moves by so many pixels. The place `pivot` stays at its pixel. */
  turn(across, down, pivot = this.centre) {
    const [x, y] = this.pixelOf(pivot);
    const turned = (a, b, angle) => [
      mixed(a, Math.cos(angle), b, Math.sin(angle)),
      mixed(a, -Math.sin(angle), b, Math.cos(angle)),
    ];
    let [right, up, near] = this.directions;
    [right, near] = turned(right, near, across / 150);
    [up, near] = turned(up, near, -down / 150);
    this.directions = [right, up, near];
    this.centre = pivot;
    this.pan(x - this.size[0] / 2, y - this.size[1] / 2);
  }
}
