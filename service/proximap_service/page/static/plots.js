// The service's diagnostic plots, as far as they say something about this map. Each can be enlarged and saved.
import { call, retried } from "./api.js";
import { button, byId, element, save } from "./dom.js";
import { reworded } from "./messages.js";
import { state, update, watch } from "./state.js";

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

const plotOf = (kind, format, signal) =>
  call(`v1/jobs/${state.map.job.id}/plots/${kind}?format=${format}`, { as: "blob", signal });

function show(image, blob) {
  URL.revokeObjectURL(image.src);
  if (blob) image.src = URL.createObjectURL(blob);
  else image.removeAttribute("src");
}

async function showPlot(kind, signal) {
  const image = byId(kind);
  const figure = image.closest("figure");
  show(image, null);
  figure.querySelector(".notice")?.remove();
  figure.hidden = !IS_USEFUL[kind](state.map.result);
  if (figure.hidden) return;
  try {
    show(image, await retried(() => plotOf(kind, "png", signal), signal));
  } catch (error) {
    if (signal.aborted) return;
    figure.prepend(element("p", { className: "notice" }, "This plot cannot be drawn. ", reworded(error.message)));
  }
}

async function enlarge(kind) {
  show(byId("large-plot"), await plotOf(kind, "svg"));
  byId("large-plot").alt = byId(kind).alt;
  byId("enlarged").showModal();
}

for (const kind of Object.keys(IS_USEFUL)) {
  const reporting = (action) => () => action().catch((error) => update({ error }));
  const action = (text, act) => button(text, reporting(act), { ariaLabel: `${text}: ${kind} plot` });
  const saving = (format) =>
    action(format.toUpperCase(), async () => save(await plotOf(kind, format), `${kind}.${format}`));
  const actions = [action("Enlarge", () => enlarge(kind)), ...["svg", "png", "pdf"].map(saving)];
  byId(kind).onclick = actions[0].onclick;
  byId(kind).after(element("div", { className: "chips" }, ...actions));
}
byId("enlarged").onclick = () => byId("enlarged").close();

watch(["map"], ({ map }) => {
  loading.abort();
  loading = new AbortController();
  if (!map) return;
  const { dimension_scan: scan, eigenvalues } = map.result;
  byId("scree-note").textContent =
    (scan && !eigenvalues
      ? "Where the held-out stress stops falling, more dimensions fit only noise."
      : "Dimensions after a sharp drop add little.") + (scan ? ` The scan suggests ${scan.suggested}.` : "");
  for (const kind of Object.keys(IS_USEFUL)) showPlot(kind, loading.signal);
});
