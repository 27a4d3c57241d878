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

/** A table of eight features, in which each of five groups scatters about its own centre. */
function clusters(count) {
  let state = 7;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const features = ["f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8"];
  const groups = ["A", "B", "C", "D", "E"].map((name) => [name, features.map(() => 2 * normal())]);
  const rows = Array.from({ length: count }, (_, index) => {
    const [name, centre] = groups[index % groups.length];
    return [`${name}${index + 1}`, `Cluster ${name}`, ...centre.map((mean) => (mean + normal()).toFixed(2))];
  });
  return `${[["name", "cluster", ...features], ...rows].join("\n")}\n`;
}

export const EXAMPLES = [
  { title: "8 cities", kind: "", text: () => CITIES },
  { title: "700 in clusters", kind: "input=points", groups: "cluster", text: () => clusters(700) },
  { title: "100,000", kind: "input=points", groups: "cluster", text: () => clusters(100_000) },
];
