// The note beside the marked point.
import { byId, listed, rounded } from "./dom.js";
import { coincide } from "./paint.js";
import { nameOf } from "./points.js";

const MOST_NAMED = 5;

function textOf({ result, variable }, pixels, marked) {
  const others = [];
  for (let at = 0; at < pixels.xs.length; at++) {
    if (at !== marked && coincide(pixels, at, marked)) others.push(at);
  }
  const rater = marked - result.coordinates.length;
  const value = (variable?.categories ?? variable?.numbers)?.[marked] ?? "";
  const names = others.slice(0, MOST_NAMED).map((at) => nameOf(result, at));
  return [
    nameOf(result, marked),
    value !== "" && (variable.name === "groups" ? value : `${variable.name}: ${value}`),
    rater < 0
      ? `${rounded(result.point_stress[marked], 2)}% of the stress`
      : `A rater, with Stress-1 ${rounded(result.raters.stress1[rater], 2)}`,
    others.length && `Also here: ${listed(names, MOST_NAMED, others.length)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function showTip(scene, view, pixels, marked) {
  const tip = byId("tip");
  if (marked === null || !view.shows(scene.places[marked])) return tip.replaceChildren();
  const text = textOf(scene, pixels, marked);
  if (tip.textContent !== text) tip.textContent = text;
  const [[width, height], x, y] = [view.size, pixels.xs[marked], pixels.ys[marked]];
  const [isLeft, isHigh] = [x < width / 2, y < height / 2];
  // Beside a node it would hide the edges, so there it goes to the farthest corner.
  const sides = scene.edges
    ? { [isLeft ? "right" : "left"]: 0, [isHigh ? "bottom" : "top"]: 0 }
    : { [isLeft ? "left" : "right"]: isLeft ? x : width - x, [isHigh ? "top" : "bottom"]: isHigh ? y : height - y };
  for (const side of ["left", "right", "top", "bottom"]) tip.style[side] = side in sides ? `${sides[side] + 10}px` : "";
}
