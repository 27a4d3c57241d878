// The shell command that does what the page did.

const LONGEST_INLINE = 20_000;

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** Whether the command carries the data itself, rather than naming a file. */
export const isInline = ({ text }) => text !== null && text.length <= LONGEST_INLINE;

export function curlCommand(request, result, needsKey) {
  const { file, extras, options, text } = request;
  const query = String(new URLSearchParams(options));
  const curl = needsKey ? 'curl -sS -H "Authorization: Bearer $PROXIMAP_KEY"' : "curl -sS";
  const url = (path, search = "") => quoted(Object.assign(new URL(path, location.href), { search }).href);

  const part = (name, path) => `-F ${quoted(`${name}=@"${path.replace(/["\\]/g, "\\$&")}"`)}`;
  const parts = Object.entries(extras).map(([name, extra]) => part(name, extra.name));
  const sending = (path) =>
    parts.length ? [...parts, part("data", path)].join(" ") : `--data-binary ${quoted(`@${path}`)}`;

  let data = sending(file.name);
  let document = "";
  if (isInline(request)) {
    let end = "END";
    while (text.includes(end)) end += "_";
    [data, document] = [`${sending("-")} <<'${end}'`, `\n${text.replace(/\n$/, "")}\n${end}`];
  }

  // Well within the default limits of the route that answers at once.
  if (result.coordinates.length <= 5000 && file.size < 2 ** 28 && result.seconds < 10) {
    return `${curl} ${url("v1/embeddings", query)} \\\n  ${data}${document}`;
  }
  const job = `${url("v1/jobs/")}$job`;
  return [
    `job=$(${curl} ${url("v1/jobs", query)} \\\n  ${data} | jq -r .id${document && `${document}\n`})`,
    `while ${curl} -H 'Prefer: wait=60' ${job} |\n  jq -e '.status == "queued" or .status == "running"' >/dev/null; do :; done`,
    `${curl} ${job}/result`,
  ].join("\n");
}
