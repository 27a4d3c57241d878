// The list of recent maps.
import { titleOf } from "./api.js";
import { button, byId, counted, element } from "./dom.js";
import { addressOf, discard } from "./jobs.js";
import { listOlder } from "./listing.js";
import { unusual } from "./options.js";
import { watch } from "./state.js";
import { described } from "./words.js";

const TIME = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });

const list = byId("recent-list");

function rowOf(job, isShown) {
  const name = titleOf(job);
  const facts = [
    job.status !== "succeeded" && job.status,
    job.objects && counted(job.objects, "object"),
    ...unusual(job.options ?? {}).map(described),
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

byId("older").onclick = listOlder;

watch(["recent", "map"], ({ recent, map }) => {
  // A link can open a map that is too old for the list.
  const jobs = !map || recent.jobs.some(({ id }) => id === map.job.id) ? recent.jobs : [map.job, ...recent.jobs];
  byId("recent").hidden = !jobs.length;
  byId("older").hidden = !recent.hasOlder;
  // A row that is as it was stays in place, and so keeps the focus and any click that has begun on it.
  const before = new Map([...list.children].map((row) => [row.outerHTML, row]));
  const rows = jobs.map((job) => rowOf(job, job.id === map?.job.id)).map((row) => before.get(row.outerHTML) ?? row);
  const focused = list.querySelector("a:focus")?.hash;
  for (const row of before.values()) if (!rows.includes(row)) row.remove();
  rows.forEach((row, at) => list.children[at] === row || list.insertBefore(row, list.children[at] ?? null));
  if (focused) list.querySelector(`a[href="${focused}"]`)?.focus();
});
