// A script's tables, pictures and printed lines, linked to the other views by name.

/** @import { PictureData, TableData, TableRow, TextData } from "../data.js" */
/** @import { Store, View } from "../store.js" */
import { button, el, fill } from "../dom.js";
import { formatCount } from "../format.js";

const ROWS_AT_FIRST = 300;

/** @param {string | null} note @param {HTMLElement} body */
function withNote(note, body) {
  return el("div", "stack", note && el("div", "toolbar", el("span", "note", note)), body);
}

/** @param {TableRow["bars"]} bars */
function histogram(bars) {
  const most = Math.max(...bars.map(([, count]) => count));
  const lines = bars.flatMap(([label, count]) => [
    el("span", "faint", label),
    el("span", {}, formatCount(count)),
    el("i", { style: `width: ${(100 * count) / most}%` }),
  ]);
  return el("div", "bars", ...lines);
}

/** @param {Store} store @param {TableData} table @returns {View} */
export function tableView(store, { headings, numbers, rows, note }) {
  const body = el("div", "scroll");
  let limit = ROWS_AT_FIRST;

  /** @param {TableRow} row */
  function lines({ cells, share, bars }) {
    // A path is one cell, with a line for each name.
    const names = cells.slice(numbers).flatMap((cell) => cell.split("\n").slice(-1));
    const columns = cells.map((cell, column) => {
      const onclick = () => store.selectName(names[column - numbers]);
      return el("td", column < numbers ? {} : { className: "text", onclick }, cell);
    });
    columns.splice(numbers, 0, el("td", { className: "share", style: `--share: ${100 * share}%` }));
    return [
      el(
        "tr",
        names.some((name) => store.isNamed(name)) ? "selected" : "",
        ...columns,
        el("td", "name"),
      ),
      bars.length > 0 &&
        el("tr", "chart", el("td", { colSpan: cells.length + 2 }, histogram(bars))),
    ];
  }

  function update() {
    const head = headings.map((heading, column) =>
      el("th", column < numbers ? "" : "text", heading),
    );
    head.splice(numbers, 0, el("th"));
    const shown = el("tbody");
    fill(shown, rows.slice(0, limit).flatMap(lines));
    const showMore = () => {
      limit *= 2;
      update();
    };
    const rest = rows.length - limit;
    fill(body, [
      el("table", "rows", el("thead", {}, el("tr", {}, ...head, el("th"))), shown),
      rows.length === 0 && el("p", "empty", "No events."),
      rest > 0 &&
        el("p", "more", button(`Show more of the other ${formatCount(rest)}`, showMore, "link")),
    ]);
  }

  return { element: withNote(note, body), update };
}

/** A word or a box says in its tooltip which name it stands for. @param {Element} part */
function nameOf(part) {
  return (
    part.getAttribute("xlink:title") ?? part.firstChild?.textContent?.replace(/: \S+$/, "") ?? ""
  );
}

/** @param {Store} store @param {PictureData} picture @returns {View} */
export function pictureView(store, { svg }) {
  const root = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  const element = el("div", "scroll picture", root);
  const parts = [...element.querySelectorAll(".node a, g:not([id]):has(> title + text)")];
  for (const part of parts) {
    part.classList.add("part");
    part.addEventListener("click", () => store.selectName(nameOf(part)));
  }
  function update() {
    for (const part of parts) {
      part.classList.toggle("paled", Boolean(store.selection) && !store.isNamed(nameOf(part)));
    }
  }
  return { element, update };
}

/** @param {TextData} data @returns {View} */
export function textView({ text, note }) {
  return { element: withNote(note, el("pre", "scroll", text)), update() {} };
}
