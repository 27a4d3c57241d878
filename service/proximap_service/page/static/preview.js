// The card that shows how the data was read, and lets the user correct that.
import { byId, counted, element, rounded, table } from "./dom.js";
import { correct } from "./jobs.js";
import { ROLES } from "./options.js";
import { optionsOf, shown } from "./settings.js";
import { state, watch } from "./state.js";

/** The option that gives a column each role of the service's. */
const OPTION_OF = {
  label: "label_column",
  group: "group_column",
  value: "keep_columns",
  category: "categorical",
  source: "source_column",
  ignored: "ignore_columns",
};
const OTHER_ROLES = { from: "First of a pair", to: "Second of a pair", row: "Rows", column: "Columns" };
/** The roles that a column can be given, by the field that the data became. */
const OPEN_ROLES = {
  points: ["label_column", "group_column", "keep_columns", "categorical", "ignore_columns"],
  preferences: ["label_column", "keep_columns", "ignore_columns"],
  pairs: ["distance_column", "source_column", "ignore_columns"],
  sources: ["distance_column", "source_column", "ignore_columns"],
  edges: ["distance_column", "ignore_columns"],
};
const TAKE_CATEGORIES = ["gower", "hamming"];

const [card, layout] = [byId("preview"), byId("layout")];

function rowsOf({ preview: { header, rows }, columns }) {
  const kinds = [
    ["source", "Source"],
    ["label", "Name"],
    ["to", "To"],
    ["group", "Group"],
  ].filter(([key]) => rows.some((row) => row[key] !== null));
  const isCategory = header.map((name) => columns.some((each) => each.name === name && each.role === "category"));
  const cellOf = (value, at) => (value === null ? "–" : isCategory[at] ? `category ${value}` : rounded(value, 6));
  const cells = rows.map((row) => [...kinds.map(([key]) => row[key] ?? ""), ...row.values.map(cellOf)]);
  return table("The first rows", [...kinds.map(([, title]) => title), ...header], cells);
}

function summaryOf({ objects, preview: { rows_left_out: rows, values_left_out: values } }) {
  const rest = [rows && counted(rows, "more row"), values && counted(values, "more column")].filter(Boolean);
  return `${counted(objects, "object")}.${rest.length ? ` Not shown: ${rest.join(" and ")}.` : ""}`;
}

/** `choices` are pairs of value and text. */
function menu(name, choices, current, onchange) {
  const select = element("select", { disabled: choices.length < 2, onchange: () => onchange(select.value) });
  select.append(...choices.map(([value, text]) => new Option(text, value, false, value === current)));
  return element("label", {}, element("span", { title: name }, name), select);
}

function giveRole(column, option) {
  const needsGower = option === "categorical" && !TAKE_CATEGORIES.includes(shown(state.settings).values.metric);
  const isRuledOut = (name) => option === "categorical" && ["standardize", "preprocess"].includes(name);
  const isSingle = option.endsWith("_column");
  correct(
    [[option, column], ...(needsGower ? [["metric", "gower"]] : [])],
    (name, text) => (name in ROLES && text === column) || (isSingle && name === option) || isRuledOut(name),
  );
}

/** What a lenient reading made of a column of text is no choice of the user's yet, so it can still be chosen. */
function columnMenu({ name, role }, at, { data_field: field }, isRefused) {
  const open = OPEN_ROLES[field] ?? [];
  const own = role === "value" && open.includes("distance_column") ? "distance_column" : OPTION_OF[role];
  const current = open.includes(own) && !(isRefused && role === "category") ? own : "";
  const found = role === "category" ? "Text" : (OTHER_ROLES[role] ?? ROLES[own]);
  const choices = [...(current ? [] : [["", found]]), ...open.map((option) => [option, ROLES[option]])];
  return menu(name === String(at + 1) ? `Column ${name}` : name, choices, current, (option) => giveRole(name, option));
}

/** A variable of numbers can become one of categories, and go back. */
function variableMenu({ name, holds, distinct, missing }) {
  const isThis = (option, text) => option === "categorical" && text === name;
  const isFree = holds === "numbers" || optionsOf(state.settings).some(([option, text]) => isThis(option, text));
  const choices = [...(isFree ? [["numbers", "Numbers"]] : []), ["categories", "Categories"]];
  const label = menu(name, choices, holds, (kind) =>
    correct(kind === "numbers" ? [] : [["categorical", name]], isThis),
  );
  label.append(
    element("small", {}, `${distinct.toLocaleString("en")} different${missing ? `, ${missing} missing` : ""}`),
  );
  return label;
}

function showPreview({ inspection, isRefused, isTooLarge, lines }) {
  const { columns = [], variables = [], data_field: field } = inspection ?? {};
  const numbered = lines?.map((line, at) => `${at + 1}  ${line}`).join("\n");
  const text = numbered && element("pre", { tabIndex: 0, role: "group", ariaLabel: "The first lines" }, numbered);
  byId("first-rows").replaceChildren(inspection ? rowsOf(inspection) : (text ?? ""));
  byId("preview-note").textContent = isRefused
    ? `It cannot be mapped as it is set.${inspection ? " These are its columns, as far as they can be told." : ""}`
    : inspection
      ? summaryOf(inspection)
      : `There is no preview${isTooLarge ? " of so large a file" : ""}.`;
  const listed = field in OPEN_ROLES ? columns : columns.filter(({ role }) => role === "ignored");
  byId("roles").replaceChildren(...listed.map((column, at) => columnMenu(column, at, inspection, isRefused)));
  byId("variable-roles").replaceChildren(...variables.filter(({ name }) => name !== "groups").map(variableMenu));
  for (const id of ["roles", "variable-roles"]) byId(id).parentElement.hidden = !byId(id).children.length;
  layout.closest("details").hidden = Boolean(inspection && !inspection.reading);
  if (isRefused) layout.closest("details").open = true;
}

layout.onsubmit = (event) => event.preventDefault();
layout.onchange = ({ target: { name, value } }) => correct(value ? [[name, value]] : [], (other) => other === name);

watch(["settings"], ({ settings }) => {
  const options = new URLSearchParams(optionsOf(settings));
  for (const control of layout.elements) control.value = options.getAll(control.name).join(",");
});

watch(["preview"], ({ preview }) => preview && showPreview(preview));

// It stands first until its data has a map, and then it steps behind that.
watch(["preview", "data", "map", "error"], ({ preview, data, map, error }) => {
  card.hidden = preview?.data !== data;
  const before = byId(map?.data === data && !error ? "sheet" : "error");
  if (before.nextElementSibling !== card) before.after(card);
});
