// What stands above the map: the progress of a job, or an error.
import { titleOf } from "./api.js";
import { chooseAgain } from "./data.js";
import { button, byId, element, offers } from "./dom.js";
import { cancel } from "./jobs.js";
import { remedies, reworded } from "./messages.js";
import { NeedsFile } from "./request.js";
import { state, watch } from "./state.js";

const GONE = "This map is not on the service. It was deleted, has expired, or was made with another key.";

byId("cancel").onclick = () => {
  cancel();
  byId("draw").focus();
};

watch(["job"], ({ job }) => {
  const appears = job && byId("working").hidden;
  byId("working").hidden = !job;
  byId("phase").textContent = job?.phase ?? "";
  byId("cancel").textContent = job?.isOwn ? "Cancel" : "Stop watching";
  if (job?.fraction === undefined) byId("progress").removeAttribute("value");
  else byId("progress").value = job.fraction;
  if (appears) byId("working").scrollIntoView({ block: "nearest" });
});

function offerFor(error) {
  if (error instanceof NeedsFile) return offers(button("Choose it again", () => chooseAgain(error.part)));
  return error.isOfOpenedJob ? "" : remedies(error.message, state); // The form does not hold that job's data.
}

watch(["error", "map"], ({ error, map }) => {
  const box = byId("error");
  box.hidden = !error || error.status === 401; // That one stands beside the key.
  if (box.hidden) return;
  const earlier = map ? element("small", {}, `The map below is still that of “${titleOf(map.job)}”.`) : "";
  box.replaceChildren(error.status === 404 ? GONE : reworded(error.message), offerFor(error), earlier);
  box.scrollIntoView({ block: "nearest" });
});
