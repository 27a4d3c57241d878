// Drawing, opening, cancelling and deleting maps. The address names the job, and the map on show stays until the next is ready.
import { call, isUnfinished, poll, remove, retried, submit, titleOf } from "./api.js";
import { canShow } from "./form.js";
import { isSameRequest, readingOf, requestOf } from "./request.js";
import { fieldsOf, forNewData, tidied, withFindings } from "./settings.js";
import { NO_DATA, state, update } from "./state.js";

const RECENT = 10;

const inputsById = new Map(); // The data and settings of the jobs that this visit made.
let waiting = new AbortController();
let unfinished = null; // The id of the awaited job, while it is queued or running.

export const addressOf = (id) => (id ? `#job=${id}` : location.pathname);
const addressedId = () => /^#job=(\w+)$/.exec(location.hash)?.[1];

/** Map the data in the form. A solve that is still awaited gives way to it. */
export function draw() {
  update({ settings: tidied(state.settings, canShow) });
  const inputs = { data: state.data, settings: state.settings };
  const superseded = history.state && unfinished; // Only a job that was drawn here has a state.
  return attempt(async (signal, report) => {
    const request = await requestOf(inputs.data, inputs.settings);
    signal.throwIfAborted();
    report("Sending the data", 0);
    const job = await submit(request, signal, (sent) =>
      sent < 1 ? report("Sending the data", sent) : report("Reading the data"),
    );
    if (signal.aborted) return discard(job.id);
    inputsById.set(job.id, { ...inputs, request });
    // A browser's history cannot be trusted with files.
    const lasting = { ...inputs };
    if (!inputs.data.text || inputs.data.variables) lasting.data = null;
    history[superseded ? "replaceState" : "pushState"](lasting, "", addressOf(job.id));
    if (superseded) discard(superseded);
    await follow(job, signal, report, false);
  });
}

/** Show what the address names. */
export function openAddress() {
  const id = addressedId();
  unfinished = null;
  if (!id || id === state.map?.job.id) {
    waiting.abort();
    return update({ job: null, error: null, map: id ? state.map : null });
  }
  return attempt((signal, report) => follow({ id }, signal, report, true));
}

export function cancel() {
  waiting.abort();
  if (unfinished) discard(unfinished);
  stopWaiting();
}

export async function discard(id) {
  if (id === state.data.stored?.id) update({ data: NO_DATA, settings: forNewData(state.settings) });
  if (id === state.map?.job.id) update({ map: null });
  if (id === addressedId()) {
    waiting.abort();
    stopWaiting();
  }
  inputsById.delete(id);
  await remove(id).catch((error) => update({ error }));
  await listRecent();
}

/** The list is a convenience, so a failure leaves it as it was. A refused key shows all the same. */
export async function listRecent() {
  const reply = await call(`v1/jobs?limit=${RECENT}`).catch(() => null);
  if (reply) update({ recent: reply.jobs, keyFault: null });
}

/** Run `work` in place of whatever was awaited. */
async function attempt(work, earlier = unfinished) {
  waiting.abort();
  const { signal } = (waiting = new AbortController());
  const report = (phase, fraction) => signal.aborted || update({ job: { phase, fraction } });
  update({ error: null });
  try {
    await work(signal, report);
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401) return update({ job: null }); // The address stays, for when there is a key.
    // A request that was refused leaves the solve before it running.
    if (earlier && earlier === unfinished) attempt((...control) => follow({ id: earlier }, ...control, false), null);
    else stopWaiting();
    update({ error });
  }
  listRecent();
}

function stopWaiting() {
  unfinished = null;
  const id = state.map?.job.id;
  if (addressedId() !== id) history.replaceState(null, "", addressOf(id));
  update({ job: null });
}

/** Wait for a job, also through a loss of the connection, and show its map. Its id is enough to start with. */
async function follow(job, signal, report, fillsForm) {
  const { id } = job;
  const fetched = (get) => retried(get, signal, () => report("The service is out of reach. Still trying"));
  if (fillsForm) report("Opening the map");
  if (!job.status) job = await fetched(() => call(`v1/jobs/${id}`, { signal }));
  if (isUnfinished(job)) listRecent();
  while (isUnfinished(job)) {
    unfinished = id;
    report(...progressOf(job));
    job = await fetched(() => poll(id, signal));
  }
  unfinished = null;
  if (job.status !== "succeeded") throw new Error(job.error?.detail ?? "This map was cancelled before it was ready.");
  const paths = ["result", "plots/details"];
  const [result, details] = await Promise.all(
    paths.map((path) => fetched(() => call(`v1/jobs/${id}/${path}`, { signal }))),
  );
  const inputs = inputsById.get(id) ?? (await recalled(job, details));
  signal.throwIfAborted();
  const settings = withFindings(inputs.settings, fieldsOf(result.options, details.data_field, canShow));
  const form = fillsForm || isSameRequest(inputs, state) ? { data: inputs.data, settings } : {};
  update({ job: null, map: { job, result, details, ...inputs, settings }, ...form });
}

function progressOf({ status, progress: { phase, iteration, stress, fraction } }) {
  if (status === "queued") return ["Waiting for a worker"];
  const steps = iteration ? `, iteration ${iteration.toLocaleString("en")}, raw stress ${stress.toPrecision(5)}` : "";
  return [`Solving: ${phase}${steps}`, fraction];
}

/** The inputs of a job from before a reload or from someone's link, as far as they can be known. */
async function recalled(job, details) {
  const settings =
    history.state?.settings ?? forNewData(state.settings, fieldsOf(job.options, details.data_field, canShow));
  const stored = { id: job.id, reading: readingOf(settings) };
  const data = history.state?.data ?? { ...NO_DATA, stored, name: titleOf(job) };
  return { data, settings, request: await requestOf(data, settings) };
}
