// The form: where the data comes from, and the query string that its options make.
import { byId, element } from "./dom.js";
import { EXAMPLES } from "./examples.js";

const LONGEST_TEXT = 200_000; // A text area is slow with more.

const form = byId("form");
let file = null;
let isOwnFile = false;
let isExample = false;

/** The data as a file, with its query string; null if there is no data. */
export async function readForm() {
  const text = byId("text").value;
  if (!file && !text.trim()) return null;
  const isJson = (file ? await file.slice(0, 100).text() : text).trimStart().startsWith("{");
  const query = new URLSearchParams(byId("kind").value);
  if (isJson) query.delete("input"); // JSON names its own data.
  for (const [name, value] of new FormData(form)) {
    if (value && `${name}=${value}` !== "dimensions=2") query.set(name, value);
  }
  // A space parts two options only before the next name, since a column's name may hold one.
  for (const setting of byId("more").value.trim().split(/&|\s+(?=\w+=)/).filter(Boolean)) {
    const [name, ...value] = setting.split("=");
    query.set(name.trim(), value.join("=").trim());
  }
  const body = file ?? new File([text], isJson ? "data.json" : "data.csv");
  return { body, query, isOwnFile, text: file ? null : text };
}

function setData({ chosen = null, text = byId("text").value, example = null }) {
  // An example's settings would only get in the way of other data.
  if (example || isExample) {
    byId("kind").value = example?.kind ?? "";
    form.elements.group_column.value = example?.groups ?? "";
    byId("more").value = "";
    showWhatApplies();
  }
  [file, isOwnFile, isExample] = [chosen, Boolean(chosen && !example), Boolean(example)];
  byId("text").value = chosen ? "" : text;
  byId("file-name").textContent = chosen?.name ?? "or drop one here";
}

function useFile(chosen) {
  if (!chosen) return;
  setData({ chosen });
  form.requestSubmit();
}

function useExample(example) {
  const text = example.text();
  setData({ example, text, chosen: text.length > LONGEST_TEXT ? new File([text], "clusters.csv") : null });
  form.requestSubmit();
}

/** A button that follows the service's advice, if that is to read the data as features. */
export function remedies(message) {
  if (!message.includes("input=points") || byId("kind").value === "input=points") return [];
  const onclick = () => {
    byId("kind").value = "input=points";
    showWhatApplies();
    form.requestSubmit();
  };
  return [element("button", { type: "button", onclick }, "Read it as features")];
}

function showWhatApplies() {
  const features = byId("features");
  features.hidden = features.disabled = byId("kind").value !== "input=points";
  form.elements.transform.disabled = form.elements.method.value === "classical";
}

byId("examples").append(
  ...EXAMPLES.map((example) => element("button", { type: "button", onclick: () => useExample(example) }, example.title)),
);
byId("choose").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  useFile(target.files[0]);
  target.value = ""; // So that the same file can be chosen again, once it is mended.
};
byId("text").oninput = ({ inputType }) => {
  if (file || inputType === "insertFromPaste") setData({});
  if (inputType === "insertFromPaste") form.requestSubmit();
};
form.onchange = showWhatApplies;
showWhatApplies();

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") useFile(event.dataTransfer.files[0]);
  });
}
document.addEventListener("paste", (event) => {
  // A spreadsheet offers a picture of the cells beside their text.
  const text = event.clipboardData.getData("text/plain");
  if (!text) useFile(event.clipboardData.files[0]);
  else if (!event.target.matches("input, textarea")) {
    setData({ text });
    form.requestSubmit();
  }
});
