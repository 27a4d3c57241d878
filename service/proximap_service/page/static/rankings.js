// The lists of what fits worst: objects, sources and raters.
import { byId, element, fill, rounded } from "./dom.js";
import { finder } from "./map.js";
import { watch } from "./state.js";

const WORST_OBJECTS = 6;

/** The places of the values that are at least `least`, the largest first. */
const worstFirst = (values, least = 0) =>
  [...values.keys()].filter((at) => values[at] >= least).sort((a, b) => values[b] - values[a]);

/** List the places `order` of `values`, each with its name, a bar and its value. */
function showRanking(id, values, order, nameAt, textOf) {
  fill(byId(id), order, (at) => {
    const bar = element("span", { className: "share" });
    bar.style.width = `${(100 * values[at]) / values[order[0]] || 0}%`;
    return element("li", {}, nameAt(at), bar, textOf(values[at]));
  });
}

function showObjects(result) {
  const shares = result.point_stress;
  // Plain numbers sort far sooner than a million places by their values.
  const order = worstFirst(shares, Float64Array.from(shares).sort().at(-WORST_OBJECTS))
    .slice(0, WORST_OBJECTS)
    .filter((at) => shares[at]);
  byId("worst-note").textContent = order.length
    ? `Shares of the stress, where ${rounded(100 / shares.length, 2)}% is even. Choose one to find it.`
    : "None: every object fits exactly.";
  showRanking("worst", shares, order, finder, (share) => `${rounded(share, 2)}%`);
}

function showJudges(result) {
  const { sources, raters, coordinates } = result;
  const stresses = sources?.map(({ stress1 }) => stress1) ?? raters?.stress1 ?? [];
  const nameAt = (at) => (sources ? element("span", {}, sources[at].label) : finder(coordinates.length + at));
  byId("judges").closest(".card").hidden = !stresses.length;
  byId("judges-title").textContent = sources ? "Worst-fitted sources" : "Worst-fitted raters";
  showRanking("judges", stresses, worstFirst(stresses), nameAt, (stress) => stress.toFixed(3));
}

watch(["map"], ({ map }) => {
  if (!map) return;
  showObjects(map.result);
  showJudges(map.result);
});
