// What can be taken away: coordinates, pictures, and the command that repeats the map.
import { call, titleOf } from "./api.js";
import { curlCommand, isInline } from "./curl.js";
import { byId, save } from "./dom.js";
import { figureOptions, pictureOfView } from "./map.js";
import { recipeOf } from "./report.js";
import { MadeFile } from "./request.js";
import { state, update, watch } from "./state.js";

const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel does not read a CSV file as UTF-8.

/** The service counts nameless objects and raters from 0, and the page from 1. Their lines are the first and the last. */
function numberedFromOne(text, { coordinates, labels, raters }) {
  const lines = text.trimEnd().split("\n");
  const firstRater = raters && !raters.labels ? lines.length - raters.coordinates.length : Infinity;
  const isNameless = (at) => (!labels && at > 0 && at <= coordinates.length) || at >= firstRater;
  const counted = (line) => line.replace(/\d+/, (index) => Number(index) + 1);
  return `${lines.map((line, at) => (isNameless(at) ? counted(line) : line)).join("\n")}\n`;
}

async function contentOf(format, map) {
  const path = `v1/jobs/${map.job.id}`;
  if (format === "json") return call(`${path}/result`, { as: "blob" });
  if (format === "csv") {
    const text = await call(`${path}/result?format=csv`, { as: "text" });
    return new Blob([BYTE_ORDER_MARK, numberedFromOne(text, map.result)], { type: "text/csv" });
  }
  if (format !== "pdf") return pictureOfView(format, { title: titleOf(map.job), recipe: recipeOf(map) });
  return call(`${path}/plots/map?${new URLSearchParams({ format, ...figureOptions() })}`, { as: "blob" });
}

for (const button of byId("downloads").querySelectorAll("button")) {
  button.onclick = () =>
    contentOf(button.value, state.map).then(
      (blob) => save(blob, `map.${button.value}`),
      (error) => update({ error }),
    );
}

/** The files that the command names, and that the user does not have. */
const madeFiles = ({ request }) =>
  [!isInline(request) && request.file, ...Object.values(request.extras)].filter((file) => file instanceof MadeFile);

byId("save-data").onclick = () => {
  for (const file of madeFiles(state.map)) save(file, file.name);
};
byId("copy").onclick = () => {
  getSelection().selectAllChildren(byId("curl"));
  document.execCommand("copy"); // `navigator.clipboard` is missing on plain HTTP beyond localhost.
};

watch(["map"], ({ map, key }) => {
  if (!map) return;
  byId("curl").textContent = curlCommand(map.request, map.result, Boolean(key));
  byId("save-data").hidden = !madeFiles(map).length;
});
