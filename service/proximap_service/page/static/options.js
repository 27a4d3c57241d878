// What the page must know of the service's options. A test holds it to their declarations.

/** Defaults other than null, false and the empty list. */
export const DEFAULTS = {
  metric: "euclidean",
  transform: "ratio",
  ties: "primary",
  differences: "indscal",
  permutations: 999,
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

/** The options that a job's stored data keeps: those of its file, and those for reading its values. */
export const READING =
  `input objects_in layout header row_labels label_column group_column sheet variables_sheet fixed_sheet
  distance_column source_column ignore_columns keep_columns keep_totals long skip_lines delimiter decimal encoding
  diagonal ignore_diagonal symmetrize triangle missing_values negatives similarity similarity_max edge_values metric p
  categorical gaps exact_names preprocess depth pseudocount standardize max_distance neighbours shortest_paths
  missing_distance`.split(/\s+/);

/** Those that are not at their default, as pairs of name and text. The service sets a `time_limit` on every job. */
export function unusual(options) {
  return Object.entries(options)
    .filter(([name, value]) => name !== "time_limit" && ![null, false, DEFAULTS[name]].includes(value))
    .map(([name, value]) => [name, String(value)])
    .filter(([, text]) => text);
}

/** "a=1 b=2" as pairs. A space parts two only before the next name, since a column's name may hold one. */
export function parsed(text) {
  return text
    .trim()
    .split(/\s*&\s*(?=\w+=)|\s+(?=\w+=)/)
    .filter(Boolean)
    .map((setting) => {
      const [name, ...value] = setting.split("=");
      return [name.trim(), value.join("=").trim()];
    });
}

export const spelled = (pairs) => pairs.map((pair) => pair.join("=")).join(" ");
