// What the page says about a result, in words.
import { byId, counted, element, rounded } from "./dom.js";
import { mark, nameOf } from "./map.js";

const WORST = 6;
const LISTED = 10;
// A rule of thumb. The same structure has more stress in many objects than in few.
const VERDICTS = [
  [0.05, "The map can be read closely."],
  [0.1, "That is a good fit, with some distortion in the details."],
  [0.2, "Trust the broad layout, but not the details."],
  [Infinity, "Read only the largest patterns, or try more dimensions."],
];
const TARGETS = {
  ratio: "the data's proportions",
  interval: "a straight-line fit to the data",
  ordinal: "the data's rank order",
};

export function showReport(result) {
  const { coordinates, stress, options, seconds, warnings } = result;
  byId("title").textContent = `${counted(coordinates.length, "object")}, mapped in ${rounded(seconds, 2)} s`;
  byId("verdict").replaceChildren(
    element("strong", {}, `Stress-1 is ${stress.sampled_pairs ? "about " : ""}${stress.stress1.toFixed(4)}`),
    `: distances ${options.dimensions > 2 ? `in all ${options.dimensions} dimensions` : "on the map"} `,
    stress.stress1 < 0.00005
      ? `match ${TARGETS[options.transform]}.`
      : `miss ${TARGETS[options.transform]} by about ${rounded(100 * stress.stress1, 2)}%. `,
    stress.stress1 < 0.00005 || warnings.some(({ code }) => code === "degenerate_fit")
      ? ""
      : VERDICTS.find(([limit]) => stress.stress1 < limit)[1],
  );
  byId("warnings").replaceChildren(...warnings.map(({ message }) => element("li", {}, withCode(message))));
  showReading(result);
  showWorst(result);
}

/** What was made of a file beyond its plain values, so that a wrong guess does not go unseen. */
function showReading({ reading, options }) {
  const listed = (items) => items.slice(0, LISTED).join(", ") + (items.length > LISTED ? ", …" : "");
  const sentences = [
    options.similarity && options.similarity !== "none" && "The values were read as similarities.",
    reading?.ignored_columns.length && `Columns passed over: ${listed(reading.ignored_columns)}.`,
    reading?.skipped_lines.length && `Lines passed over: ${listed(reading.skipped_lines)}.`,
  ].filter(Boolean);
  byId("reading").textContent = sentences.join(" ");
  byId("reading").hidden = !sentences.length;
}

/** The service's messages put the names of options in backticks. */
export function withCode(message) {
  const parts = message.split(/`(\w+)`/);
  return element("span", {}, ...parts.map((part, place) => (place % 2 ? element("code", {}, part) : part)));
}

function showWorst(result) {
  const shares = result.point_stress;
  let worst = [];
  shares.forEach((share, at) => {
    if (share > (shares[worst[WORST - 1]] ?? 0)) {
      worst = [...worst, at].sort((a, b) => shares[b] - shares[a]).slice(0, WORST);
    }
  });
  byId("worst-note").textContent = worst.length
    ? `Shares of the stress, where ${rounded(100 / shares.length, 2)}% is even. Choose one to find it.`
    : "None: every object fits exactly.";
  const rows = worst.map((at) => {
    const find = () => {
      byId("map").focus();
      mark(at);
    };
    const bar = element("span", { className: "share" });
    bar.style.width = `${(100 * shares[at]) / shares[worst[0]]}%`;
    const button = element("button", { type: "button", onclick: find }, nameOf(result, at));
    return element("li", {}, button, bar, `${rounded(shares[at], 2)}%`);
  });
  byId("worst").replaceChildren(...rows);
}
