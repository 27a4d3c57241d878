// Calls to the public API. The URLs are relative, so that the page also works under a proxy's prefix.
import { byId } from "./dom.js";

const UNREACHABLE = "The service did not answer. Check the connection, and try again.";

export class Problem extends Error {
  constructor(status, body) {
    super(body?.detail ?? (status ? `The service answered with status ${status}.` : UNREACHABLE));
    this.status = status;
  }
}

export function authorization() {
  const key = byId("key").value.trim();
  return key ? { Authorization: `Bearer ${key}` } : {};
}

export async function call(path, { headers, ...options } = {}) {
  const response = await fetch(path, { ...options, headers: { ...authorization(), ...headers } }).catch(() => {
    options.signal?.throwIfAborted();
    throw new Problem(0);
  });
  if (!response.ok) throw new Problem(response.status, await response.json().catch(() => null));
  return response;
}

/** Submit a job. This is an XMLHttpRequest because `fetch` does not tell how far an upload is. */
export function submit(body, query, signal, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open("POST", `v1/jobs?${query}`);
    request.responseType = "json";
    const headers = { ...authorization(), "Content-Type": "application/octet-stream" };
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    // Once all is sent there may be a job, and only the reply tells which one to delete.
    request.upload.onload = () => signal.removeEventListener("abort", abort);
    request.onloadend = () =>
      request.status === 202 ? resolve(request.response) : reject(new Problem(request.status, request.response));
    signal.addEventListener("abort", abort);
    request.send(body);
  });
}

/** Wait for the job to end, and fetch its result. */
export async function follow(job, signal, onProgress) {
  while (job.status === "queued" || job.status === "running") {
    onProgress(job);
    job = await (await call(`v1/jobs/${job.id}`, { signal, headers: { Prefer: "wait=1" } })).json();
  }
  return (await call(`v1/jobs/${job.id}/result`, { signal })).json();
}

/** Stop the job and remove its data, even while the page closes. Nobody waits to hear of a failure. */
export function discard(job) {
  if (job) call(`v1/jobs/${job.id}`, { method: "DELETE", keepalive: true }).catch(() => {});
}
