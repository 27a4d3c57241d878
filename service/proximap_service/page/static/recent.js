// The list of recent maps.
import { titleOf } from "./api.js";
import { button, byId, counted, element } from "./dom.js";
import { addressOf, discard } from "./jobs.js";
import { watch } from "./state.js";

const TIME = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

function rowOf(job, isShown) {
  const name = titleOf(job);
  const facts = [
    job.objects && counted(job.objects, "object"),
    job.options?.method !== "auto" && job.options?.method,
    job.status !== "succeeded" && job.status,
    TIME.format(new Date(job.created_at)),
  ];
  const link = element("a", { href: addressOf(job.id), ariaCurrent: isShown ? "page" : null }, name);
  const remove = () => {
    if (!confirm(`Delete “${name}” and its data from the service?`)) return;
    byId("recent-title").focus();
    discard(job.id);
  };
  const about = element("small", {}, facts.filter(Boolean).join(" · "));
  return element("li", {}, element("div", {}, link, about), button("Delete", remove, { ariaLabel: `Delete ${name}` }));
}

watch(["recent", "map"], ({ recent, map }) => {
  // A link can open a map that is too old for the list.
  const jobs = !map || recent.some(({ id }) => id === map.job.id) ? recent : [map.job, ...recent];
  const focused = byId("recent-list").querySelector("a:focus")?.hash;
  byId("recent").hidden = !jobs.length;
  byId("recent-list").replaceChildren(...jobs.map((job) => rowOf(job, job.id === map?.job.id)));
  if (focused) byId("recent-list").querySelector(`a[href="${focused}"]`)?.focus();
});
