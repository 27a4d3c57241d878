// The lists under the map: the worst-fitted objects, and the tests of the variables.
import { button, byId, element, rounded } from "./dom.js";
import { pointOut } from "./map.js";
import { nameOf } from "./points.js";
import { watch } from "./state.js";

const WORST = 6;

function showWorst(result) {
  const shares = result.point_stress;
  let worst = [];
  shares.forEach((share, at) => {
    if (share > (shares[worst[WORST - 1]] ?? 0)) {
      worst = [...worst, at].sort((a, b) => shares[b] - shares[a]).slice(0, WORST);
    }
  });
  byId("worst-note").textContent = worst.length
    ? `Shares of the stress, where ${rounded(100 / shares.length, 2)}% is even. Choose one to find it.`
    : "None: every object fits exactly.";
  const rows = worst.map((at) => {
    const bar = element("span", { className: "share" });
    bar.style.width = `${(100 * shares[at]) / shares[worst[0]]}%`;
    return element(
      "li",
      {},
      button(nameOf(result, at), () => pointOut(at)),
      bar,
      `${rounded(shares[at], 2)}%`,
    );
  });
  byId("worst").replaceChildren(...rows);
}

function showTests({ variables }) {
  byId("tests").hidden = !variables?.length;
  const rows = (variables ?? []).map(({ name, objects, permanova, dispersion, r2, p }) => {
    const numbers = [permanova?.r2, permanova?.f, permanova?.p, dispersion?.p, r2, p];
    const cells = [
      objects.toLocaleString("en"),
      ...numbers.map((number) => number?.toFixed(number > 0 && number < 0.001 ? 6 : 3) ?? "–"),
    ];
    return element("tr", {}, element("th", { scope: "row" }, name), ...cells.map((text) => element("td", {}, text)));
  });
  byId("test-rows").replaceChildren(...rows);
}

watch(["map"], ({ map }) => {
  if (!map) return;
  showWorst(map.result);
  showTests(map.result);
});
