// A table whose headings sort it, and whose rows select by mouse or by keyboard.

/** @import { Child } from "#page/dom.js" */
/** @import { Query } from "#page/model/selection.js" */
/** @import { Store } from "#page/store.js" */
import { button, el, fill, keyed, reveal } from "#page/dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {string} [group] a heading above it and its neighbours
 * @property {string} className
 * @property {(row: Row) => number | string} [value] to sort by
 * @property {boolean} [ascending] the first click sorts upwards, as it does for text
 * @property {(row: Row) => Child[]} cell
 * @property {(row: Row) => number} [share] from 0 to 1, drawn as a bar
 */

/**
 * @template Row
 * @typedef {object} Line
 * @property {Row} row
 * @property {string | number} key
 * @property {Query} query what a click selects
 * @property {boolean} isSelected
 * @property {Child} [chart] goes under it
 */

const collator = new Intl.Collator("en", { numeric: true });

/** @param {number | string} a @param {number | string} b */
function compare(a, b) {
  if (typeof a === "number" && typeof b === "number") return a - b || 0;
  return collator.compare(String(a), String(b));
}

/** @template Row @param {Column<Row>} column */
function idOf({ heading, className }) {
  return `${className.split(" ")[0]} ${heading}`;
}

/** @template Row */
export class Table {
  /** The row that the Tab key stops at. @type {string | number | undefined} */
  #active;
  /** The row from which Shift extends the selection. @type {string | number | undefined} */
  #anchor;
  /** @type {Line<Row>[]} */
  #lines = [];

  /**
   * @param {Store} store @param {string} className @param {string} heading sorts it at first
   * @param {() => void} onSort
   */
  constructor(store, className, heading, onSort) {
    this.store = store;
    this.className = className;
    this.order = { id: "", heading, reversed: false };
    this.onSort = onSort;
    this.element = el("div", { className: "scroll", onkeydown: (event) => this.press(event) });
  }

  /** @param {Column<Row>[]} columns */
  sortedBy(columns) {
    const { id, heading, reversed } = this.order;
    const chosen = columns.find((column) => idOf(column) === id);
    const column = chosen ?? columns.find((each) => each.heading === heading) ?? columns[0];
    return { column, ascending: Boolean(column.ascending) !== (Boolean(chosen) && reversed) };
  }

  /** @param {Row[]} rows @param {Column<Row>[]} columns */
  sorted(rows, columns) {
    const { column, ascending } = this.sortedBy(columns);
    const values = rows.map((row) => column.value?.(row) ?? 0);
    const sign = ascending ? 1 : -1;
    return [...rows.keys()]
      .sort((a, b) => sign * compare(values[a], values[b]))
      .map((at) => rows[at]);
  }

  /** @param {Column<Row>[]} columns */
  head(columns) {
    const by = this.sortedBy(columns);
    const headings = columns.map((column) => {
      const { heading, className, value } = column;
      const isSorted = column === by.column;
      const sort = () => {
        const reversed = isSorted && by.ascending === Boolean(column.ascending);
        this.order = { ...this.order, id: idOf(column), reversed };
        this.onSort();
      };
      const ariaSort = isSorted ? (by.ascending ? "ascending" : "descending") : null;
      const label = value ? keyed(idOf(column), button(heading, sort, "plain")) : heading;
      return el("th", { className, ariaSort, scope: "col" }, label);
    });
    const starts = [...columns.keys()].filter(
      (at) => !at || columns[at].group !== columns[at - 1].group,
    );
    const groups = starts.map((at, index) => {
      const { group = "" } = columns[at];
      const colSpan = (starts[index + 1] ?? columns.length) - at;
      return el("th", { colSpan, className: group && "group", title: group }, group);
    });
    return el("thead", {}, groups.length > 1 && el("tr", {}, ...groups), el("tr", {}, ...headings));
  }

  /**
   * @param {Column<Row>[]} columns @param {(Line<Row> | HTMLElement)[]} items an element spans a row
   * @param {string} ifEmpty
   */
  draw(columns, items, ifEmpty) {
    const lines = (this.#lines = items.flatMap((item) => ("row" in item ? [item] : [])));
    const stop = lines.find(({ key }) => key === this.#active) ?? lines[0];
    const wide = (/** @type {string} */ className, /** @type {Child} */ child) =>
      el("tr", className, el("td", { className, colSpan: columns.length }, child));
    const body = el("tbody");
    for (const item of items) {
      if (!("row" in item)) body.append(wide("more", item));
      else body.append(this.row(columns, item, item === stop));
      if ("row" in item && item.chart) body.append(wide("chart", item.chart));
    }
    const table = el(
      "table",
      { className: this.className, role: "grid" },
      this.head(columns),
      body,
    );
    fill(this.element, [table, lines.length === 0 && el("p", "empty", ifEmpty)]);
  }

  /** @param {Column<Row>[]} columns @param {Line<Row>} line @param {boolean} isStop */
  row(columns, line, isStop) {
    const cells = columns.map(({ className, cell, share }) => {
      const element = el("td", share ? `${className} share` : className, ...cell(line.row));
      if (share) element.style.setProperty("--share", `${100 * (share(line.row) || 0)}%`);
      return element;
    });
    const row = el(
      "tr",
      { tabIndex: isStop ? 0 : -1, ariaSelected: String(line.isSelected) },
      ...cells,
    );
    row.classList.toggle("selected", line.isSelected);
    for (const inner of row.querySelectorAll("button")) inner.tabIndex = -1;
    row.addEventListener("focusin", () => (this.#active = line.key));
    // Shift would select the text between two rows as well.
    row.onmousedown = (event) => void (event.shiftKey && event.preventDefault());
    row.onclick = (event) => {
      if (!(/** @type {Element} */ (event.target).closest("button"))) this.select(line, event);
    };
    return keyed(line.key, row);
  }

  /** @param {Line<Row>} line @param {MouseEvent | KeyboardEvent} event */
  select(line, { shiftKey, ctrlKey, metaKey }) {
    const ends = [this.#anchor, line.key].map((key) =>
      this.#lines.findIndex((it) => it.key === key),
    );
    const { selection } = this.store;
    if (shiftKey && this.#lines[ends[0]]?.isSelected && ends[0] !== ends[1] && !selection?.times) {
      const between = this.#lines.slice(Math.min(...ends), Math.max(...ends) + 1);
      return this.store.select({ any: between.map(({ query }) => query) });
    }
    this.#anchor = line.key;
    if (ctrlKey || metaKey) this.store.toggle(line.query);
    else this.store.select(line.query);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    /** @type {HTMLElement[]} */
    const rows = [...this.element.querySelectorAll(/** @type {"tr"} */ ("tr[data-key]"))];
    const at = rows.findIndex((row) => row.contains(target));
    if (at < 0 || event.altKey) return;
    const toggle = /** @type {HTMLElement | null} */ (rows[at].querySelector(".toggle"));
    const inner = [rows[at], ...rows[at].querySelectorAll("button")];
    const down = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: 1e9, Home: -1e9 }[
      event.key
    ];
    const across = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (down) {
      const next = rows[Math.max(0, Math.min(rows.length - 1, at + down))];
      for (const row of rows) row.tabIndex = row === next ? 0 : -1;
      next.focus();
    } else if (across && toggle) {
      if (toggle.ariaExpanded === String(across < 0)) toggle.click();
    } else if (across) {
      inner[inner.indexOf(target) + across]?.focus();
    } else if (target === rows[at] && ["Enter", " "].includes(event.key)) {
      this.select(this.#lines[at], event);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {string} selector of rows, or of something in them */
  reveal(selector) {
    const rows = [...this.element.querySelectorAll(selector)].map((part) => part.closest("tr"));
    // A whole row may be wider than the table's frame, which would scroll it sideways.
    reveal(
      this.element,
      rows.flatMap((row) => row?.firstElementChild ?? []),
    );
  }
}
