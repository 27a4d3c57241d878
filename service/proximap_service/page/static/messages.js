// The service's errors and warnings, in the page's terms and with buttons for what they advise.
import { button, element, offers } from "./dom.js";
import { canShow } from "./form.js";
import { draw } from "./jobs.js";
import { DEFAULTS, READING, ROLES } from "./options.js";
import { isSameRequest } from "./request.js";
import { corrected, tidied } from "./settings.js";
import { state, update } from "./state.js";
import { labelOf, phraseFor } from "./words.js";

const SETTING = /\b([a-z_]+)=([\w-]+(?:[.,]\w+)*)/g;
const ROLE = `\`(${Object.keys(ROLES).join("|")})\``;

const isOption = (name) => READING.includes(name) || name in DEFAULTS;
const inQuotes = (words, otherwise) => (words ? `“${words}”` : otherwise);
const next = (index) => Number(index) + 1;

/**
 * Messages are written for programs, which count from 0, send headers and set options by name.
 * @type {[RegExp, (...parts: string[]) => string][]}
 */
const REWORDINGS = [
  [
    /`?([\w.]+)`?\[(\d+)\]\[(\d+)\]/g,
    (_, field, row, column) => `row ${next(row)}, column ${next(column)} of the ${field}`,
  ],
  [/`([\w.]+)`\[(\d+)\]/g, (_, field, row) => `entry ${next(row)} of the ${field}`],
  [/\b(object|rater) (\d+)\b/g, (_, kind, index) => `${kind} ${next(index)}`],
  [/ If curl sent it,.*/g, () => ""],
  [/between the query string and the body/g, () => "between the form and the JSON"],
  [/ in the query string/g, () => ""],
  [/\bfile or body\b|\bbody\b/g, () => "file"],
  [/[Ss]end (?:them|the links) as `\w+` \(for a file, (input=\w+)\)/g, (words, option) => `${words[0]}et ${option}`],
  [
    new RegExp(`([Nn])ame (it|one|another attribute) (?:in|as|with) (?:the )?${ROLE}`, "g"),
    (_, n, it, option) => `${n === "N" ? "Give" : "give"} ${it} the role “${ROLES[option]}”`,
  ],
  [new RegExp(ROLE, "g"), (_, option) => `the role “${ROLES[option]}”`],
  [/\b([Pp])ass (?=`?[a-z_]+=)/g, (_, p) => (p === "P" ? "Choose " : "choose ")],
  [new RegExp(`\`?${SETTING.source}\`?`, "g"), (typed, name, value) => inQuotes(phraseFor(name, value), typed)],
  [/`([a-z_]+)`/g, (typed, name) => inQuotes(isOption(name) && labelOf(name), typed)],
];
const QUOTED = /((?<!\w)'.*?'(?!\w)|".*?"|“.*?”)/; // The user's own text.
const ADVISABLE = [...READING, ...Object.keys(DEFAULTS), "include", "weighting", "correction"];
// Options that a message names without a value.
const USUAL_VALUES = {
  symmetrize: ["true"],
  triangle: ["lower", "upper"],
  similarity: ["complement", "correlation"],
  shortest_paths: ["true"],
  correction: ["lingoes"],
};
const TITLES = {
  "input=points": "Read it as features",
  "input=distances": "Read it as distances",
  "input=edges": "Read it as a graph",
  "similarity=complement": "Read it as similarities",
  "similarity=correlation": "Read it as correlations",
  "similarity=none": "Read it as distances",
  "symmetrize=true": "Average the two triangles",
  "triangle=lower": "Use the lower triangle",
  "triangle=upper": "Use the upper triangle",
  "edge_values=strength": "A higher value means closer",
  "edge_values=length": "A higher value means farther",
  "keep_totals=true": "Keep the totals",
  "header=true": "The first line is a header",
  "header=false": "The first line is no header",
  "row_labels=true": "The first column has names",
  "row_labels=false": "The first column has values",
};

// Options whose value is one of the names that a message quotes.
const VERBS = {
  ignore_columns: "Leave out",
  keep_columns: "Keep",
  group_column: "Colour by",
  distance_column: "Use the column",
  sheet: "Use the sheet",
};

/** What a new option takes the place of, where that is not just its own earlier value. */
const REPLACES = {
  ignore_columns: [],
  keep_columns: [],
  include: [],
  triangle: ["triangle", "symmetrize"],
  symmetrize: ["triangle", "symmetrize"],
};

const isQuoted = (place) => place % 2;

export function reworded(message) {
  const reword = (part) => REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), part);
  const text = message
    .split(QUOTED)
    .map((part, place) => (isQuoted(place) ? part : reword(part)))
    .join("");
  const parts = text
    .replace(/^(row|entry|object) /, (word) => word[0].toUpperCase() + word.slice(1))
    .split(/`([\w=.]+)`/);
  return element("span", {}, ...parts.map((part, place) => (place % 2 ? element("code", {}, part) : part)));
}

function advised(message) {
  const [own, quoted] = [0, 1].map((kind) => message.split(QUOTED).filter((_, place) => isQuoted(place) === kind));
  const text = own.join(" ");
  const pairs = [...text.matchAll(SETTING)]
    .map(([, name, value]) => [name, value])
    .filter(([name]) => ADVISABLE.includes(name));
  const bare = Object.entries(USUAL_VALUES).filter(
    ([name]) => text.includes(`\`${name}\``) && !pairs.some(([other]) => other === name),
  );
  const columns = Object.keys(VERBS).filter((name) => text.includes(`\`${name}\``));
  const names = quoted.map((name) => name.slice(1, -1));
  return [
    ...pairs,
    ...bare.flatMap(([name, values]) => values.map((value) => [name, value])),
    ...columns.flatMap((option) => names.map((name) => [option, name])),
  ];
}

function withAdvice(settings, name, value) {
  const replaced = REPLACES[name] ?? [name];
  const isReplaced = (other, text) => replaced.includes(other) || (name in ROLES && other in ROLES && text === value);
  return tidied(corrected(settings, [[name, value]], isReplaced), canShow);
}

/** Buttons that map `data` again, each with one option that the message names. None repeats a request that was tried. */
export function remedies(message, { data, settings }) {
  const tried = [{ data, settings }, ...state.refused];
  const offered = new Map(advised(message).map((pair) => [pair.join("="), pair]));
  const buttons = [...offered].flatMap(([setting, [name, value]]) => {
    const next = { data, settings: withAdvice(settings, name, value) };
    if (tried.some((earlier) => isSameRequest(earlier, next))) return [];
    const title = name in VERBS ? `${VERBS[name]} “${value}”` : (phraseFor(name, value) ?? `Use ${setting}`);
    return button(TITLES[setting] ?? title, () => {
      update(next);
      draw();
    });
  });
  return offers(...buttons);
}
