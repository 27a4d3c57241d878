// The form's settings, and the options that they stand for. They have three layers, and a later one hides an earlier:
//   chosen    by the user, and kept for any data;
//   attached  to this data by an example, a correction or an opened job, and gone with it;
//   found     in the data by the service. These are shown, and not sent.
import { DEFAULTS, pairOf, parsed, READING, spelled, unusual } from "./options.js";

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
const NOT_CLASSICAL = ["transform", "weighting", "loss", "keep_neighbours"];
/** Each is a checkbox. */
const INCLUDES = "variables pairwise permanova mantel features drift dimension_scan stability significance".split(" ");
/** The other fields that stand for one option, with the value at which they send nothing. */
const OPTIONS = {
  ...{ metric: "", preprocess: "", standardize: false, group_column: "", source_column: "" },
  ...{ method: "auto", transform: "ratio", dimensions: "2" },
  ...{ weighting: "", loss: "squared", keep_neighbours: "", constraint: "", terms: "", strata: "" },
};
const BLANK = { kind: "distances", ...OPTIONS, ...Object.fromEntries(INCLUDES.map((name) => [name, false])), more: "" };

export const without = (values, names) =>
  Object.fromEntries(Object.entries(values).filter(([name]) => !names.includes(name)));
const differing = (values, others) =>
  Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== others[name]));
const sent = ({ chosen, attached }) => ({ ...BLANK, ...chosen, ...attached });

/** The fields that an example sets: all but those that suit any data. */
export const OF_DATA = without(BLANK, ["method", "transform", "dimensions", "dimension_scan", "stability"]);

export const isSet = (name, value) => Boolean(value) && value !== BLANK[name];

function applies(name, { kind, method }) {
  if (NOT_CLASSICAL.includes(name)) return method !== "classical";
  return name === "features" ? kind === "points" : (KIND_OF[name] ?? kind) === kind;
}

/** What the form shows. A field that does not apply is blank, and is named in `idle`. */
export function shown(settings) {
  const values = { ...sent(settings), ...settings.found };
  const idle = Object.keys(BLANK).filter((name) => !applies(name, values));
  return { values: { ...BLANK, ...without(values, idle) }, idle };
}

/** Who sets one field of a kind of data means that kind, and keeps the others that stand beside it. */
function choose(settings, changes) {
  const { values } = shown(settings);
  if (Object.keys(changes).some((name) => name in KIND_OF || name === "features")) {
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

/** The user set a field. It takes the place of its option under "Other options", whose corrections stay this data's. */
export function edited(settings, name, value) {
  const typed = parsed(sent(settings).more);
  if (name !== "more") {
    const rest = spelled(typed.filter(([other]) => other !== name));
    const isTyped = typed.some(([other]) => other === name);
    return choose(isTyped ? edited(settings, "more", rest) : settings, { [name]: value });
  }
  const own = parsed(settings.chosen.more ?? "").map(([other]) => other);
  const isCorrection = ([option]) => !own.includes(option) && typed.some(([other]) => other === option);
  const lasting = parsed(value).filter((pair) => !isCorrection(pair));
  if (lasting.length === parsed(value).length) return choose(settings, { more: value });
  return withMore(choose(settings, { more: spelled(lasting) }), value);
}

/** Set fields for this data only. A choice that they hide is forgotten, or it would come back unseen with the next. */
export function attach(settings, values) {
  const hidden = Object.keys(differing(values, settings.chosen));
  const found = without(settings.found, Object.keys(values));
  return { chosen: without(settings.chosen, hidden), attached: { ...settings.attached, ...values }, found };
}

/** Return these fields to their blank values. */
export const cleared = ({ chosen, attached, found }, names) => ({
  chosen: without(chosen, names),
  attached: without(attached, names),
  found,
});

export const forNewData = ({ chosen }, values = {}) => attach({ chosen, attached: {}, found: {} }, values);

/** The options to send, as pairs of name and text. */
export function optionsOf(settings) {
  const values = sent(settings);
  values.terms = values.terms.trim().replace(/\s*,\s*/g, ",");
  const given = (name) => applies(name, values) && isSet(name, values[name]);
  const fields = Object.keys(OPTIONS).filter(given);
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

/** The kind of data that these options mean, if it was `before` without them. */
export function kindOf(pairs, before = "distances") {
  const wanted = { input: "distances", ...KINDS[before], ...Object.fromEntries(pairs) };
  if (pairs.some(([name]) => name === "source_column") && wanted.input === "distances") return "sources";
  const fits = (kind) =>
    Object.entries({ input: "distances", ...KINDS[kind] }).every(([name, text]) => wanted[name] === text);
  return Object.keys(KINDS).findLast(fits) ?? before;
}

/** Put each option that a field can show into that field, and the rest into `more`. Returns the fields that change. */
function placed(pairs, before, canShow) {
  const values = { ...before, kind: kindOf(pairs, before.kind) };
  const implied = { input: "distances", ...KINDS[values.kind] };
  // Sources can be similarities too, though no kind of data says both.
  const { similarity, input } = KINDS[before.kind];
  const isKept = values.kind === "sources" && similarity && !input && !pairs.some(([name]) => name === "similarity");
  const rest = isKept ? [["similarity", similarity]] : [];
  for (const [name, text] of pairs.toSorted(([a], [b]) => Number(b === "method") - Number(a === "method"))) {
    if (name in OPTIONS && applies(name, values) && canShow(name, text)) values[name] = name === "standardize" || text;
    else if (name === "include") {
      for (const part of text.split(",")) {
        if (INCLUDES.includes(part) && applies(part, values)) values[part] = true;
        else rest.push([name, part]);
      }
    } else if (implied[name] !== text) rest.push([name, text]);
  }
  return differing({ ...values, more: spelled(rest) }, before);
}

/** So that no field shows one thing while "Other options" says another. */
export function tidied(settings, canShow) {
  const values = sent(settings);
  const changes = placed(parsed(values.more), values, canShow);
  if (!("more" in settings.attached)) return choose(settings, changes);
  return withMore(attach(settings, without(changes, ["more"])), changes.more ?? values.more);
}

/** The user's own "Other options" are part of these, and so they still hold for the next data. */
const withMore = (settings, more) => ({ ...settings, attached: { ...settings.attached, more } });

/** For this data only: drop each option for which `isReplaced(name, text)` holds, and add the pairs `added`. */
export function corrected(settings, added, isReplaced) {
  const values = sent(settings);
  const fields = Object.keys(OPTIONS).filter((name) => isReplaced(name, values[name]));
  const kept = parsed(values.more).filter(([name, text]) => !isReplaced(name, text));
  const blanks = Object.fromEntries(fields.map((name) => [name, BLANK[name]]));
  return withMore(attach(settings, blanks), spelled([...kept, ...added]));
}

/** The fields that would give a job's or a result's `options`, with the options of the map's file. */
export function fieldsOf(options, { result, details: { data_field: field } }, canShow) {
  const pairs = [
    ...(field in KINDS ? [["input", field]] : []),
    ...(result.reading?.given_options ?? []).map(pairOf),
    ...unusual(options),
  ];
  // Even the usual metric is named, since some formats suggest another.
  const metric = field === "points" && options.metric === DEFAULTS.metric ? options.metric : "";
  return { ...BLANK, metric, ...placed(pairs, BLANK, canShow) };
}

/** Note where the service used other settings than were sent, because the data itself gives them. */
export function withFindings(settings, used) {
  const names = Object.keys(used).filter((name) => name === "kind" || name in DEFAULTS || READING.includes(name));
  const found = Object.fromEntries(names.filter((name) => !name.endsWith("_column")).map((name) => [name, used[name]]));
  const { values } = shown({ ...settings, found: {} });
  const usual = found.metric ? { metric: values.metric || DEFAULTS.metric } : {};
  return { ...settings, found: differing(found, { ...values, ...usual }) };
}
