// The page's own words for the service's options. They are those of its controls, so the two cannot drift apart.
import { ROLES, spelled } from "./options.js";
import { kindOf } from "./settings.js";

/** @returns {any} */
const controlOf = (name) => document.querySelector(`form [name="${CSS.escape(name)}"]`);

/** The label of the control for an option, if it has one. */
export function labelOf(name) {
  const texts = [...(controlOf(name)?.closest("label").childNodes ?? [])].filter((node) => node instanceof Text);
  return texts.map(({ data }) => data.trim()).join("") || undefined;
}

/** The words with which a menu offers a value. */
export const wordsFor = (name, text) =>
  [...(controlOf(name)?.options ?? [])].find(({ value }) => value === text)?.text ?? text;

/** An option with its value, such as "First line: Names", if a control sets it. */
export function phraseFor(name, text) {
  if (name in ROLES) return `${ROLES[name]}: ${text}`;
  if (name === "include") return labelOf(text);
  if (name === "input" || (name === "similarity" && text !== "none")) return wordsFor("kind", kindOf([[name, text]]));
  const label = labelOf(name);
  return label && (controlOf(name).type === "checkbox" ? label : `${label}: ${wordsFor(name, text)}`);
}

/** An option in the page's words, or else as it is typed under "Other options". */
export const described = ([name, text]) => phraseFor(name, text) ?? spelled([[name, text]]);
