// The call tree as a table whose lines open.

/** @import { Sum } from "#page/model/measure.js" */
/** @import { Branch } from "#page/model/paths.js" */
/** @import { View } from "#page/store.js" */
/** @import { Column, Line } from "#page/tables/table.js" */
/** @import { Profile } from "#page/views/profile.js" */
import { button, el } from "#page/dom.js";
import { shortName } from "#page/format.js";
import { remembered } from "#page/remembered.js";
import {
  NO_CALLS,
  comparedColumns,
  methodSwatch,
  nameCell,
  sumColumns,
} from "#page/tables/columns.js";
import { moreButton, nothingToShow } from "#page/tables/list.js";
import { Table } from "#page/tables/table.js";

const LINES_AT_FIRST = 30;
const LINES_PER_STEP = 100;
/** The way is opened to this many of a search's matches. */
const MATCHES_OPENED = 10;

/** @typedef {{branch: Branch, level: number, sum: Sum, other: Sum}} Row */

/** @param {Profile} profile @param {boolean} bottomUp @returns {View} */
export function treeView(profile, bottomUp) {
  const { paths, store, unit, hasCalls } = profile;
  /** @type {Table<Row>} */
  const table = new Table(store, "tree", bottomUp ? "Self" : "Total", draw);
  /** @type {Set<string>} */
  const open = new Set();
  /** How many lines to show under a branch. @type {Map<string, number>} */
  const limits = new Map();
  /** @type {unknown} */
  let revealed = null;
  let untouched = !bottomUp;

  /** A search leaves its matches; top-down, also what leads to them or from them. */
  const narrowed = remembered(
    (/** @type {Uint8Array} */ shown, /** @type {Uint8Array=} */ found) => {
      const kept = found && (bottomUp ? found : paths.through(found));
      return kept ? shown.map((bit, path) => bit & kept[path]) : shown;
    },
  );
  const shown = () => narrowed(profile.shown, profile.found);

  /** Bottom-up, a line names a caller and not the paths that it sums up.
   * @param {Uint8Array | undefined} marked @param {Row} row */
  function isIn(marked, { branch }) {
    return Boolean(marked && branch.cursors.some((path) => marked[path]));
  }

  /** @param {Row} row */
  function nameOf(row) {
    const { branch, level } = row;
    const opens = bottomUp
      ? branch.cursors.some((path) => paths.parent[path] > 0)
      : paths.callees(branch, shown()).length > 0;
    const toggle = button("", () => {
      if (!open.delete(branch.key)) open.add(branch.key);
      draw();
    });
    Object.assign(toggle, { className: "toggle", disabled: !opens, ariaLabel: "Open or close" });
    toggle.ariaExpanded = String(open.has(branch.key));
    toggle.style.setProperty("--level", `${level}`);
    const name = el(isIn(profile.found, row) ? "mark" : "span", {}, ...nameCell(branch.name));
    return [toggle, methodSwatch(branch.name), name];
  }

  /** @returns {Column<Row>[]} */
  function columns() {
    const whole = profile.compared ? undefined : profile.totals.total[0];
    const figures = (/** @type {boolean} */ isOther) =>
      sumColumns((/** @type {Row} */ row) => (isOther ? row.other : row.sum), {
        unit,
        hasCalls,
        whole,
      });
    const heading = bottomUp ? "Method, then its callers" : "Method, then what it calls";
    return [
      ...comparedColumns(store, Boolean(profile.compared), figures),
      {
        heading,
        className: "name",
        value: (row) => shortName(row.branch.name),
        ascending: true,
        cell: nameOf,
      },
    ];
  }

  /** The sorted lines under each branch, for as long as they hold. */
  const known = remembered((/** @type {unknown[]} */ ...inputs) => ({
    inputs,
    lines: /** @type {Map<string | undefined, Row[]>} */ (new Map()),
  }));

  /** @param {Row | null} above */
  function below(above) {
    const { totals, compared } = profile;
    const { lines } = known(shown(), totals, table.order);
    const branch = above?.branch ?? null;
    const sorted =
      lines.get(branch?.key) ??
      table.sorted(
        paths[bottomUp ? "callers" : "callees"](branch, shown()).map((each) => ({
          branch: each,
          level: above ? above.level + 1 : 0,
          sum: paths.sum(each, totals),
          other: compared ? paths.sum(each, compared) : NO_CALLS,
        })),
        columns(),
      );
    lines.set(branch?.key, sorted);
    return sorted;
  }

  /** Opens level by level, as far as fits a screen. */
  function openFirstLevels() {
    const queue = [...below(null)];
    for (const row of queue) {
      const lines = below(row);
      if (queue.length + lines.length > LINES_AT_FIRST) continue;
      open.add(row.branch.key);
      queue.push(...lines);
    }
  }

  /** Opens the way to the heaviest of some paths. @param {Uint8Array} marked @param {number} most */
  function openTo(marked, most) {
    const [{ total }, listed] = [profile.totals, shown()];
    const ends = [...marked.keys()].filter((path) => marked[path] && listed[path]);
    for (const end of ends.sort((a, b) => total[b] - total[a]).slice(0, most)) {
      for (let path = paths.parent[end]; path > 0; path = paths.parent[path]) open.add(`${path}`);
    }
  }

  /** What is open or selected must not hide among the lines that are not shown.
   * @param {Row | null} above @returns {(Row | HTMLElement)[]} */
  function someBelow(above) {
    const lines = below(above);
    const key = above?.branch.key ?? "";
    const limit = limits.get(key) ?? LINES_PER_STEP;
    const matters = (/** @type {Row} */ row) =>
      open.has(row.branch.key) || isIn(profile.selected, row);
    const late = lines.slice(limit).filter(matters).slice(0, LINES_PER_STEP);
    const rest = lines.length - limit - late.length;
    const showMore = () => {
      limits.set(key, limit * 2);
      draw();
    };
    return [...lines.slice(0, limit), ...(rest > 0 ? [moreButton(rest, showMore)] : []), ...late];
  }

  /** Without recursion, since a trace may be thousands of calls deep. */
  function draw() {
    /** @type {(Line<Row> | HTMLElement)[]} */
    const items = [];
    let deepest = 1;
    const pending = someBelow(null).reverse();
    for (let row = pending.pop(); row; row = pending.pop()) {
      if (!("branch" in row)) {
        items.push(row);
        continue;
      }
      deepest = Math.max(deepest, row.level);
      const { key, name, origins } = row.branch;
      const query = bottomUp ? { name } : profile.queryFor(origins[0]);
      items.push({ row, key, query, isSelected: isIn(profile.selected, row) });
      if (open.has(key)) for (const next of someBelow(row).reverse()) pending.push(next);
    }
    table.element.style.setProperty("--deepest", `${deepest}`);
    table.draw(columns(), items, nothingToShow(store));
  }

  function update() {
    if (untouched) openFirstLevels();
    untouched = false;
    const { selected, found } = profile;
    const isNew = revealed !== (store.selection ?? store.search);
    revealed = store.selection ?? store.search;
    if (isNew && found && !selected && !bottomUp) openTo(found, MATCHES_OPENED);
    draw();
    if (isNew && selected && !bottomUp && !table.element.querySelector(".selected")) {
      openTo(selected, 1);
      draw();
    }
    if (isNew) table.reveal(selected ? ".selected" : "mark");
  }

  return { element: table.element, update };
}
