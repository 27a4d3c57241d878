// Finding a point by its name, whatever its letter case and accents.
import { byId, counted, fill } from "./dom.js";
import { finder, mark } from "./map.js";
import { nameOf, positionsOf } from "./points.js";
import { state, watch } from "./state.js";

// Letters that Unicode does not take apart into a plain letter and a mark.
const PLAIN = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  þ: "th",
  ı: "i",
  ħ: "h",
  ŧ: "t",
  ŋ: "n",
  ς: "σ",
};

const field = byId("search");
const folded = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}/gu, "")
    .replace(/\P{ASCII}/gu, (letter) => PLAIN[letter] ?? letter);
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
  fill(byId("matches"), found, finder);
  if (text && found.length !== 1)
    byId("matches").prepend(found.length ? `${counted(found.length, "name")}:` : "No name has that.");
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
