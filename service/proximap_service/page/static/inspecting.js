// Asks the service how it reads the data, before a map is made of it.
import { isAboutInput, post } from "./api.js";
import { FILE_OPTIONS } from "./options.js";

const LARGEST = 2 ** 24; // Bytes. A larger file is not sent twice.
const [FIRST_BYTES, FIRST_LINES] = [4000, 8];

/** The state's `preview`, less its data. Without an `inspection` it has the first `lines` of a text as they are. */
export async function previewOf(request, signal) {
  if (request.file.size > LARGEST) return { isTooLarge: true };
  try {
    return { inspection: await post("v1/readings", request, signal) };
  } catch (error) {
    if (!isAboutInput(error)) return {}; // A job has higher limits, and reports any other fault itself.
  }
  const inspection = await lenientReading(request, signal);
  return { isRefused: true, inspection, lines: inspection ? null : await firstLines(request.file) };
}

/** Gower's metric takes text and gaps, so it shows the columns of most tables of features that were refused. */
async function lenientReading({ file, options }, signal) {
  const own = options.filter(([name]) => FILE_OPTIONS.includes(name));
  if (!own.some(([name, text]) => name === "input" && text === "points")) return null;
  return post("v1/readings", { file, extras: {}, options: [...own, ["metric", "gower"]] }, signal).catch(() => null);
}

async function firstLines(file) {
  const text = await file.slice(0, FIRST_BYTES).text();
  return text.includes("\0") ? null : text.split(/\r\n?|\n/, FIRST_LINES);
}
