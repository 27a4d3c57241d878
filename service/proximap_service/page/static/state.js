// All that the page knows. Controls change it only through `update`, and views follow it through `watch`.

export const NO_DATA = {
  text: "", // What was typed or pasted; or else
  file: null, // a file; or else
  stored: null, // the data that the service keeps for a job. See `recalled` in jobs.js.
  name: "",
  extras: {}, // Further files, by the name of their part. See extras.js.
  isExample: false,
};

export const state = {
  data: NO_DATA,
  settings: { chosen: {}, attached: {}, found: {} }, // See settings.js.
  preview: null, // How the data was last read: `{ data, inspection, isRefused, isTooLarge, lines }`.
  refused: [], // The `{ data, settings }` that the service found fault with.
  job: null, // The one that is awaited: `{ phase, fraction, isOwn }`.
  map: null, // The one on show: `{ job, result, details, data, settings, request, preview }`.
  error: null,
  recent: { jobs: [], hasOlder: false },
  key: sessionStorage.getItem("key") ?? "",
  keyFault: null, // Why the service refused the last call: "missing" or "wrong".
};

const watchers = [];

/** @param {Partial<typeof state>} changes */
export function update(changes) {
  Object.assign(state, changes);
  for (const [names, watcher] of watchers) if (names.some((name) => name in changes)) watcher(state);
}

/**
 * Call `watcher` now, and whenever one of the named parts is replaced.
 * @param {(keyof typeof state)[]} names
 * @param {(now: typeof state) => void} watcher
 */
export function watch(names, watcher) {
  watchers.push([names, watcher]);
  watcher(state);
}
