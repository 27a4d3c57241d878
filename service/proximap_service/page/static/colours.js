// From a variable to the objects' colours, as in the service's plots.
import { counted, element, rounded } from "./dom.js";

const PALETTE = getComputedStyle(document.documentElement).getPropertyValue("--palette").trim().split(/\s+/);
const NAMED = PALETTE.length - 1; // The last colour is for all further categories.
const MISSING = "#808080";
const VIRIDIS = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#dde318"];
const SHADES = 64;

export const channelsOf = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

const RAMP = Array.from({ length: SHADES }, (_, shade) => {
  const place = (shade / (SHADES - 1)) * (VIRIDIS.length - 1);
  const [low, high] = [Math.floor(place), Math.ceil(place)].map((stop) => channelsOf(VIRIDIS[stop]));
  const mixed = low.map((value, channel) => Math.round(value + (place % 1) * (high[channel] - value)));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
});

/**
 * `codes` has each object's place in `palette`, whose first colours are those of the `categories`.
 * `legend` is a list of `[text, colour]`.
 */
export function colouringOf(variable, size) {
  if (!variable) return { palette: PALETTE, codes: new Uint8Array(size), categories: [], legend: [] };
  const { palette, codeOf, categories, legend } = variable.categories
    ? ofCategories(variable.categories)
    : ofNumbers(variable.numbers);
  const cells = variable.categories ?? variable.numbers;
  const codes = Uint8Array.from(cells, (cell) => (cell === null || cell === "" ? palette.length : codeOf(cell)));
  if (codes.includes(palette.length)) legend.push(["(missing)", MISSING]);
  return { palette: [...palette, MISSING], codes, categories, legend };
}

/** Numbers by value and then texts, with "day 2" before "day 10". */
function naturally(a, b) {
  const [x, y] = [a, b].map((name) => (/^-?\d*\.?\d+(e[-+]?\d+)?$/.test(name) ? Number(name) : Infinity));
  const [p, q] = [a, b].map((name) => name.replace(/[0-9]+/g, (digits) => digits.padStart(20, "0")));
  return x - y || Number(p > q) - Number(p < q);
}

/** The largest categories get the colours, in the order of their names. */
function ofCategories(cells) {
  const sizes = new Map();
  for (const cell of cells) if (cell) sizes.set(cell, (sizes.get(cell) ?? 0) + 1);
  const names = [...sizes.keys()].sort((a, b) => sizes.get(b) - sizes.get(a)).slice(0, NAMED);
  names.sort(naturally);
  const places = new Map(names.map((name, place) => [name, place]));
  const legend = names.map((name, place) => [name, PALETTE[place]]);
  if (sizes.size > NAMED) legend.push([counted(sizes.size - NAMED, "other group"), PALETTE[NAMED]]);
  return { palette: PALETTE, codeOf: (cell) => places.get(cell) ?? NAMED, categories: names, legend };
}

function ofNumbers(cells) {
  const known = cells.filter((cell) => cell !== null);
  const [low, high] = [Math.min, Math.max].map((pick) => known.reduce((a, b) => pick(a, b), known[0]));
  const codeOf = (cell) => Math.round((high > low ? (cell - low) / (high - low) : 0.5) * (SHADES - 1));
  const marks = known.length ? new Set([0, 0.25, 0.5, 0.75, 1].map((share) => low + share * (high - low))) : [];
  const digits = 3 + Math.min(12, Math.max(0, Math.floor(Math.log10(Math.abs(high) / (high - low) || 1))));
  const legend = [...marks].map((mark) => [rounded(mark, digits), RAMP[codeOf(mark)]]);
  return { palette: RAMP, codeOf, categories: [], legend };
}

export function legendItem([text, colour, sign = "●"]) {
  const item = element("li", {}, text);
  item.dataset.sign = sign;
  item.style.setProperty("--colour", colour);
  return item;
}
