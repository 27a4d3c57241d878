// The files that go beside the data, each as the part of its name.
import { button, element, pickFile } from "./dom.js";
import { draw } from "./jobs.js";
import { ROLES } from "./options.js";
import { attach, cleared, corrected, shown, without } from "./settings.js";
import { state, update, watch } from "./state.js";

const NEED_VARIABLES = ["pairwise", "permanova", "terms", "strata"];

/** `fields` gives the settings that a file is added for. */
const EXTRAS = {
  variables: { noun: "variables", fields: () => ({ variables: true }) },
  compare_to: { noun: "a second matrix", fields: () => ({ mantel: true }) },
  tree: {
    noun: "a tree",
    fields: ({ metric }) => ({ kind: "points", metric: metric.endsWith("unifrac") ? metric : "unifrac" }),
  },
  taxonomy: { noun: "a taxonomy", fields: () => ({ kind: "points", features: true }) },
  fixed: { noun: "fixed positions", fields: () => ({}) },
};

/** The fields that these files set. */
export const fieldsFor = (names, settings) =>
  Object.assign({}, ...names.map((name) => EXTRAS[name].fields(shown(settings).values)));

/** The settings without the fields and the options that need these files. */
export function withoutExtras(settings, names) {
  const own = Object.keys(fieldsFor(names, settings)).filter((name) => name !== "kind");
  if (!names.includes("variables")) return cleared(settings, own);
  const isMadeOfTerms = shown(settings).values.constraint !== "sphere";
  const rest = cleared(settings, [...own, ...NEED_VARIABLES, ...(isMadeOfTerms ? ["constraint"] : [])]);
  const variables = (state.preview?.inspection?.variables ?? []).map(({ name }) => name);
  return corrected(rest, [], (name, text) => name in ROLES && variables.includes(text));
}

export function addExtra(name, file) {
  const { data, settings } = state;
  update({
    data: { ...data, extras: { ...data.extras, [name]: file } },
    settings: attach(settings, fieldsFor([name], settings)),
  });
  if (data.file || data.stored || data.text) draw();
}

function removeExtra(name) {
  const extras = without(state.data.extras, [name]);
  update({ data: { ...state.data, extras }, settings: withoutExtras(state.settings, [name]) });
}

for (const [name, { noun }] of Object.entries(EXTRAS)) {
  const choose = button(`Choose ${noun}`, () => pickFile((file) => addExtra(name, file)));
  const remove = button("×", () => (removeExtra(name), choose.focus()), { ariaLabel: `Remove ${noun}` });
  const fileName = element("span");
  const row = document.querySelector(`[data-extra="${name}"]`);
  row.append(choose, fileName, remove);
  watch(["data"], ({ data: { extras, stored } }) => {
    fileName.textContent = extras[name]?.name ?? (stored?.holds.includes(name) ? "Kept by the service" : "");
    remove.hidden = !extras[name];
    if (extras[name]) row.closest("details").open = true;
  });
}
