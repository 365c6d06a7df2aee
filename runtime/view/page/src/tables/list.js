// A flat table of any length, of which the search leaves the rows that match.

/** @import { Store, View } from "#page/store.js" */
/** @import { Column, Line } from "#page/tables/table.js" */
import { button } from "#page/dom.js";
import { formatCount } from "#page/format.js";
import { Table } from "#page/tables/table.js";

const ROWS_AT_FIRST = 100;

/**
 * @template Row
 * @typedef {object} Listing
 * @property {Row[]} rows those that match; sorted anew only if it is another array
 * @property {Column<Row>[]} columns
 * @property {(row: Row) => boolean} isSelected
 * @property {(row: Row) => Omit<Line<Row>, "row" | "isSelected">} line
 */

/** @param {number} rest @param {() => void} showMore */
export function moreButton(rest, showMore) {
  return button(`Show more of the other ${formatCount(rest)}`, showMore, "link");
}

/** Why a table has no rows. @param {Store} store */
export function nothingToShow({ search, state, measured }) {
  const where = measured.whole ? "here" : "in this slice";
  return search ? `Nothing ${where} matches “${state.search.trim()}”.` : `Nothing ${where}.`;
}

/**
 * @template Row
 * @param {Store} store
 * @param {{className: string, sortedBy: string, limit?: number | null}} options
 * @param {() => Listing<Row>} list @returns {View}
 */
export function listView(store, options, list) {
  let limit = Math.min(options.limit ?? ROWS_AT_FIRST, 10 * ROWS_AT_FIRST);
  /** @type {{rows?: Row[], order?: object, sorted: Row[]}} */
  let last = { sorted: [] };
  /** @type {Store["selection"]} */
  let revealed = null;
  /** @type {Table<Row>} */
  const table = new Table(store, options.className, options.sortedBy, update);

  function update() {
    const { rows, columns, isSelected, line } = list();
    if (last.rows !== rows || last.order !== table.order) {
      last = { rows, order: table.order, sorted: table.sorted(rows, columns) };
      table.element.scrollTop = 0;
    }
    const lineOf = (/** @type {Row} */ row) => ({ row, isSelected: isSelected(row), ...line(row) });
    const first = last.sorted.slice(0, limit);
    // What is selected must not hide among the rows that are not shown.
    const chosen = store.selection
      ? last.sorted.slice(limit).filter(isSelected).slice(0, ROWS_AT_FIRST)
      : [];
    const rest = rows.length - first.length - chosen.length;
    const showMore = () => {
      limit *= 2;
      update();
    };
    const more = rest > 0 ? [moreButton(rest, showMore)] : [];
    table.draw(
      columns,
      [...first.map(lineOf), ...more, ...chosen.map(lineOf)],
      nothingToShow(store),
    );
    if (revealed !== store.selection) table.reveal(".selected");
    revealed = store.selection;
  }

  return { element: table.element, update };
}
