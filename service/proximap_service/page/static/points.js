// The points of a map: its objects, and after them any raters.
import { pairOf } from "./options.js";

export const positionsOf = ({ coordinates, raters }) => (raters ? coordinates.concat(raters.coordinates) : coordinates);

export function nameOf({ coordinates, labels, raters }, at) {
  const rater = at - coordinates.length;
  return rater < 0 ? (labels?.[at] ?? `Object ${at + 1}`) : (raters.labels?.[rater] ?? `Rater ${rater + 1}`);
}

/** What the objects can be coloured by. `groups` counts as a variable, unless it is a copy of one. */
export function variablesOf({ result: { groups, reading }, details: { variables } }) {
  const isCopy = ({ name, categories, numbers }) =>
    name === "groups" || (categories ?? numbers).every((cell, at) => String(cell ?? "") === groups[at]);
  if (!groups) return variables;
  const original = variables.find(isCopy);
  const [, column] = reading?.given_options?.map(pairOf).find(([name]) => name === "group_column") ?? [];
  const own = { name: "groups", title: column, categories: groups };
  return [original ?? own, ...variables.filter((variable) => variable !== original)];
}

/** The nodes that share an edge with this one. There are none without a graph or a node. */
export function neighboursOf(edges, node) {
  if (!edges || node === null) return [];
  const found = new Set();
  edges.first.forEach((first, edge) => {
    if (first === node) found.add(edges.second[edge]);
    else if (edges.second[edge] === node) found.add(first);
  });
  return [...found];
}

const MOST_CODES = 8; // As in the service's figures.

/** The different values of a variable of numbers, if they are few enough to stand for groups. */
export function codesOf(variable) {
  const values = new Set(variable?.numbers);
  values.delete(null);
  return values.size && values.size <= MOST_CODES ? [...values] : null;
}

export const asGroups = ({ name, numbers }) => ({ name, categories: numbers.map((code) => code?.toString() ?? null) });
