// What there is to draw of a map, under the choices above it.
import { colouringOf } from "./colours.js";
import { arrowsOf, cornersOf, driftOf, groupEllipses, spreadOf, stabilityEllipses } from "./overlays.js";
import { INK, MUTED } from "./paint.js";
import { positionsOf } from "./points.js";

/** So that no group hides the others by coming last. */
function shuffled(size) {
  const order = new Uint32Array(size);
  for (let at = 0, seed = 1; at < size; at++) {
    const other = (seed = (seed * 48271) % 2147483647) % (at + 1);
    order[at] = order[other];
    order[other] = at;
  }
  return order;
}

/** `axes` are the three dimensions that run across, up and towards the viewer. The map need not have them all. */
export function sceneOf(map, { axes, variable, hasEllipses, hasStability, hasArrows }) {
  const { result, details } = map;
  const size = result.coordinates.length;
  const [across, up, near] = axes;
  const placeOf = (row) => [row[across], row[up] ?? 0, row[near] ?? 0];
  const places = positionsOf(result).map(placeOf);
  const fit = result.variables?.find(({ name }) => name === variable?.name);
  const colouring = colouringOf(variable, size);
  const groups = hasEllipses ? groupEllipses(places, colouring, fit?.centroids, axes) : [];
  const stability = hasStability ? stabilityEllipses(places, colouring, result.stability.covariances, axes) : [];
  const arrows = hasArrows ? arrowsOf(map, places) : [];
  const drift = hasArrows && result.drift ? driftOf(result.drift.vectors.map(placeOf), places) : null;
  const legend = [
    ...colouring.legend,
    result.raters && ["Raters, each nearest what it likes best", MUTED, "+"],
    details.fixed.length && ["Fixed", INK, "□"],
    groups.length && ["95% of a group", MUTED, "○"],
    stability.length && ["95% region of a position", MUTED, "○"],
    arrows.some(({ isFeature }) => !isFeature) && ["Variables with p ≤ 0.05", INK, "→"],
    arrows.some(({ isFeature }) => isFeature) && ["Best-fitting features", MUTED, "→"],
    drift && [`Drift, magnified ${drift.factor} times`, MUTED, "→"],
  ].filter(Boolean);
  const ellipses = [...groups, ...stability];
  return {
    ...{ result, axes, variable, places, colouring, ellipses, arrows, legend },
    // A test of numbers says nothing of the groups that they are coloured as.
    fit: Boolean(fit?.centroids) === Boolean(variable?.categories) ? fit : null,
    axisNames: axes.slice(0, Math.min(2, result.options.dimensions)).map((axis) => details.axes[axis]),
    description: details.description,
    drift: drift?.ends,
    edges: details.edges,
    fixed: details.fixed,
    order: shuffled(size),
    turns: result.options.dimensions > 2,
    centroid: arrows.length ? spreadOf(places.slice(0, size)).centre : null,
    extent: places.concat(ellipses.flatMap(cornersOf), drift?.ends ?? []),
  };
}
