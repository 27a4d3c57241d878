// The tests under the map.
import { button, byId, counted, element, rounded, table } from "./dom.js";
import { correct } from "./jobs.js";
import { codesOf } from "./points.js";
import { update, watch } from "./state.js";

const fixed = (number) => number?.toFixed(number > 0 && number < 0.001 ? 6 : 3) ?? "–";
const percent = (share) => `${rounded(100 * share)}%`;

/** Codes such as 1, 2, 3 are tested as a line unless they are declared to be categories. */
function offerOfGroups(name, { data, settings, details }) {
  const codes = codesOf(details.variables.find((variable) => variable.name === name));
  if (!(codes?.length > 2 && codes.every(Number.isInteger))) return [];
  const retest = () => {
    update({ data, settings });
    correct([["categorical", name]], () => false);
  };
  return [element("small", {}, "as a number ", button("Test as groups", retest, { title: name }))];
}

function showVariables(map) {
  const rows = (map.result.variables ?? []).map(({ name, objects, permanova, dispersion, r2, p }) => {
    const numbers = [permanova?.r2, permanova?.f, permanova?.p, dispersion?.p, r2, p];
    const cells = [objects.toLocaleString("en"), ...numbers.map(fixed)].map((text) => element("td", {}, text));
    return element("tr", {}, element("th", { scope: "row" }, name, ...offerOfGroups(name, map)), ...cells);
  });
  byId("tests").hidden = !rows.length;
  byId("test-rows").replaceChildren(...rows);
}

const titled = (title, head, rows) => [element("h2", {}, title), table(title, head, rows)];

function modelOf({ permanova, options }) {
  if (!permanova) return [];
  const rows = permanova.terms.map(({ term, df, r2, f, p }) => [term, String(df), ...[r2, f, p].map(fixed)]);
  return titled(`The terms in one model (${options.term_tests} tests)`, ["Term", "df", "R²", "F", "p"], rows);
}

function pairsOf({ variables }) {
  const rows = (variables ?? []).flatMap(({ name, pairwise }) =>
    (pairwise ?? []).map(({ a, b, r2, f, p, adjusted_p }) => [
      `${name}: ${a}, ${b}`,
      ...[r2, f, p, adjusted_p].map(fixed),
    ]),
  );
  return rows.length ? titled("Pairs of groups", ["Pair", "R²", "F", "p", "p (Holm)"], rows) : [];
}

function sentencesOf({ mantel, significance, constraint, drift }) {
  const sentences = [
    mantel &&
      `Mantel test on ${counted(mantel.objects, "object")}: r = ${fixed(mantel.pearson)}, p = ${fixed(mantel.p)}.`,
    significance && `Shuffled data has Stress-1 ${fixed(significance.median_stress1)}: p = ${fixed(significance.p)}.`,
    constraint?.share && `The terms explain ${percent(constraint.share)} of the sum of squares.`,
    constraint?.radius && `The sphere's radius is ${rounded(constraint.radius)}.`,
    drift && `The asymmetry holds ${percent(drift.skew_share)} of the sum of squares.`,
  ];
  return sentences.filter(Boolean).map((text) => element("p", {}, text));
}

watch(["map"], ({ map }) => {
  if (!map) return;
  showVariables(map);
  byId("further-tests").replaceChildren(...[modelOf, pairsOf, sentencesOf].flatMap((parts) => parts(map.result)));
});
