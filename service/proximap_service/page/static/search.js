// Finding a point by its name, whatever its letter case and accents.
import { button, byId, element } from "./dom.js";
import { mark, pointOut } from "./map.js";
import { nameOf, positionsOf } from "./points.js";
import { state, watch } from "./state.js";

const MOST_LISTED = 6;

const field = byId("search");
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
let names = null; // Folded at the first search.

/** Whole names come first, then those that start so. */
function matches(text) {
  const { result } = state.map;
  names ??= positionsOf(result).map((_, at) => folded(nameOf(result, at)));
  const ranks = [[], [], []];
  names.forEach((name, at) => {
    const place = name.indexOf(text);
    if (place >= 0) ranks[place ? 2 : Number(name !== text)].push(at);
  });
  return ranks.flat();
}

field.oninput = () => {
  const text = folded(field.value.trim());
  const found = text ? matches(text) : [];
  const buttons = found.slice(0, MOST_LISTED).map((at) => button(nameOf(state.map.result, at), () => pointOut(at)));
  const rest = found.length - buttons.length;
  const note = rest ? `and ${rest.toLocaleString("en")} more` : text && !found.length ? "No name has that." : "";
  byId("matches").replaceChildren(...buttons, ...(note ? [element("span", {}, note)] : []));
  mark(found[0] ?? null);
};
field.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  byId("matches").querySelector("button")?.click();
};

watch(["map"], () => {
  names = null;
  field.value = "";
  byId("matches").replaceChildren();
});
