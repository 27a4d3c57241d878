// The map on the page: the choices above it, the part in view, and the marked point.
import { legendItem } from "./colours.js";
import { button, byId, counted, fill } from "./dom.js";
import { listen } from "./gestures.js";
import { isNamed, paint } from "./paint.js";
import { CanvasPen } from "./pens.js";
import { pictureOf } from "./picture.js";
import { asGroups, codesOf, nameOf, neighboursOf, variablesOf } from "./points.js";
import { sceneOf } from "./scene.js";
import { state, watch } from "./state.js";
import { showTip } from "./tip.js";
import { View } from "./view.js";

const PICK_RADIUS = 16; // Pixels within which the pointer picks a point.
const MOST_USUAL_ELLIPSES = 8;

const canvas = byId("map");
let variables, scene, view, pixels, frame;
let [pinned, hovered] = [null, null];

const isOn = (id) => byId(id).checked && !byId(id).closest("label").hidden;
const offer = (id, isOffered) => (byId(id).closest("label").hidden = !isOffered);

export const pictureOfView = (format, caption) => pictureOf(format, scene, view, pinned, caption);

/**
 * The options that make the service's figure show what the page does.
 * @returns {Record<string, any>}
 */
export function figureOptions() {
  const { dimensions } = scene.result.options;
  const ellipses = [isOn("ellipses") && "groups", isOn("stability") && "stability"].filter(Boolean);
  return {
    ...(dimensions > 2 && { x: scene.axes[0] + 1, y: scene.axes[1] + 1 }),
    colour: scene.variable?.name ?? "none",
    colour_as: scene.variable?.numbers ? "numbers" : "categories",
    labels: isNamed(scene, scene.order.length),
    ...(pinned !== null && pinned < scene.order.length && { mark: pinned }),
    ellipses: ellipses.join(",") || "none",
    ...(!isOn("arrows") && { arrows: "none", features: 0 }),
  };
}

/** Mark a point, and bring it into view. */
export function mark(at) {
  [pinned, hovered] = [at, null];
  if (at !== null && !view.shows(scene.places[at])) view.centre = scene.places[at];
  listNeighbours();
  redraw();
}

function listNeighbours() {
  const found = neighboursOf(scene.edges, pinned);
  fill(byId("neighbours"), found, finder);
  if (found.length)
    byId("neighbours").prepend(`${nameOf(scene.result, pinned)} has ${counted(found.length, "neighbour")}:`);
}

/** A button with a point's name, which marks it on the map. */
export function finder(at) {
  return button(nameOf(state.map.result, at), () => {
    canvas.focus();
    mark(at);
  });
}

function showMap(map) {
  const { options, groups, variables: tests, features } = map.result;
  const before = scene?.variable?.name;
  variables = variablesOf(map);
  byId("colour").replaceChildren(
    new Option("Nothing"),
    ...variables.map(({ name, title }) => new Option(title ?? name)),
  );
  const wanted = [({ name }) => name === before, () => groups, ({ categories }) => categories];
  byId("colour").selectedIndex =
    1 + (wanted.map((test) => variables.findIndex(test)).find((place) => place >= 0) ?? -1);
  offer("colour", variables.length);
  for (const [place, id] of ["x", "y"].entries()) {
    byId(id).replaceChildren(...Array.from({ length: options.dimensions }, (_, axis) => new Option(String(axis + 1))));
    byId(id).selectedIndex = place;
  }
  for (const id of ["x", "y", "turns"]) offer(id, options.dimensions > 2);
  offer("stability", options.dimensions > 1 && map.result.stability);
  const hasArrows = map.result.drift || [...(tests ?? []), ...(features ?? [])].some(({ direction }) => direction);
  offer("arrows", options.dimensions > 1 && hasArrows);
  offerGroups();
  const categories = new Set(chosenVariable()?.categories).size;
  byId("ellipses").checked = Boolean(tests) && categories <= MOST_USUAL_ELLIPSES;
  byId("turning-keys").hidden = options.dimensions < 3;
  pinned = hovered = pixels = null;
  compose(true);
  listNeighbours();
}

/** A few whole numbers are most likely the codes of groups, and those that gave the groups surely are. */
function offerGroups() {
  const place = byId("colour").selectedIndex - 1;
  const codes = codesOf(variables[place]);
  offer("as-groups", codes);
  byId("as-groups").checked = codes?.every(Number.isInteger) || Boolean(state.map.result.groups && place === 0);
}

function chosenVariable() {
  const variable = variables[byId("colour").selectedIndex - 1];
  return isOn("as-groups") ? asGroups(variable) : variable;
}

/** Make the scene anew. The view stays, unless it showed the whole or the axes change. */
function compose(hasNewAxes) {
  const plane = [byId("x").selectedIndex, Math.max(byId("y").selectedIndex, 0) || Number(!byId("x").selectedIndex)];
  const variable = chosenVariable();
  offer("ellipses", variable?.categories && state.map.result.options.dimensions > 1);
  scene = sceneOf(state.map, {
    axes: [...plane, [0, 1, 2].find((axis) => !plane.includes(axis))],
    variable,
    hasEllipses: isOn("ellipses"),
    hasStability: isOn("stability"),
    hasArrows: isOn("arrows"),
  });
  byId("legend").replaceChildren(...scene.legend.map(legendItem));
  if (hasNewAxes || view.isWhole) view = new View(canvas, scene.extent);
  redraw();
}

function redraw() {
  frame ??= requestAnimationFrame(() => {
    frame = null;
    if (!canvas.clientWidth) return;
    pixels = paint(new CanvasPen(canvas, [0, 0, ...view.size]), scene, view, hovered ?? pinned);
    showTip(scene, view, pixels, hovered ?? pinned);
    canvas.style.touchAction = view.magnification > 1 || isOn("turns") ? "none" : "pan-y"; // A finger must be able to scroll past it.
    byId("axis-names").textContent = view.isTurned
      ? ""
      : scene.axisNames.map((name, up) => `${"→↑"[up]} ${name}`).join("  ");
    byId("pdf").textContent = view.isWhole ? "PDF" : "PDF of the whole";
  });
}

function nearest(pixel) {
  let [found, least] = [null, PICK_RADIUS ** 2];
  for (let at = 0; pixel && at < pixels?.xs.length; at++) {
    const square = (pixels.xs[at] - pixel[0]) ** 2 + (pixels.ys[at] - pixel[1]) ** 2;
    if (square < least) [found, least] = [at, square];
  }
  return found;
}

/** The marked point, while it is in view. The map zooms and turns about it, so that it is not left behind. */
const heldPlace = () => (pinned !== null && view.shows(scene.places[pinned]) ? scene.places[pinned] : undefined);

const actions = {
  isMagnified: () => view.magnification > 1,
  pick: (pixel) => mark(nearest(pixel)),
  step: (by) => mark(((pinned ?? Math.min(-by, 0)) + by + scene.places.length) % scene.places.length),
  hover(pixel) {
    const before = hovered;
    hovered = nearest(pixel);
    if (hovered !== before) redraw();
  },
  drag(across, down, isShifted) {
    if (scene.turns && isOn("turns") !== isShifted) view.turn(across, down, heldPlace());
    else view.pan(across, down);
    redraw();
  },
  zoom(factor, pixel = view.size.map((length) => length / 2)) {
    const held = heldPlace();
    view.zoom(factor, held ? view.pixelOf(held) : pixel);
    redraw();
  },
  fit() {
    view.fit();
    mark(null);
  },
};

listen(canvas, actions);
byId("zoom-in").onclick = () => actions.zoom(1.5);
byId("zoom-out").onclick = () => actions.zoom(1 / 1.5);
byId("zoom-reset").onclick = actions.fit;
byId("colour").onchange = () => {
  offerGroups();
  compose(false);
};
for (const id of ["as-groups", "ellipses", "stability", "arrows", "turns"]) byId(id).onchange = () => compose(false);
for (const [id, otherId] of [
  ["x", "y"],
  ["y", "x"],
]) {
  byId(id).onchange = ({ target }) => {
    if (target.value === byId(otherId).value) byId(otherId).value = target.value === "1" ? "2" : "1";
    compose(true);
  };
}
new ResizeObserver(() => scene && redraw()).observe(canvas);
watch(["map"], ({ map }) => map && showMap(map));
