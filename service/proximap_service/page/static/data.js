// Where the data comes from: a file, a paste or an example; and the file of variables.
import { button, byId } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { draw } from "./jobs.js";
import { MadeFile } from "./request.js";
import { forNewData, OF_DATA } from "./settings.js";
import { NO_DATA, state, update, watch } from "./state.js";

const LONGEST_TEXT = 200_000; // A text area is slow with more.

const textArea = byId("text");
const isTable = (text) => /\n|^\{/.test(text.trim());
const asData = (text, name) => (text.length > LONGEST_TEXT ? { file: new MadeFile([text], name) } : { text });

/** The user's own variables and settings stay, and an example's go. */
function replaceData(data) {
  const variables = state.data.variables instanceof MadeFile ? null : state.data.variables;
  const tests = variables && state.settings.chosen.variables !== false ? { variables: true } : {};
  update({ data: { ...NO_DATA, variables, ...data }, settings: forNewData(state.settings, tests) });
}

function useFile(file) {
  if (!file) return;
  replaceData({ file, name: file.name });
  draw();
}

function useVariables(variables) {
  const settings = { ...state.settings, attached: { ...state.settings.attached, variables: Boolean(variables) } };
  update({ data: { ...state.data, variables }, settings });
  if (variables && (state.data.file || state.data.stored || state.data.text)) draw();
}

function useExample({ title, settings, make }) {
  const { text, variables } = make();
  const files = {
    ...asData(text, "example.csv"),
    variables: variables ? new MadeFile([variables], "variables.csv") : null,
  };
  update({
    data: { ...NO_DATA, ...files, name: title, isExample: true },
    settings: forNewData(state.settings, { ...OF_DATA, ...settings }),
  });
  draw();
}

for (const example of EXAMPLES) {
  byId(example.isFirst ? "examples" : "more-examples").append(button(example.title, () => useExample(example)));
}
for (const [id, chooser, use] of [
  ["file", "choose", useFile],
  ["variables-file", "choose-variables", useVariables],
]) {
  byId(chooser).onclick = () => byId(id).click();
  byId(id).onchange = ({ target }) => {
    if (target.files.length) use(target.files[0]);
    target.value = ""; // So that the same file can be chosen again, once it is mended.
  };
}
byId("remove-variables").onclick = () => {
  useVariables(null);
  byId("choose-variables").focus();
};

const keepsSomeText = () => textArea.selectionEnd - textArea.selectionStart < textArea.value.length;
let isEditing = false;

textArea.onbeforeinput = () => {
  isEditing = keepsSomeText();
};
textArea.oninput = ({ inputType }) => {
  const text = textArea.value;
  if (isEditing && text) {
    update({ data: { ...state.data, text, name: "" }, settings: { ...state.settings, found: {} } });
  } else replaceData({ text });
  if (inputType === "insertFromPaste" && isTable(text)) draw();
};

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop")
      (event.target.closest("#variables-drop") ? useVariables : useFile)(event.dataTransfer.files[0]);
  });
}

document.addEventListener("paste", (event) => {
  // A spreadsheet offers a picture of the cells beside their text.
  const text = event.clipboardData.getData("text/plain");
  if (!text) return useFile(event.clipboardData.files[0]);
  // Only a part of the user's own text is edited by a paste. Otherwise a table takes the place of the data.
  const isEdit = event.target === textArea ? keepsSomeText() && !state.data.isExample : event.target.matches("input");
  if (isEdit || !isTable(text)) return;
  event.preventDefault();
  replaceData(asData(text, "data.csv"));
  draw();
});

watch(["data"], ({ data: { text, file, stored, name, variables } }) => {
  if (textArea.value !== text) textArea.value = text;
  byId("file-name").textContent = stored ? `${name}, kept by the service` : (file?.name ?? "or drop one here");
  byId("variables-name").textContent = variables?.name ?? "";
  byId("remove-variables").hidden = !variables;
});
