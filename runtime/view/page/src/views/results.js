// A script's tables and printed lines, linked to the other views by name.

/** @import { Child } from "#page/dom.js" */
/** @import { Rows } from "#page/model/rows.js" */
/** @import { Search } from "#page/model/search.js" */
/** @import { Store, View } from "#page/store.js" */
/** @import { Column } from "#page/tables/table.js" */
import { button, el } from "#page/dom.js";
import { formatCount, formatValue, shortName } from "#page/format.js";
import { remembered } from "#page/remembered.js";
import { nameCell } from "#page/tables/columns.js";
import { listView, nothingToShow } from "#page/tables/list.js";

/** @param {[string, number][]} bars */
function histogram(bars) {
  const most = Math.max(...bars.map(([, count]) => count));
  const lines = bars.flatMap(([label, count]) => [
    el("span", "faint", label),
    el("span", {}, formatCount(count)),
    el("i", { style: `width: ${(100 * count) / most}%` }),
  ]);
  return el("div", "bars", ...lines);
}

/** @param {Rows} rows @returns {Column<number>[]} */
function numberColumns({ data }) {
  return data.numbers.map(({ heading, unit, values }, index) => {
    const value = (/** @type {number} */ row) => Number(values[row]);
    const most = values.reduce(
      (/** @type {number} */ most, it) => Math.max(most, Number(it) || 0),
      0,
    );
    return {
      heading,
      className: heading.toLowerCase().replace(/\W/g, ""),
      value,
      cell: (row) => [formatValue(values[row], unit)],
      share: index === data.main ? (row) => value(row) / most : undefined,
    };
  });
}

/** @param {Store} store @param {Rows} rows @param {boolean} isBeside @returns {Column<number>[]} */
function keyColumns(store, rows, isBeside) {
  return rows.data.keys.map(({ heading }, key, all) => {
    /** @type {(row: number) => Child[]} */
    const cell = (row) => {
      if (isBeside) return nameCell(rows.name(key, row));
      // A path has a line for each name.
      const text = rows.path(key, row).join("\n");
      return [
        all.length > 1 ? button(text, () => store.select(rows.place(key, row)), "plain") : text,
      ];
    };
    const value = (/** @type {number} */ row) => {
      const name = rows.name(key, row);
      return /^-?\d+(\.\d+)?$/.test(name) ? Number(name) : isBeside ? shortName(name) : name;
    };
    return {
      heading,
      className: key + 1 < all.length ? "text" : "text name",
      value,
      ascending: true,
      cell,
    };
  });
}

/**
 * @param {Store} store @param {Rows} rows
 * @param {{isBeside?: boolean, limit?: number | null}} options @returns {View}
 */
export function tableView(store, rows, { isBeside = false, limit }) {
  const { numbers, main, keys, bars, place } = rows.data;
  const columns = [...numberColumns(rows), ...keyColumns(store, rows, isBeside)];
  if (keys.length === 0) columns.push({ heading: "", className: "name", cell: () => [] });
  const naming = remembered((/** @type {Store["selection"]} */ selection) =>
    selection ? rows.naming((name) => store.isNamed(name)) : () => false,
  );
  /** A method comes before a class, and that before other text. @param {number} row */
  function queryOf(row) {
    const places = keys.map((_, key) => rows.place(key, row));
    const method =
      places[place?.[0] ?? -1] ?? places.find(({ name }) => /[A-Z][\w$]*\.[a-z<]\S*$/.test(name));
    return method ?? places[0] ?? { name: "" };
  }
  return listView(store, { className: "rows", sortedBy: numbers[main].heading, limit }, () => ({
    rows: rows.matching(store.search),
    columns,
    isSelected: naming(store.selection),
    line: (row) => ({ key: row, query: queryOf(row), chart: bars[row] && histogram(bars[row]) }),
  }));
}

/** @param {string} text @param {Search} search */
export function linesMatching(text, search) {
  return text.split("\n").filter(search);
}

/** @param {Store} store @param {string} text @returns {View} */
export function textView(store, text) {
  const element = el("pre", { className: "scroll", tabIndex: 0 });
  const show = remembered((/** @type {Search | null} */ search) => {
    element.textContent = search
      ? linesMatching(text, search).join("\n") || nothingToShow(store)
      : text;
  });
  return { element, update: () => show(store.search) };
}
