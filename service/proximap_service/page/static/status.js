// What stands above the map: the progress of a job, or an error.
import { button, byId, element } from "./dom.js";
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
  if (job?.fraction === undefined) byId("progress").removeAttribute("value");
  else byId("progress").value = job.fraction;
  if (appears) byId("working").scrollIntoView({ block: "nearest" });
});

watch(["error"], ({ error }) => {
  const box = byId("error");
  box.hidden = !error || error.status === 401; // That one stands beside the key.
  if (box.hidden) return;
  const offer =
    error instanceof NeedsFile
      ? element(
          "span",
          { className: "remedies" },
          button("Choose it again", () => byId(error.input).click()),
        )
      : remedies(error.message, state);
  box.replaceChildren(error.status === 404 ? GONE : reworded(error.message), offer);
  box.scrollIntoView({ block: "nearest" });
});
