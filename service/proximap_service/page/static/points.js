// The points of a map: its objects, and after them any raters.

export const positionsOf = ({ coordinates, raters }) => (raters ? coordinates.concat(raters.coordinates) : coordinates);

export function nameOf({ coordinates, labels, raters }, at) {
  const rater = at - coordinates.length;
  return rater < 0 ? (labels?.[at] ?? `Object ${at + 1}`) : (raters.labels?.[rater] ?? `Rater ${rater + 1}`);
}

/** What the objects can be coloured by. `groups` counts as a variable, unless it is a copy of one. */
export function variablesOf({ result: { groups }, details: { variables } }) {
  const isCopy = ({ name, categories, numbers }) =>
    name === "groups" || (categories ?? numbers).every((cell, at) => String(cell ?? "") === groups[at]);
  if (!groups) return variables;
  const original = variables.find(isCopy);
  return [original ?? { name: "groups", categories: groups }, ...variables.filter((variable) => variable !== original)];
}
