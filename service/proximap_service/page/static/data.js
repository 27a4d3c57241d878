// Where the data comes from: a file, a paste or an example.
import { button, byId, pickFile } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { addExtra, fieldsFor, withoutExtras } from "./extras.js";
import { draw, sentFiles } from "./jobs.js";
import { MadeFile } from "./request.js";
import { forNewData, OF_DATA, without } from "./settings.js";
import { NO_DATA, state, update, watch } from "./state.js";

const LONGEST_TEXT = 200_000; // A text area is slow with more.

const textArea = byId("text");
const isTable = (text) => /\n|^\{/.test(text.trim());
const asData = (text, name) => (text.length > LONGEST_TEXT ? { file: new MadeFile([text], name) } : { text });

/** The user's own settings stay. A further file stays only if it was chosen ahead of this data, and so is in no map yet. */
function replaceData(data) {
  const before = state.data.extras;
  const gone = Object.keys(before).filter((name) => sentFiles.has(before[name]) || before[name] instanceof MadeFile);
  const extras = without(before, gone);
  update({
    data: { ...NO_DATA, extras, ...data },
    settings: forNewData(withoutExtras(state.settings, gone), fieldsFor(Object.keys(extras), state.settings)),
  });
}

function useFile(file) {
  if (!file) return;
  replaceData({ file, name: file.name });
  draw();
}

/** Ask for the file of this part anew, and read it as the form says. */
export function chooseAgain(part) {
  pickFile((file) => {
    if (part !== "data") return addExtra(part, file);
    update({ data: { ...NO_DATA, extras: state.data.extras, file, name: file.name } });
    draw();
  });
}

function useExample({ title, settings, make }) {
  const { text, variables } = make();
  const extras = variables ? { variables: new MadeFile([variables], "variables.csv") } : {};
  update({
    data: { ...NO_DATA, ...asData(text, "example.csv"), extras, name: title, isExample: true },
    settings: forNewData(state.settings, { ...OF_DATA, ...settings }),
  });
  draw();
}

for (const example of EXAMPLES) {
  byId(example.isFirst ? "examples" : "more-examples").append(button(example.title, () => useExample(example)));
}
byId("choose").onclick = () => pickFile(useFile);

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
  document.addEventListener(type, (/** @type {any} */ event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type !== "drop") return;
    const [[file], part] = [event.dataTransfer.files, event.target.closest("[data-extra]")?.dataset.extra];
    if (part) addExtra(part, file);
    else useFile(file);
  });
}

document.addEventListener("paste", (/** @type {any} */ event) => {
  // A spreadsheet offers a picture of the cells beside their text.
  const text = event.clipboardData.getData("text/plain");
  if (!text) return useFile([...event.clipboardData.files].find(({ type }) => !type.startsWith("image/")));
  // Only a part of the user's own text is edited by a paste. Otherwise a table takes the place of the data.
  const isEdit = event.target === textArea ? keepsSomeText() && !state.data.isExample : event.target.matches("input");
  if (isEdit || !isTable(text)) return;
  event.preventDefault();
  replaceData(asData(text, "data.csv"));
  draw();
});

watch(["data"], ({ data: { text, file, stored, name } }) => {
  if (textArea.value !== text) textArea.value = text;
  byId("file-name").textContent = stored ? `${name}, kept by the service` : (file?.name ?? "or drop one here");
});
