// Starts the page. Each view follows the state by itself.
import "./data.js";
import "./downloads.js";
import "./key.js";
import "./plots.js";
import "./preview.js";
import "./rankings.js";
import "./recent.js";
import "./report.js";
import "./search.js";
import "./status.js";
import "./tables.js";
import { byId } from "./dom.js";
import { draw, openAddress } from "./jobs.js";
import { listRecent } from "./listing.js";
import { watch } from "./state.js";

byId("form").onsubmit = (event) => {
  event.preventDefault();
  draw();
};

watch(["map", "job", "error"], ({ map, job, error }) => {
  byId("welcome").hidden = Boolean(map || job || (error && error.status !== 401));
  byId("result").hidden = !map;
});

watch(["map"], ({ map }) => {
  document.title = map?.job.name ? `${map.job.name} – proximap` : "proximap";
  if (!map) return;
  // Someone who is typing keeps the focus.
  if (!document.activeElement.matches("#search, textarea")) byId("title").focus({ preventScroll: true });
  byId("output").scrollIntoView({ block: "start" });
  if (!map.result.warnings.length) byId("stage").scrollIntoView({ block: "nearest" });
});

addEventListener("hashchange", openAddress);
addEventListener("focus", listRecent);
openAddress();
listRecent(); // It also asks for a key now, rather than after a long upload.
