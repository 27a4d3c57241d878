// Ellipses and arrows, by the definitions of the service's figures. Each is found once in three axes, and then seen from any side.
import { dot } from "./view.js";

const AXES = [0, 1, 2];
const CHI_SQUARE = -2 * Math.log(0.05); // Its 95% quantile, with two degrees of freedom.
const FEWEST_OBJECTS = 3;
const MOST_VARIABLES = 8;
const MOST_FEATURES = 6;
const SIGNIFICANT = 0.05;
const LONGEST_DRIFT = 0.12; // Of the map's width.

const sumOf = (items, term) => items.reduce((sum, item, at) => sum + term(item, at), 0);
const largest = (items, term) => items.reduce((most, item) => Math.max(most, term(item)), -Infinity);

export function spreadOf(places) {
  const centre = AXES.map((axis) => sumOf(places, (place) => place[axis]) / places.length);
  const product = (a, b) => sumOf(places, (place) => (place[a] - centre[a]) * (place[b] - centre[b]));
  return { centre, covariance: AXES.map((a) => AXES.map((b) => product(a, b) / (places.length - 1))) };
}

/** A covariance in the plane of the screen: across, between the two, and up. */
function seen(covariance, [right, up]) {
  const form = (a, b) =>
    dot(
      a,
      covariance.map((row) => dot(row, b)),
    );
  return [form(right, right), form(right, up), form(up, up)];
}

const onAxes = (matrix, axes) => axes.map((a) => axes.map((b) => matrix[a]?.[b] ?? 0));

/** The `centroids` of a tested variable come first, because they leave out the objects that its tests do. */
export function groupEllipses(places, { codes, categories, palette }, centroids, axes) {
  const members = categories.map(() => []);
  codes.forEach((code, at) => members[code]?.push(places[at]));
  return members.flatMap((group, code) => {
    const tested = centroids?.find(({ category }) => category === categories[code]);
    if ((tested?.size ?? group.length) < FEWEST_OBJECTS) return [];
    const spread = tested
      ? { centre: axes.map((axis) => tested.position[axis] ?? 0), covariance: onAxes(tested.covariance, axes) }
      : spreadOf(group);
    return { ...spread, colour: palette[code] };
  });
}

export function stabilityEllipses(places, { codes, palette }, covariances, axes) {
  return covariances.map((matrix, at) => ({
    centre: places[at],
    covariance: onAxes(matrix, axes),
    colour: palette[codes[at]],
  }));
}

/** Where each object's drift vector ends, and the factor that makes the longest easy to see. */
export function driftOf(vectors, places) {
  const spanOf = (axis) => largest(places, (place) => place[axis]) + largest(places, (place) => -place[axis]);
  const longest = largest(vectors, ([x, y]) => Math.hypot(x, y));
  const factor = longest ? Number(((LONGEST_DRIFT * Math.max(spanOf(0), spanOf(1))) / longest).toPrecision(2)) : 1;
  return { factor, ends: places.map((place, at) => place.map((value, axis) => value + factor * vectors[at][axis])) };
}

/** Two opposite corners of the box around an ellipse. */
export const cornersOf = ({ centre, covariance }) =>
  [-1, 1].map((side) => centre.map((middle, axis) => middle + side * Math.sqrt(CHI_SQUARE * covariance[axis][axis])));

/** The half axes in the map's unit, and the angle of the longer one, anticlockwise. */
export function outlineOf({ covariance }, directions) {
  const [across, between, up] = seen(covariance, directions);
  const [mean, gap] = [(across + up) / 2, Math.hypot((across - up) / 2, between)];
  const [long, short] = [mean + gap, mean - gap].map((variance) => Math.sqrt(CHI_SQUARE * Math.max(variance, 0)));
  return { long, short, angle: Math.atan2(2 * between, across - up) / 2 };
}

/** For the significant variables of numbers, and the best-fitting features. */
export function arrowsOf({ result, details }, places) {
  const best = (fits, most) =>
    (fits ?? [])
      .filter(({ direction, r2 }) => direction && r2)
      .sort((a, b) => b.r2 - a.r2)
      .slice(0, most);
  const variables = best(
    result.variables?.filter(({ p }) => p && p <= SIGNIFICANT),
    MOST_VARIABLES,
  ).map((fit) => {
    const { numbers } = details.variables.find(({ name }) => name === fit.name);
    return arrowOf(fit, result.coordinates, places, (_, at) => numbers[at] !== null);
  });
  const features = best(result.features, MOST_FEATURES).map((fit) =>
    arrowOf(fit, result.coordinates, places, () => true),
  );
  return [...variables, ...features.map((arrow) => ({ ...arrow, isFeature: true }))];
}

/** What a fit on all axes leaves over is unrelated to any of them, so it gives the covariance with each. */
function arrowOf({ name, taxon, direction, r2 }, coordinates, places, isKnown) {
  const fitted = coordinates.filter(isKnown).map((row) => sumOf(row, (value, axis) => value * direction[axis]));
  const known = places.slice(0, coordinates.length).filter(isKnown);
  const { centre, covariance } = spreadOf(known);
  const mean = sumOf(fitted, (value) => value) / fitted.length;
  const scale = Math.sqrt(r2 / sumOf(fitted, (value) => (value - mean) ** 2) / (fitted.length - 1));
  const links = AXES.map(
    (axis) => scale * sumOf(known, (place, at) => (place[axis] - centre[axis]) * (fitted[at] - mean)),
  );
  return { name: taxon ?? name, covariance, links };
}

/** The regression on the plane of the screen: where the value rises fastest, at the length of its correlation. */
export function tipOf({ covariance, links }, directions) {
  const [across, between, up] = seen(covariance, directions);
  const [x, y] = directions.map((direction) => dot(links, direction));
  const ridge = 1e-12 * (across + up); // For a map that is a line.
  const determinant = (across + ridge) * (up + ridge) - between ** 2;
  const slopes = [((up + ridge) * x - between * y) / determinant, ((across + ridge) * y - between * x) / determinant];
  const length = Math.sqrt(slopes[0] * x + slopes[1] * y) / Math.hypot(...slopes);
  return slopes.map((slope) => slope * length || 0);
}
