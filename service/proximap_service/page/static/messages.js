// The service's errors and warnings, in the page's terms and with buttons for what they advise.
import { button, element } from "./dom.js";
import { draw } from "./jobs.js";
import { DEFAULTS, READING } from "./options.js";
import { optionsOf, withOption } from "./settings.js";
import { update } from "./state.js";

const next = (index) => Number(index) + 1;

// They are written for programs, which count from 0 and send headers.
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
];
const QUOTED = /((?<!\w)'.*?'(?!\w)|".*?"|“.*?”)/; // The user's own text.
const SETTING = /\b([a-z_]+)=([\w-]+(?:[.,]\w+)*)/g;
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

/** Buttons that map `data` again, each with one option that the message names and `settings` lack. */
export function remedies(message, { data, settings }) {
  const present = optionsOf(settings).map((pair) => pair.join("="));
  const offered = new Map(advised(message).map((pair) => [pair.join("="), pair]));
  const buttons = [...offered]
    .filter(([setting]) => !present.includes(setting))
    .map(([setting, [name, value]]) => {
      const follow = () => {
        update({ data, settings: withOption(settings, name, value) });
        draw();
      };
      return button(TITLES[setting] ?? (name in VERBS ? `${VERBS[name]} “${value}”` : `Use ${setting}`), follow);
    });
  return element("span", { className: "remedies" }, ...buttons);
}
