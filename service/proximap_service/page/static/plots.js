// The service's diagnostic plots, as far as they say something about this map.
import { call, retried } from "./api.js";
import { byId } from "./dom.js";
import { watch } from "./state.js";

const CHEAP_SPECTRUM = 1000; // Objects.

const IS_USEFUL = {
  shepard: () => true,
  sources: ({ sources }) => sources,
  scree: ({ eigenvalues, dimension_scan, coordinates, sources, raters, warnings }) =>
    eigenvalues ||
    dimension_scan ||
    (coordinates.length <= CHEAP_SPECTRUM &&
      !sources &&
      !raters &&
      !warnings.some(({ code }) => code === "missing_pairs")),
  trace: ({ trace }) => trace.length > 1,
};

let loading = new AbortController();

async function showPlot(kind, { job, result }, signal) {
  const image = byId(kind);
  const figure = image.closest("figure");
  URL.revokeObjectURL(image.src);
  image.removeAttribute("src");
  figure.hidden = !IS_USEFUL[kind](result);
  if (figure.hidden) return;
  try {
    const get = () => call(`v1/jobs/${job.id}/plots/${kind}?format=png`, { as: "blob", signal });
    image.src = URL.createObjectURL(await retried(get, signal));
  } catch {
    if (!signal.aborted) figure.hidden = true; // Only the service knows whether some data has such a plot.
  }
}

watch(["map"], ({ map }) => {
  loading.abort();
  loading = new AbortController();
  if (!map) return;
  const { dimension_scan: scan, eigenvalues } = map.result;
  byId("scree-note").textContent =
    (scan && !eigenvalues
      ? "Where the held-out stress stops falling, more dimensions fit only noise."
      : "Dimensions after a sharp drop add little.") + (scan ? ` The scan suggests ${scan.suggested}.` : "");
  for (const kind of Object.keys(IS_USEFUL)) showPlot(kind, map, loading.signal);
});
