// Calls to the public API. The URLs are relative, so that the page also works under a proxy's prefix.
import { state, update } from "./state.js";

const UNREACHABLE = "The service did not answer. Check the connection, and try again.";
const TRANSIENT = [0, 502, 503, 504];
const RETRY_MILLISECONDS = 1000;
const SILENCE_MILLISECONDS = 15_000;

class Problem extends Error {
  constructor(status, body) {
    super(body?.detail ?? (status ? `The service answered with status ${status}.` : UNREACHABLE));
    this.status = status;
  }
}

const authorization = () => (state.key ? { Authorization: `Bearer ${state.key}` } : {});

function refusal(status, body) {
  if (status === 401) update({ keyFault: state.key ? "wrong" : "missing" });
  return new Problem(status, body);
}

/**
 * The reply's body. A connection that breaks meanwhile is a `Problem` too.
 * @param {string} path
 * @param {RequestInit & { as?: "json" | "blob" | "text" }} init
 */
export async function call(path, { as = "json", headers, ...options } = {}) {
  const lost = () => Promise.reject(new Problem(0));
  const response = await fetch(path, { ...options, headers: { ...authorization(), ...headers } }).catch(lost);
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null));
  return response[as]().catch(lost);
}

/** Repeat `attempt` for as long as the service is out of reach. */
export async function retried(attempt, signal, onLost) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      signal?.throwIfAborted();
      if (!TRANSIENT.includes(error.status)) throw error;
      onLost?.();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }
}

/** Post the data. This is an XMLHttpRequest because `fetch` does not tell how far an upload is. */
export function post(path, { file, extras, options }, signal, onProgress = (_) => {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    const isAlone = !Object.keys(extras).length;
    request.open("POST", `${path}?${new URLSearchParams(options)}`);
    request.responseType = "json";
    const headers = { ...authorization(), ...(isAlone && { "Content-Type": "application/octet-stream" }) };
    for (const [header, value] of Object.entries(headers)) request.setRequestHeader(header, value);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    // Once all is sent there may be a job, and only the reply tells which one to delete.
    request.upload.onload = () => signal.removeEventListener("abort", abort);
    request.onloadend = () =>
      [200, 202].includes(request.status)
        ? resolve(request.response)
        : reject(refusal(request.status, request.response));
    signal.addEventListener("abort", abort);
    request.send(isAlone ? file : partsOf({ data: file, ...extras }));
  });
}

function partsOf(files) {
  const parts = new FormData();
  for (const [name, file] of Object.entries(files)) parts.append(name, file);
  return parts;
}

/** Whether the service found fault with the data or the options, so that the same request would fail again. */
export const isAboutInput = (error) => [400, 415, 422].includes(error.status);

export const titleOf = (job) => job.name ?? "Unnamed data";
export const isUnfinished = (job) => job.status === "queued" || job.status === "running";

/** The job when it ends, or after a second. A connection can die without a word, so silence counts as its loss. */
export function poll(id, signal) {
  const limited = AbortSignal.any([signal, AbortSignal.timeout(SILENCE_MILLISECONDS)]);
  return call(`v1/jobs/${id}`, { signal: limited, headers: { Prefer: "wait=1" } });
}

/** Stop the job if need be, and remove it with its data. */
export async function remove(id) {
  await retried(() => call(`v1/jobs/${id}`, { method: "DELETE", as: "text" })).catch((error) => {
    if (error.status !== 404) throw error;
  });
}
