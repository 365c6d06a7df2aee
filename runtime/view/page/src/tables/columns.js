// The columns that several tables have.

/** @import { Unit } from "#page/data.js" */
/** @import { Child } from "#page/dom.js" */
/** @import { Sum } from "#page/model/measure.js" */
/** @import { Store } from "#page/store.js" */
/** @import { Column } from "#page/tables/table.js" */
import { classColour } from "#page/colours.js";
import { el, swatch } from "#page/dom.js";
import {
  classOf,
  formatCount,
  formatShare,
  formatValue,
  packageOf,
  shortName,
} from "#page/format.js";

/** @type {Sum} */
export const NO_CALLS = { calls: 0, self: 0, total: 0 };

/**
 * @template Row
 * @param {string} heading @param {string} className @param {(row: Row) => number} value
 * @param {(value: number) => string} format @returns {Column<Row>}
 */
export function numberColumn(heading, className, value, format = formatCount) {
  return { heading, className, value, cell: (row) => [format(value(row))] };
}

/**
 * @template Row
 * @param {string} heading @param {(row: Row) => string} value @returns {Column<Row>}
 */
export function textColumn(heading, value) {
  return { heading, className: "text", value, ascending: true, cell: (row) => [value(row)] };
}

/** A name without its package, then the package. @param {string} name @returns {Child[]} */
export function nameCell(name) {
  const prefix = packageOf(name);
  return [
    el("span", { className: "short", title: name }, shortName(name)),
    prefix && el("span", "package", prefix),
  ];
}

/** @param {string} method */
export function methodSwatch(method) {
  return swatch(classColour(classOf(method)));
}

/**
 * Columns for the current slice. When two are compared, the same for the other under its name,
 * and the differences of those that are marked.
 * @template Row
 * @param {Store} store @param {boolean} compares
 * @param {(isOther: boolean) => (Column<Row> & {difference?: (value: number) => string})[]} make
 * @returns {Column<Row>[]}
 */
export function comparedColumns(store, compares, make) {
  const own = make(false);
  if (!compares) return own;
  const other = make(true);
  const differences = own.flatMap(({ heading, className, value, difference }, at) => {
    if (!difference) return [];
    const change = (/** @type {Row} */ row) =>
      Number(value?.(row)) - Number(other[at].value?.(row));
    const cell = (/** @type {Row} */ row) => {
      const by = change(row);
      const text = (by > 0 ? "+" : "−") + difference(Math.abs(by));
      return [by !== 0 && el("span", by > 0 ? "worse" : "better", text)];
    };
    return [{ heading, className: `change-${className}`, value: change, cell }];
  });
  /** @param {string} group @param {Column<Row>[]} columns */
  const under = (group, columns) =>
    columns.map((it, at) => ({
      ...it,
      group,
      className: at ? it.className : `${it.className} first`,
    }));
  return [
    ...under(`“${store.current.name}”`, own),
    ...under(
      `“${store.other.name}”`,
      other.map((column) => ({ ...column, className: `other-${column.className}` })),
    ),
    ...under("Difference", differences),
  ];
}

/**
 * Calls, total and self; with `whole`, also the shares of that.
 * @template Row
 * @param {(row: Row) => Sum} sumOf @param {{unit?: Unit, hasCalls?: boolean, whole?: number}} options
 */
export function sumColumns(sumOf, { unit = "ns", hasCalls = true, whole } = {}) {
  const format = (/** @type {number} */ value) => formatValue(value, unit);
  /** A dash stands where the slice has no call. @param {string} heading @param {keyof Sum} part
   * @param {(value: number) => string} show @returns {Column<Row>} */
  const figure = (heading, part, show) => ({
    ...numberColumn(heading, part, (row) => sumOf(row)[part]),
    cell(row) {
      const sum = sumOf(row);
      return [sum[part] || sum.calls || sum.self ? show(sum[part]) : "–"];
    },
  });
  /** @param {string} heading @param {"total" | "self"} part @returns {Column<Row>[]} */
  const amount = (heading, part) => {
    const value = (/** @type {Row} */ row) => sumOf(row)[part];
    const column = { ...figure(heading, part, format), difference: format };
    if (whole === undefined) return [column];
    const cell = (/** @type {Row} */ row) => [formatShare(value(row), whole)];
    return [
      column,
      { heading: "%", className: "percent", cell, share: (row) => value(row) / whole },
    ];
  };
  const calls = figure("Calls", "calls", formatCount);
  return [...(hasCalls ? [calls] : []), ...amount("Total", "total"), ...amount("Self", "self")];
}
