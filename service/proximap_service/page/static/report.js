// What the page says about a result, in words.
import { titleOf } from "./api.js";
import { byId, counted, element, listed, rounded } from "./dom.js";
import { canShow } from "./form.js";
import { remedies, reworded } from "./messages.js";
import { parsed } from "./options.js";
import { isSameRequest } from "./request.js";
import { fieldsOf, isSet } from "./settings.js";
import { state, update, watch } from "./state.js";
import { described, wordsFor } from "./words.js";

const LISTED = 10;
const EXACT = 0.00005;
// A rule of thumb. The same structure has more stress in many objects than in few.
/** @type {[number, string][]} */
const VERDICTS = [
  [0.05, "The map can be read closely."],
  [0.1, "That is a good fit, with some distortion in the details."],
  [0.2, "Trust the broad layout, but not the details."],
  [Infinity, "Read only the largest patterns, or try more dimensions."],
];
const TARGETS = {
  ratio: "the data's proportions",
  interval: "a straight-line fit to the data",
  spline: "a smooth curve through the data",
  ordinal: "the data's rank order",
};
const FORMATS = {
  matrix: "a matrix",
  phylip: "a PHYLIP matrix",
  pairs: "a list of pairs",
  condensed: "a flat list of distances",
  points: "a table",
  edges: "a list of edges",
  preferences: "a table with a row for each rater",
  xlsx: "a workbook",
};

const NAMED_FIRST = ["kind", "preprocess", "standardize", "metric", "method", "transform", "dimensions", "more"];

/** The settings that the service says it used, whatever the form shows by now. */
export function recipeOf(map) {
  const [used, asked] = [map.result.options, map.job.options].map((options) => fieldsOf(options, map, canShow));
  const isFurther = ([name, value]) => !NAMED_FIRST.includes(name) && value !== true && isSet(name, value);
  return [
    wordsFor("kind", used.kind).split(",")[0],
    used.preprocess && wordsFor("preprocess", used.preprocess),
    used.standardize && "Standardized",
    used.kind === "points" && wordsFor("metric", map.result.options.metric),
    `Method: ${wordsFor("method", used.method).split(":")[0]}`,
    `Keeps ${wordsFor("transform", used.transform).toLowerCase()}`,
    counted(map.result.options.dimensions, "dimension"),
    ...[...Object.entries(asked).filter(isFurther), ...parsed(asked.more)].map(described),
  ].filter(Boolean);
}

function showVerdict({ stress: { stress1, sampled_pairs }, options, warnings, components }) {
  // A graph is read by its edges, and its paths seldom fit in a plane.
  const hasVerdict = stress1 >= EXACT && !components && !warnings.some(({ code }) => code === "degenerate_fit");
  byId("verdict").replaceChildren(
    element("strong", {}, `Stress-1 is ${sampled_pairs ? "about " : ""}${stress1.toFixed(4)}`),
    `: distances ${options.dimensions > 2 ? `in all ${options.dimensions} dimensions` : "on the map"} `,
    stress1 < EXACT
      ? `match ${TARGETS[options.transform]}.`
      : `miss ${TARGETS[options.transform]} by about ${rounded(100 * stress1, 2)}%. `,
    hasVerdict ? VERDICTS.find(([limit]) => stress1 < limit)[1] : "",
  );
}

/** The service gives a column without a name by its number. */
const columnCalled = (name) => (/^\d+$/.test(name) ? `column ${name}` : `the column “${name}”`);

/** What was made of a file, so that a wrong guess does not go unseen. */
function showReading({ reading, options, labels, raters, sources }, { variables, edges }) {
  const encoding = reading?.encoding !== "ascii" && reading?.encoding;
  const sentences = [
    reading &&
      `Read as ${FORMATS[reading.format] ?? `the format ${reading.format}`}${encoding ? `, encoded in ${encoding}` : ""}.`,
    !labels && "The objects have no names, so they are numbered from 1.",
    labels && !edges && !sources && reading?.label_column && `Names are from ${columnCalled(reading.label_column)}.`,
    ...[
      [edges?.first, "edge"],
      [sources, "source"],
      [raters?.coordinates, "rater"],
      [variables, "variable"],
    ].map(([items, noun]) => items?.length && `${counted(items.length, noun)}.`),
    options.similarity && options.similarity !== "none" && "The values were read as similarities.",
    reading?.ignored_columns.length && `Columns passed over: ${listed(reading.ignored_columns, LISTED)}.`,
    reading?.skipped_lines.length && `Lines passed over: ${listed(reading.skipped_lines, LISTED)}.`,
  ];
  byId("reading").textContent = sentences.filter(Boolean).join(" ");
}

watch(["map"], ({ map }) => {
  if (!map) return;
  const { job, result, details } = map;
  byId("title").textContent = titleOf(job);
  byId("size").textContent =
    `${counted(result.coordinates.length, "object")}, mapped in ${rounded(result.seconds, 2)} s`;
  byId("recipe").textContent = recipeOf(map).join(" · ");
  showVerdict(result);
  showReading(result, details);
  const warnings = result.warnings.map(({ message }) => element("li", {}, reworded(message), remedies(message, map)));
  byId("warnings").replaceChildren(...warnings);
});

watch(["map", "data", "settings", "job"], ({ map, job }) => {
  byId("changed").hidden = !map || Boolean(job) || isSameRequest(map, state);
});

byId("restore").onclick = () => {
  update({ data: state.map.data, settings: state.map.settings, preview: state.map.preview, error: null });
  byId("draw").focus();
};
