// Small helpers. Text from the data only ever becomes text nodes.

/** @type {(id: string) => any} */
export const byId = (id) => document.getElementById(id);

/** @returns {any} */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (text, onclick, properties = {}) =>
  element("button", { type: "button", onclick, ...properties }, text);

/** Buttons that stand under a message. */
export const offers = (...buttons) => element("span", { className: "remedies" }, ...buttons);

/** A table in a box that scrolls. The first cell of each row is its heading. */
export function table(label, head, rows) {
  const cellsOf = (row) =>
    row.map((cell, at) => (at ? element("td", {}, cell) : element("th", { scope: "row" }, cell)));
  const headings = element("tr", {}, ...head.map((text) => element("th", {}, text)));
  const body = element("tbody", {}, ...rows.map((row) => element("tr", {}, ...cellsOf(row))));
  const box = { className: "scrolls", tabIndex: 0, role: "group", ariaLabel: label };
  return element("div", box, element("table", {}, element("thead", {}, headings), body));
}

/** Fill `parent` with what `make` gives for each item, a part at a time, so that thousands cost nothing. */
export function fill(parent, items, make, part = 100) {
  const addFrom = (start) => {
    const [made, rest] = [items.slice(start, start + part).map(make), items.length - start - part];
    const more = button(`Show more (${rest.toLocaleString("en")} left)`, () => {
      more.remove();
      const [first] = addFrom(start + part);
      (first.querySelector("button") ?? first).focus();
    });
    parent.append(...made, ...(rest > 0 ? [more] : []));
    return made;
  };
  parent.replaceChildren();
  addFrom(0);
}

/** Open the browser's file dialog, and call `use` with the choice. */
export function pickFile(use) {
  const input = element("input", { type: "file", onchange: () => input.files.length && use(input.files[0]) });
  input.click();
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const rounded = (number, digits = 3) => String(Number(number.toPrecision(digits)));

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** The first few of `items`, and how many more there are. */
export function listed(items, most, total = items.length) {
  return items.slice(0, most).join(", ") + (total > most ? ` and ${(total - most).toLocaleString("en")} more` : "");
}

export function shortened(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}
