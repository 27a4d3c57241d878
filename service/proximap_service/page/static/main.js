// From the form to a job, and from its result to the page.
import { call, discard, follow, submit } from "./api.js";
import { curlCommand, isInline } from "./curl.js";
import { byId, save } from "./dom.js";
import { readForm, remedies } from "./form.js";
import { showMap } from "./map.js";
import { showReport, withCode } from "./report.js";

// The attempt in progress or on show. Each has one job, which goes when the attempt does.
let current = null;

function dropCurrent() {
  current?.controller.abort();
  discard(current?.job);
  current = null;
  for (const id of ["result", "working", "error"]) byId(id).hidden = true;
  byId("welcome").hidden = false;
}

async function drawMap() {
  dropCurrent();
  const attempt = (current = { controller: new AbortController() });
  const { signal } = attempt.controller;
  try {
    attempt.request = await readForm();
    signal.throwIfAborted();
    if (!attempt.request) throw new Error("Choose a file, paste a table or try an example first.");
    showProgress("Sending the data", 0);
    byId("working").scrollIntoView({ block: "nearest" });
    attempt.job = await submit(attempt.request.body, attempt.request.query, signal, (sent) => {
      if (!signal.aborted) showProgress(...(sent < 1 ? ["Sending the data", sent] : ["Reading the data"]));
    });
    if (signal.aborted) return discard(attempt.job);
    const result = await follow(attempt.job, signal, ({ status, progress }) => {
      if (status === "queued") showProgress("Waiting for a worker");
      else showProgress(`Solving: ${progress.phase}`, progress.fraction);
    });
    showResult(attempt, result);
    await Promise.all(["shepard", "trace"].map((kind) => showPlot(attempt.job, kind, signal)));
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
}

/** Without a fraction the bar shows only that something is going on. */
function showProgress(phase, fraction) {
  byId("welcome").hidden = true;
  byId("working").hidden = false;
  byId("phase").textContent = phase;
  if (fraction === undefined) byId("progress").removeAttribute("value");
  else byId("progress").value = fraction;
}

function showResult({ request }, result) {
  byId("working").hidden = true;
  byId("result").hidden = false;
  showReport(result);
  showMap(result);
  byId("curl").textContent = curlCommand(request, result, !byId("key-field").hidden);
  byId("save-data").hidden = request.isOwnFile || isInline(request);
  byId("title").focus();
}

async function showPlot(job, kind, signal) {
  const image = byId(kind);
  URL.revokeObjectURL(image.src);
  image.removeAttribute("src");
  const response = await call(`v1/jobs/${job.id}/plots/${kind}?format=png`, { signal });
  image.src = URL.createObjectURL(await response.blob());
}

function showError(error) {
  byId("working").hidden = true;
  byId("error").hidden = false;
  byId("error").replaceChildren(withCode(error.message), ...remedies(error.message));
  if (error.status === 401) askForKey();
  else byId("error").scrollIntoView({ block: "nearest" });
}

function askForKey() {
  byId("key-field").hidden = false;
  byId("key").focus();
}

async function download(format) {
  const axes = byId("axes").hidden ? "" : `&x=${byId("x").value}&y=${byId("y").value}`;
  const path = format === "csv" || format === "json" ? "result" : `plots/map?format=${format}${axes}`;
  const headers = format === "csv" ? { Accept: "text/csv" } : {};
  save(await (await call(`v1/jobs/${current.job.id}/${path}`, { headers })).blob(), `map.${format}`);
}

byId("form").onsubmit = (event) => {
  event.preventDefault();
  drawMap();
};
byId("cancel").onclick = () => {
  dropCurrent();
  document.querySelector("button.primary").focus();
};
for (const button of byId("downloads").querySelectorAll("button")) {
  button.onclick = () => download(button.value).catch(showError);
}
byId("save-data").onclick = () => save(current.request.body, current.request.body.name);
byId("copy").onclick = () => {
  getSelection().selectAllChildren(byId("curl"));
  document.execCommand("copy"); // `navigator.clipboard` is missing on plain HTTP beyond localhost.
};
addEventListener("pagehide", dropCurrent);

// Ask now, rather than after a long upload.
call("v1/jobs?limit=1").catch((error) => error.status === 401 && askForKey());
