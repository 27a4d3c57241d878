// Data to try. All but the cities is made up here, the same each time.

const CITIES = `miles,Athens,Berlin,Dublin,London,Madrid,Paris,Rome,Warsaw
Athens,0,1119,1777,1486,1475,1303,646,1013
Berlin,1119,0,817,577,1159,545,736,327
Dublin,1777,817,0,291,906,489,1182,1135
London,1486,577,291,0,783,213,897,904
Madrid,1475,1159,906,783,0,652,856,1483
Paris,1303,545,489,213,652,0,694,859
Rome,646,736,1182,897,856,694,0,839
Warsaw,1013,327,1135,904,1483,859,839,0
`;

const tableOf = (rows) => `${rows.join("\n")}\n`;
const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const pairsOf = (items) => items.flatMap((first, place) => items.slice(place + 1).map((second) => [first, second]));

function randomNumbers() {
  let seed = 7;
  const uniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  return { uniform, normal: () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()) };
}

/** A table of eight features, in which each of five groups scatters about its own centre. */
function clusters(count) {
  const { normal } = randomNumbers();
  const features = range(8, (index) => `f${index + 1}`);
  /** @type {[string, number[]][]} */
  const groups = ["A", "B", "C", "D", "E"].map((name) => [name, features.map(() => 2 * normal())]);
  const rows = range(count, (index) => {
    const [name, centre] = groups[index % groups.length];
    return [`${name}${index + 1}`, `Cluster ${name}`, ...centre.map((mean) => (mean + normal()).toFixed(2))];
  });
  return { text: tableOf([["name", "cluster", ...features], ...rows]) };
}

/** Counts of species that each thrive at some acidity and moisture. The slope has no effect. */
function survey() {
  const { uniform, normal } = randomNumbers();
  /** @type {[string, number, number][]} */
  const habitats = [
    ["Bog", 4.8, 68],
    ["Meadow", 6.6, 58],
    ["Wood", 5.6, 36],
  ];
  const species = range(30, () => [3.5 + 4.5 * uniform(), 15 + 75 * uniform()]);
  const plots = range(45, (index) => {
    const [habitat, pH, moisture] = habitats[index % habitats.length];
    return [
      `Plot ${index + 1}`,
      habitat,
      (pH + 0.35 * normal()).toFixed(1),
      Math.round(moisture + 6 * normal()),
      Math.round(20 * uniform()),
    ];
  });
  const counts = plots.map(([name, , pH, moisture]) => {
    const vigour = ([bestPH, bestMoisture]) =>
      Math.exp(-(((pH - bestPH) / 1.6) ** 2) - ((moisture - bestMoisture) / 30) ** 2);
    return [name, ...species.map((best) => Math.round(40 * vigour(best) * Math.exp(0.3 * normal())))];
  });
  return {
    text: tableOf([["plot", ...species.map((_, index) => `Species ${index + 1}`)], ...counts]),
    variables: tableOf([["plot", "habitat", "pH", "moisture", "slope"], ...plots]),
  };
}

/** Six lines that leave a centre, and two rings that cross them. */
function railway() {
  const lines = ["A", "B", "C", "D", "E", "F"];
  const spokes = lines.flatMap((line) =>
    range(6, (stop) => [stop ? `${line}${stop}` : "Centre", `${line}${stop + 1}`]),
  );
  const rings = [2, 4].flatMap((stop) =>
    lines.flatMap((line, place) => {
      const [next, between] = [lines.at(place - 1), `${lines.at(place - 1)}${line}${stop}`];
      return [
        [`${line}${stop}`, between],
        [between, `${next}${stop}`],
      ];
    }),
  );
  return { text: tableOf([["from", "to"], ...spokes, ...rings]) };
}

/** @type {[string, number, number][]} Each with its sweetness and its sharpness. */
const DRINKS = [
  ["Cola", 8, 5],
  ["Lemonade", 7, 8],
  ["Tonic", 3, 7],
  ["Water", 0, 1],
  ["Milk", 3, 0],
  ["Cocoa", 8, 0],
  ["Apple juice", 6, 3],
  ["Tea", 1, 3],
  ["Grapefruit juice", 4, 9],
  ["Coffee", 0, 6],
];

/** Eight judges, who heed sweetness and sharpness in different measure. The last is careless. */
function panel() {
  const { normal } = randomNumbers();
  const rows = range(8, (judge) =>
    pairsOf(DRINKS).map(([a, b]) => {
      const gap = Math.hypot((0.4 + 0.15 * judge) * (a[1] - b[1]), (1.45 - 0.15 * judge) * (a[2] - b[2]));
      return [`Judge ${judge + 1}`, a[0], b[0], (gap * Math.exp((judge === 7 ? 0.35 : 0.07) * normal())).toFixed(1)];
    }),
  );
  return { text: tableOf([["judge", "first", "second", "distance"], ...rows.flat()]) };
}

/** Forty people rank the drinks by how near each is to their own taste. */
function rankings() {
  const { uniform, normal } = randomNumbers();
  const rows = range(40, (person) => {
    const taste = [8 * uniform(), 9 * uniform()];
    const gaps = DRINKS.map(([, sweet, sharp]) => Math.hypot(sweet - taste[0], sharp - taste[1]) + 0.3 * normal());
    return [`Person ${person + 1}`, ...gaps.map((gap) => gaps.filter((other) => other <= gap).length)];
  });
  return { text: tableOf([["person", ...DRINKS.map(([name]) => name)], ...rows]) };
}

const CLUSTERS = { kind: "points", group_column: "cluster" };

export const EXAMPLES = [
  { title: "8 cities", isFirst: true, settings: {}, make: () => ({ text: CITIES }) },
  { title: "700 in clusters", isFirst: true, settings: CLUSTERS, make: () => clusters(700) },
  { title: "100,000", isFirst: true, settings: CLUSTERS, make: () => clusters(100_000) },
  { title: "Plots with variables", settings: { kind: "points", metric: "braycurtis", variables: true }, make: survey },
  { title: "Three dimensions", settings: { ...CLUSTERS, dimensions: "3" }, make: () => clusters(700) },
  { title: "A railway graph", settings: { kind: "edges" }, make: railway },
  { title: "Eight judges", settings: { kind: "sources", source_column: "judge", method: "auto" }, make: panel },
  { title: "Ranked drinks", settings: { kind: "preferences", method: "auto" }, make: rankings },
];
