// From the data and the settings to what is sent.
import { shortened } from "./dom.js";
import { asQuery, READING, spelled } from "./options.js";
import { optionsOf } from "./settings.js";

const LONGEST_NAME = 100;
const TABLE_IN_JSON = /^\{\s*"(columns|index|data|id)"/; // As pandas or BIOM writes it.

/** An error that choosing a file again will mend. `part` says which. */
export class NeedsFile extends Error {
  constructor(message, part) {
    super(message);
    this.part = part;
  }
}

/** A file that the page made, so the user has no copy of it. */
export class MadeFile extends File {}

/** Stored data keeps its reading, except that its variables can still become categories. */
const isSettled = ([name]) => READING.includes(name) && name !== "categorical";
const inOrder = (pairs) => spelled(pairs.toSorted());

export const readingOf = (settings) => optionsOf(settings).filter(isSettled);

/** `text` is the file's content, unless it came as a file. */
export async function requestOf(data, settings) {
  let options = optionsOf(settings);
  let text = data.file ? null : data.text;
  if (data.stored) {
    if (inOrder(readingOf(settings)) !== inOrder(data.stored.reading)) {
      throw new NeedsFile(
        "The service keeps this data as it was first read. To read it otherwise, it needs the file.",
        "data",
      );
    }
    if (data.stored.added.some((part) => !data.extras[part])) {
      throw new NeedsFile(
        "The service keeps this data with the file that you removed. To do without that, it needs the data's file.",
        "data",
      );
    }
    options = options.filter((pair) => !isSettled(pair));
    text = JSON.stringify({ from_job: data.stored.id });
  }
  if (text?.trim() === "") throw new Error("Choose a file, paste a table or try an example first.");
  for (const [part, file] of Object.entries(data.extras)) await startOf(file, part);
  const start = (text ?? (await startOf(data.file, "data"))).trimStart();
  const isJson = start.startsWith("{");
  // A request in JSON names its own data, and takes no `input`.
  if (isJson && !TABLE_IN_JSON.test(start)) options = options.filter(([name]) => name !== "input");
  const file = data.file ?? new MadeFile([text], isJson ? "data.json" : "data.csv");
  const name = shortened(data.name || "Pasted table", LONGEST_NAME).replace(/\p{Cc}/gu, " ");
  return { file, text, extras: data.extras, options: asQuery(options), name };
}

/** A browser refuses to read a file that has changed since it was chosen. */
function startOf(file, part) {
  return file
    .slice(0, 100)
    .text()
    .catch(() => {
      throw new NeedsFile(
        `${file.name} has changed or moved since you chose it. The browser needs you to choose it again.`,
        part,
      );
    });
}

/** Whether the two would ask for the same map. */
export function isSameRequest(one, other) {
  const [a, b] = [one, other].map(({ data, settings }) => [
    data.text,
    data.file,
    data.stored?.id,
    inOrder(optionsOf(settings)),
    ...Object.values(data.extras),
  ]);
  return a.length === b.length && a.every((part, place) => part === b[place]);
}
