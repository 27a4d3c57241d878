// The form's fields, each named as its setting.
import { byId } from "./dom.js";
import { edited, isSet, KIND_OF, shown } from "./settings.js";
import { state, update, watch } from "./state.js";
import { labelOf } from "./words.js";

const form = byId("form");

/** Whether a field has a way to show this value. */
export function canShow(name, text) {
  const field = form.elements[name];
  if (field.type === "checkbox") return text === "true";
  if (field.type === "number") return /^[1-9]\d?$/.test(text);
  return !field.options || [...field.options].some(({ value }) => value === text);
}

form.oninput = ({ target: { name, type, checked, value } }) => {
  if (name) update({ settings: edited(state.settings, name, type === "checkbox" ? checked : value) });
};

watch(["settings"], ({ settings }) => {
  const { values, idle } = shown(settings);
  for (const [name, value] of Object.entries(values)) {
    const field = form.elements[name];
    const property = field.type === "checkbox" ? "checked" : "value";
    if (field[property] !== value) field[property] = value; // Or the caret would jump.
    field.disabled = idle.includes(name);
    field.closest("label").hidden = field.disabled && name in KIND_OF;
    if (isSet(name, value) && field.closest("details")) field.closest("details").open = true;
  }
  const found = Object.keys(settings.found).map((name) => `“${labelOf(name)}”`);
  byId("found").textContent = found.length ? `Set by the data itself: ${found.join(", ")}.` : "";
});
