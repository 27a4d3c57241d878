// What can be taken away: coordinates, pictures, and the command that repeats the map.
import { call } from "./api.js";
import { curlCommand, isInline } from "./curl.js";
import { byId, save } from "./dom.js";
import { figureOptions, pictureOfView, showsWhole } from "./map.js";
import { recipeOf } from "./report.js";
import { MadeFile } from "./request.js";
import { state, update, watch } from "./state.js";

const BYTE_ORDER_MARK = "\ufeff"; // Without it, Excel does not read a CSV file as UTF-8.

async function contentOf(format, map) {
  const path = `v1/jobs/${map.job.id}`;
  if (format === "json") return call(`${path}/result`, { as: "blob" });
  if (format === "csv") {
    const text = await call(`${path}/result?format=csv`, { as: "text" });
    const numbered = map.result.labels ? text : text.replace(/^\d+/gm, (index) => Number(index) + 1);
    return new Blob([BYTE_ORDER_MARK, numbered], { type: "text/csv" });
  }
  // The service's figure is the finer one, but it can only show the whole map along its axes.
  if (format !== "pdf" && !showsWhole()) return pictureOfView(format, recipeOf(map));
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
  [!isInline(request) && request.file, request.variables].filter((file) => file instanceof MadeFile);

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
