// From the data and the settings to what is sent.
import { shortened } from "./dom.js";
import { READING, spelled } from "./options.js";
import { optionsOf } from "./settings.js";

const LONGEST_NAME = 100;
const TABLE_IN_JSON = /^\{\s*"(columns|index|data|id)"/; // As pandas or BIOM writes it.

/** An error that choosing a file again will mend. `input` is the id of that file's control. */
export class NeedsFile extends Error {
  constructor(message, input) {
    super(message);
    this.input = input;
  }
}

/** A file that the page made, so the user has no copy of it. */
export class MadeFile extends File {}

export const readingOf = (settings) => optionsOf(settings).filter(([name]) => READING.includes(name));

/** `text` is the file's content, unless it came as a file. */
export async function requestOf(data, settings) {
  let options = optionsOf(settings);
  let text = data.file ? null : data.text;
  if (data.stored) {
    if (spelled(readingOf(settings)) !== spelled(data.stored.reading)) {
      throw new NeedsFile(
        "The service keeps this data as it was first read. To read it otherwise, it needs the file.",
        "file",
      );
    }
    options = options.filter(([name]) => !READING.includes(name));
    text = JSON.stringify({ from_job: data.stored.id });
  }
  if (text?.trim() === "") throw new Error("Choose a file, paste a table or try an example first.");
  if (data.variables) await startOf(data.variables, "variables-file");
  const start = (text ?? (await startOf(data.file, "file"))).trimStart();
  const isJson = start.startsWith("{");
  // A request in JSON names its own data, and takes no `input`.
  if (isJson && !TABLE_IN_JSON.test(start)) options = options.filter(([name]) => name !== "input");
  const file = data.file ?? new MadeFile([text], isJson ? "data.json" : "data.csv");
  const name = shortened(data.name || "Pasted table", LONGEST_NAME).replace(/\p{Cc}/gu, " ");
  return { file, text, variables: data.variables, options, name };
}

/** A browser refuses to read a file that has changed since it was chosen. */
function startOf(file, input) {
  return file
    .slice(0, 100)
    .text()
    .catch(() => {
      throw new NeedsFile(
        `${file.name} has changed or moved since you chose it. The browser needs you to choose it again.`,
        input,
      );
    });
}

/** Whether the two would ask for the same map. */
export function isSameRequest(one, other) {
  const [a, b] = [one, other].map(({ data, settings }) => [
    data.text,
    data.file,
    data.stored?.id,
    data.variables,
    spelled(optionsOf(settings)),
  ]);
  return a.every((part, place) => part === b[place]);
}
