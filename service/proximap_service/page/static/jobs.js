// Drawing, opening, cancelling and deleting maps. The address names the job, and the map on show stays until the next is ready.
import { call, isAboutInput, isUnfinished, poll, post, remove, retried, titleOf } from "./api.js";
import { canShow } from "./form.js";
import { previewOf } from "./inspecting.js";
import { listRecent } from "./listing.js";
import { isSameRequest, readingOf, requestOf } from "./request.js";
import { cleared, corrected, fieldsOf, forNewData, tidied, withFindings } from "./settings.js";
import { NO_DATA, state, update } from "./state.js";

const REFUSALS_KEPT = 50;

const inputsById = new Map(); // The data and settings of the jobs that this visit made.
/** The further files that went into a job. */
export const sentFiles = new WeakSet();
let waiting = new AbortController();
let followed = null; // The id of the job that is being awaited or opened.
let unfinished = null; // The id of the awaited job, while it is queued or running.

export const addressOf = (id) => (id ? `#job=${id}` : location.pathname);
const addressedId = () => /^#job=(\w+)$/.exec(location.hash)?.[1];

/** Whether the job was drawn in this tab. Only such a job has a state in the history, which outlasts a reload. */
const isOwn = (id) => inputsById.has(id) || (id === addressedId() && history.state !== null);

/** Map the data in the form. A solve of this tab that is still awaited gives way to it. */
export function draw() {
  update({ settings: tidied(state.settings, canShow) });
  const inputs = { data: state.data, settings: state.settings };
  const superseded = isOwn(unfinished) && unfinished;
  return attempt(async (signal, report) => {
    const request = await requestOf(inputs.data, inputs.settings);
    report("Reading the data");
    const preview = inputs.data.stored ? null : { ...(await previewOf(request, signal)), data: inputs.data };
    signal.throwIfAborted();
    update({ preview });
    const job = await submit(request, inputs, signal, report);
    if (signal.aborted) return discard(job.id);
    for (const file of Object.values(request.extras)) sentFiles.add(file);
    inputsById.set(job.id, { ...inputs, request, preview });
    // A browser's history cannot be trusted with files.
    const isLasting = inputs.data.text && !Object.keys(inputs.data.extras).length;
    const lasting = { ...inputs, data: isLasting ? inputs.data : null };
    history[superseded ? "replaceState" : "pushState"](lasting, "", addressOf(job.id));
    if (superseded) discard(superseded);
    await follow(job, signal, report, false);
  });
}

/** Map the data again, with the options that `isReplaced` picks exchanged for `added`. */
export function correct(added, isReplaced) {
  update({ settings: corrected(state.settings, added, isReplaced) });
  return draw();
}

/** Show what the address names. */
export function openAddress() {
  const id = addressedId();
  unfinished = followed = null;
  if (!id || id === state.map?.job.id) {
    waiting.abort();
    return update({ job: null, error: null, map: id ? state.map : null });
  }
  return attempt((signal, report) =>
    follow({ id }, signal, report, true).catch((error) => {
      if (!signal.aborted) update({ map: null }); // The error is about another map than the one on show.
      throw Object.assign(error, { isOfOpenedJob: true });
    }),
  );
}

/** Stop waiting. The job is deleted only if it was drawn here. */
export function cancel() {
  waiting.abort();
  if (unfinished && isOwn(unfinished)) discard(unfinished);
  stopWaiting();
}

export async function discard(id) {
  if (id === state.data.stored?.id) update({ data: NO_DATA, settings: forNewData(state.settings) });
  if (id === state.map?.job.id) update({ map: null });
  if (id === unfinished && id !== followed) unfinished = null;
  if (id === followed) {
    waiting.abort();
    stopWaiting();
  } else if (id === addressedId()) history.replaceState(null, "", addressOf(state.map?.job.id));
  inputsById.delete(id);
  await remove(id).catch((error) => update({ error }));
  await listRecent();
}

async function submit(request, inputs, signal, report) {
  const named = { ...request, options: [["name", request.name], ...request.options] };
  const onProgress = (sent) => (sent < 1 ? report("Sending the data", sent) : report("Reading the data"));
  try {
    return await post("v1/jobs", named, signal, onProgress);
  } catch (error) {
    if (isAboutInput(error)) update({ refused: [inputs, ...state.refused].slice(0, REFUSALS_KEPT) });
    throw error;
  }
}

/** Run `work` in place of whatever was awaited. */
async function attempt(work, earlier = unfinished) {
  waiting.abort();
  const { signal } = (waiting = new AbortController());
  const report = (phase, fraction) =>
    signal.aborted || update({ job: { phase, fraction, isOwn: !unfinished || isOwn(unfinished) } });
  followed = null;
  update({ error: null });
  try {
    await work(signal, report);
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401) return update({ job: null }); // The address stays, for when there is a key.
    // A request that was refused leaves the solve before it running.
    if (earlier && earlier === unfinished)
      attempt((signal, report) => follow({ id: earlier }, signal, report, false), null);
    else stopWaiting();
    update({ error });
  }
  listRecent();
}

function stopWaiting() {
  unfinished = followed = null;
  const id = state.map?.job.id;
  if (addressedId() !== id) history.replaceState(null, "", addressOf(id));
  update({ job: null });
}

/** Wait for a job, also through a loss of the connection, and show its map. Its id is enough to start with. */
async function follow(job, signal, report, fillsForm) {
  const { id } = job;
  followed = id;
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
  const solved = { job, result, details };
  const sent = inputsById.get(id) ?? recalled(solved);
  const inputs = await onOwnCopy(sent, id);
  signal.throwIfAborted();
  followed = null;
  const settings = withFindings(inputs.settings, fieldsOf(result.options, solved, canShow));
  const form = fillsForm || isSameRequest(sent, state) ? { data: inputs.data, settings, preview: inputs.preview } : {};
  update({ job: null, map: { ...solved, ...inputs, settings }, ...form });
}

function progressOf({ status, progress: { phase, iteration, stress, fraction } }) {
  if (status === "queued") return ["Waiting for a worker"];
  const steps = iteration ? `, iteration ${iteration.toLocaleString("en")}, raw stress ${stress.toPrecision(5)}` : "";
  return [`Solving: ${phase}${steps}`, fraction];
}

/** The data and settings of a job from before a reload or from someone's link, as far as they can be known. */
function recalled(solved) {
  const { job, details } = solved;
  const settings = history.state?.settings ?? forNewData(state.settings, fieldsOf(job.options, solved, canShow));
  if (history.state?.data) return { data: history.state.data, settings };
  const stored = {
    id: job.id,
    reading: readingOf(settings),
    holds: ["variables", "fixed"].filter((part) => details[part].length), // The further files that came with it,
    added: [], // and those that were added on this page.
  };
  // A job does not pass its second matrix on.
  const kept = job.options.compare_to_variables?.length ? settings : cleared(settings, ["mantel"]);
  return { data: { ...NO_DATA, stored, name: titleOf(job) }, settings: kept };
}

/** A job has its own copy of stored data. Naming that one frees the map from the job that it was made from. */
async function onOwnCopy(inputs, id) {
  const { stored } = inputs.data;
  if (!stored && inputs.request) return inputs;
  const added = Object.keys(inputs.data.extras);
  const data = stored ? { ...inputs.data, stored: { ...stored, id, added } } : inputs.data;
  return { ...inputs, data, request: await requestOf(data, inputs.settings) };
}
