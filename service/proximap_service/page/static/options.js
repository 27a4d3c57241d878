// What the page must know of the service's options. A test holds it to their declarations.

/** Defaults other than null, false and the empty list. */
export const DEFAULTS = {
  metric: "euclidean",
  transform: "ratio",
  ties: "primary",
  differences: "indscal",
  permutations: 999,
  term_tests: "marginal",
  dispersion_centre: "median",
  seed: 0,
  dimensions: 2,
  method: "auto",
  init: "classical",
  steps: 1,
  update: "sequential",
  search: "local",
  replicates: 100,
  loss: "squared",
};

export const FILE_OPTIONS =
  `input objects_in layout header row_labels label_column group_column sheet distance_column source_column
  ignore_columns keep_columns keep_totals long skip_lines delimiter decimal encoding`.split(/\s+/);

/** The options that a job's stored data keeps: those of its files, and those for reading its values. */
export const READING = FILE_OPTIONS.concat(
  `variables_sheet fixed_sheet diagonal ignore_diagonal symmetrize triangle missing_values negatives similarity
  similarity_max edge_values metric p categorical gaps exact_names preprocess depth pseudocount standardize
  max_distance neighbours shortest_paths missing_distance`.split(/\s+/),
);

/** Lists of names. The page keeps a pair for each item, so that one can be added or taken out. */
const LISTS = ["ignore_columns", "keep_columns", "categorical"];

/** Those that are not at their default, as pairs of name and text. The service sets a `time_limit` on every job. */
export function unusual(options) {
  const isUsual = (name, value) => [null, DEFAULTS[name]].includes(value) || (value === false && name !== "diagonal");
  return Object.entries(options)
    .filter(([name, value]) => name !== "time_limit" && !isUsual(name, value))
    .flatMap(([name, value]) => (LISTS.includes(name) ? value : [value]).map((item) => [name, String(item)]))
    .filter(([, text]) => text);
}

const isLoneList = (pairs, name) => LISTS.includes(name) && pairs.filter(([other]) => other === name).length === 1;

/** The pairs to send. The service splits a lone item at its commas, and so one that holds any is sent twice. */
export const asQuery = (pairs) =>
  pairs.flatMap((pair) => (isLoneList(pairs, pair[0]) && pair[1].includes(",") ? [pair, pair] : [pair]));

/** The options that name a column, with the page's word for the role that each gives it. */
export const ROLES = {
  label_column: "Names",
  group_column: "Groups",
  keep_columns: "Numbers",
  categorical: "Categories",
  distance_column: "Distances",
  source_column: "Sources",
  ignore_columns: "Left out",
};

const QUOTED = /"(?:[^"\\\p{Cc}]|\\["\\nrt])*"/u;
// A space or an ampersand parts two options only before the next name, since a column's name may hold one.
const OPTION = new RegExp(`(?:=${QUOTED.source}|(?!\\s*&\\s*\\w+=|\\s+\\w+=).)+`, "gu");

/** "a=1" as a pair. */
export const pairOf = (option) => [option.split("=", 1)[0], option.split("=").slice(1).join("=")];

/** "a=1 b=2" as pairs. */
export function parsed(text) {
  const pairs = (text.trim().match(OPTION) ?? []).map((option) => pairOf(option).map((part) => part.trim()));
  return pairs.flatMap(([name, value]) => {
    if (QUOTED.exec(value)?.[0] === value) return [[name, JSON.parse(value)]];
    return (isLoneList(pairs, name) ? value.split(",") : [value]).map((item) => [name, item]);
  });
}

/** Pairs as "a=1 b=2". A value that could be misread stands in quotation marks. */
export function spelled(pairs) {
  const isUnclear = (name, value) => /[="\n]|^\s|\s$/.test(value) || (LISTS.includes(name) && value.includes(","));
  return pairs
    .map(([name, value]) => (value ? `${name}=${isUnclear(name, value) ? JSON.stringify(value) : value}` : name))
    .join(" ");
}
