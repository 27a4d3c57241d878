// Keeps the state's list of recent jobs up to date.
import { call, isUnfinished } from "./api.js";
import { update } from "./state.js";

const PAGE = 10;
const LONGEST_PAGE = 1000; // The service's limit.
const REFRESH_MILLISECONDS = 2000;

let wanted = PAGE;
let refresh;
let asked = 0;

async function newest(count, cursor = null) {
  const query = new URLSearchParams({ limit: String(Math.min(count, LONGEST_PAGE)), ...(cursor && { cursor }) });
  const { jobs, next_cursor: next } = await call(`v1/jobs?${query}`);
  if (!next || jobs.length >= count) return { jobs, hasOlder: Boolean(next) };
  const older = await newest(count - jobs.length, next);
  return { ...older, jobs: [...jobs, ...older.jobs] };
}

/** The list is a convenience, so a failure leaves it as it was. A refused key shows all the same. */
export async function listRecent() {
  const turn = ++asked;
  const recent = await newest(wanted).catch(() => null);
  if (!recent) return;
  update({ keyFault: null, ...(turn === asked && { recent }) }); // An earlier answer may arrive after a later one.
  clearTimeout(refresh);
  if (recent.jobs.some(isUnfinished)) refresh = setTimeout(listRecent, REFRESH_MILLISECONDS);
}

export function listOlder() {
  wanted *= 2;
  return listRecent();
}
