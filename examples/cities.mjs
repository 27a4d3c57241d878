// Eight cities are mapped from their distances alone, and the map is then turned to match the real one.
// Run it with Node 18 or later: node examples/cities.mjs
import { readFile } from "node:fs/promises";

const { PROXIMAP_URL = "http://localhost:8000", PROXIMAP_KEY } = process.env;

async function post(route, body) {
  const response = await fetch(`${PROXIMAP_URL}/v1/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(PROXIMAP_KEY && { Authorization: `Bearer ${PROXIMAP_KEY}` }) },
    body: JSON.stringify(body),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

const cities = JSON.parse(await readFile(new URL("cities.json", import.meta.url), "utf8"));
const map = await post("embeddings", cities);
console.log(`Stress-1 is ${map.stress.stress1.toFixed(4)}: a flat map holds these distances well.`);

// Distances tell nothing of north or east, so the map may have come out turned or mirrored.
const DEGREES = {
  Athens: [37.98, 23.73],
  Berlin: [52.52, 13.4],
  Dublin: [53.35, -6.26],
  London: [51.51, -0.13],
  Madrid: [40.42, -3.7],
  Paris: [48.86, 2.35],
  Rome: [41.9, 12.5],
  Warsaw: [52.23, 21.01],
};

/** Miles east and north of 47° N 8° E, as the globe looks from far above that place. */
function inMiles([latitude, longitude]) {
  const { sin, cos, PI } = Math;
  const [north, east, centre] = [latitude, longitude - 8, 47].map((degrees) => (degrees * PI) / 180);
  const across = cos(north) * sin(east);
  const up = cos(centre) * sin(north) - sin(centre) * cos(north) * cos(east);
  return [across, up].map((radii) => 3959 * radii);
}

const target = map.labels.map((city) => inMiles(DEGREES[city]));
const turned = await post("alignments", { coordinates: map.coordinates, target, scaling: false });

console.log("City      East  North  Off by");
map.labels.forEach((city, row) => {
  const [east, north] = turned.coordinates[row];
  const miss = Math.hypot(east - target[row][0], north - target[row][1]);
  console.log(city.padEnd(7) + [east, north, miss].map((miles) => miles.toFixed(0).padStart(7)).join(""));
});
console.log(`Once turned, the cities lie ${turned.rmse.toFixed(0)} miles from their true places (root mean square).`);
