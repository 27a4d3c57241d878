// The form's settings, and the options that they stand for. They have three layers, and a later one hides an earlier:
//   chosen    by the user, and kept for any data;
//   attached  to this data by an example, a remedy or an opened job, and gone with it;
//   found     in the data by the service. These are shown, and not sent.
import { DEFAULTS, parsed, READING, spelled, unusual } from "./options.js";

const KINDS = {
  distances: {},
  points: { input: "points" },
  similarities: { similarity: "complement" },
  correlations: { similarity: "correlation" },
  edges: { input: "edges" },
  sources: { input: "sources" },
  preferences: { input: "preferences" },
  ratings: { input: "preferences", similarity: "complement" },
};
/** The fields that belong to one kind of data. */
export const KIND_OF = {
  metric: "points",
  preprocess: "points",
  standardize: "points",
  group_column: "points",
  source_column: "sources",
};
/** What a new option takes the place of, where that is not just its own earlier value. */
const REPLACES = {
  ignore_columns: [],
  include: [],
  triangle: ["triangle", "symmetrize"],
  symmetrize: ["triangle", "symmetrize"],
};
const INCLUDES = ["variables", "features", "dimension_scan", "stability"];
const PLAIN = { method: "auto", transform: "ratio", dimensions: "2" };
/** The fields that an example sets. */
export const OF_DATA = {
  kind: "distances",
  metric: "euclidean",
  preprocess: "",
  standardize: false,
  group_column: "",
  source_column: "",
  variables: false,
  features: false,
  more: "",
};
const BLANK = { ...OF_DATA, ...PLAIN, dimension_scan: false, stability: false };

const sent = ({ chosen, attached }) => ({ ...BLANK, ...chosen, ...attached });
const without = (values, names) => Object.fromEntries(Object.entries(values).filter(([name]) => !names.includes(name)));
const applies = (name, { kind, method }) =>
  name === "transform"
    ? method !== "classical"
    : name === "features"
      ? kind === "points"
      : (KIND_OF[name] ?? kind) === kind;

/** What the form shows. A field that does not apply is blank, and is named in `idle`. */
export function shown(settings) {
  const values = { ...sent(settings), ...settings.found };
  const idle = Object.keys(BLANK).filter((name) => !applies(name, values));
  return { values: { ...BLANK, ...without(values, idle) }, idle };
}

/** Who sets one field of a kind of data means that kind, and keeps the others that stand beside it. */
export function choose(settings, changes) {
  const { values } = shown(settings);
  if (Object.keys(changes).some((name) => name in KIND_OF)) {
    const { kind, metric, preprocess, standardize } = values;
    changes = { kind, metric, preprocess, standardize, ...changes };
  }
  const names = Object.keys(changes);
  return {
    chosen: { ...settings.chosen, ...changes },
    attached: without(settings.attached, names),
    found: without(settings.found, names),
  };
}

export const forNewData = ({ chosen }, attached = {}) => ({ chosen, attached, found: {} });

/** The options to send, as pairs of name and text. */
export function optionsOf(settings) {
  const values = sent(settings);
  const given = (name) => applies(name, values) && values[name] && values[name] !== BLANK[name];
  const fields = [...Object.keys(KIND_OF), ...Object.keys(PLAIN)].filter(given);
  const typed = parsed(values.more);
  const kind = fields.includes("source_column") ? {} : KINDS[values.kind];
  const own = [...Object.entries(kind), ...fields.map((name) => [name, String(values[name])])];
  const include = [
    ...INCLUDES.filter(given),
    ...typed.flatMap(([name, text]) => (name === "include" ? text.split(",") : [])),
  ];
  return [
    ...own.filter(([name]) => !typed.some(([other]) => other === name)),
    ...typed.filter(([name]) => name !== "include"),
    ...(include.length ? [["include", [...new Set(include)].join(",")]] : []),
  ];
}

/** Put each option that a field can show into that field, and the rest into `more`. Returns the fields that change. */
function placed(pairs, before, canShow) {
  const given = Object.fromEntries(pairs);
  const wanted = { ...KINDS[before.kind], ...given };
  const fits = ([, options]) => Object.entries(options).every(([name, text]) => wanted[name] === text);
  const kinds = Object.entries(KINDS).filter(([, { input }]) => input === wanted.input);
  const [kind, implied] = kinds.findLast(fits) ?? [before.kind, {}];
  const values = { ...before, kind };
  const rest = [];
  for (const [name, text] of pairs.toSorted(([a], [b]) => (b === "method") - (a === "method"))) {
    const isField = (name in KIND_OF || name in PLAIN) && applies(name, values);
    if (isField && canShow(name, text)) values[name] = name === "standardize" || text;
    else if (name === "include") {
      for (const part of text.split(",")) {
        if (INCLUDES.includes(part) && applies(part, values)) values[part] = true;
        else rest.push([name, part]);
      }
    } else if (implied[name] !== text) rest.push([name, text]);
  }
  values.more = spelled(rest.map(([name, text]) => (text ? [name, text] : [name])));
  return differing(values, before);
}

const differing = (values, others) =>
  without(
    values,
    Object.keys(values).filter((name) => values[name] === others[name]),
  );

/** So that no field shows one thing while "Other options" says another. */
export function tidied(settings, canShow) {
  const values = sent(settings);
  const changes = placed(parsed(values.more), values, canShow);
  if (!("more" in settings.attached)) return choose(settings, changes);
  return { ...settings, attached: { ...settings.attached, ...changes } };
}

/** With one more option, for this data only. */
export function withOption(settings, name, text) {
  const replaced = REPLACES[name] ?? [name];
  const kept = parsed(sent(settings).more).filter(([other]) => !replaced.includes(other));
  return { ...settings, attached: { ...settings.attached, more: spelled([...kept, [name, text]]) } };
}

/** The fields that would give these options for this field of data. */
export function fieldsOf(options, field, canShow) {
  const input = field in KINDS && field !== "distances" ? [["input", field]] : [];
  return { ...BLANK, ...placed([...input, ...unusual(options)], BLANK, canShow) };
}

/** Note where the service used other settings than were sent, because the data itself gives them. */
export function withFindings(settings, used) {
  const names = Object.keys(used).filter((name) => name === "kind" || name in DEFAULTS || READING.includes(name));
  const found = Object.fromEntries(names.filter((name) => !name.endsWith("_column")).map((name) => [name, used[name]]));
  return { ...settings, found: differing(found, shown({ ...settings, found: {} }).values) };
}
