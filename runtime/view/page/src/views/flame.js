// The call tree as a flame graph, outermost call on top like the lanes.

/** @import { Point } from "#page/canvas/surface.js" */
/** @import { Totals } from "#page/model/paths.js" */
/** @import { View } from "#page/store.js" */
/** @import { Profile } from "#page/views/profile.js" */
import { ROW_HEIGHT, drawRow, firstInView, outline, stepFrom, veil } from "#page/canvas/stripes.js";
import { Surface } from "#page/canvas/surface.js";
import { classColour } from "#page/colours.js";
import { el, factList } from "#page/dom.js";
import { classOf, formatCount, formatShare, formatValue, shortMethod } from "#page/format.js";
import { rangeIn, stripeAt } from "#page/model/calls.js";

/** The graph's width on its axis, whatever it measures. */
const WIDTH = 1e9;

/** @param {Profile} profile */
function arrange({ paths, totals: { total } }) {
  const time = total.map((value) => (value * WIDTH) / (total[0] || 1));
  const start = new Float64Array(time.length);
  const rows = [];
  for (let row = [0]; row.length > 0;) {
    row = row.flatMap((parent) => {
      const children = [...paths.children[parent].values()].filter((path) => time[path] > 0);
      let cursor = start[parent];
      for (const path of children.sort((a, b) => time[b] - time[a])) {
        start[path] = cursor;
        cursor += time[path];
      }
      return children;
    });
    rows.push(row);
  }
  return { start, time, rows };
}

/** @param {Profile} profile @returns {View} */
export function flameView(profile) {
  const { paths, unit, store } = profile;
  /** @type {ReturnType<typeof arrange>} */
  let layout = { start: new Float64Array(), time: new Float64Array(), rows: [] };
  /** @type {Totals | null} */
  let arranged = null;
  /** @type {number[][] | undefined} */
  let lit;
  /** @type {string[]} */
  let colours = [];
  /** The path that was last chosen here, from which the arrow keys go on. @type {number | undefined} */
  let cursor;
  /** @type {unknown} */
  let revealed = null;
  /** @type {import("#page/canvas/stripes.js").Look} */
  const look = {
    colour: (path) => (colours[path] ??= classColour(classOf(paths.name[path]))),
    label: (path) => shortMethod(paths.name[path]),
  };

  /** @param {number[][]} rows */
  function drawRows(rows) {
    rows.forEach((row, depth) => {
      const y = depth * ROW_HEIGHT - surface.element.scrollTop;
      if (y > -ROW_HEIGHT && y < surface.height) drawRow(surface, layout, row, y, look);
    });
  }

  /** @param {Point} point @returns {number} */
  function find({ at, y }) {
    const row = layout.rows[Math.floor((y + surface.element.scrollTop) / ROW_HEIGHT)];
    return stripeAt(layout, row, at, surface.pixel);
  }

  /** @param {Totals} totals @param {"total" | "self"} part @param {number} path */
  function amount(totals, part, path) {
    return `${formatValue(totals[part][path], unit)}, ${formatShare(totals[part][path], totals.total[0])}`;
  }

  /** @param {number} path */
  function depthOf(path) {
    let depth = 0;
    for (let above = paths.parent[path]; above > 0; above = paths.parent[above]) depth++;
    return depth;
  }

  /** @param {number} path @param {string} [gesture] */
  function select(path, gesture) {
    cursor = path;
    store.select(profile.queryFor(path), gesture);
  }

  /** @param {number[][]} rows */
  function reveal(rows) {
    const inView = rows.flatMap((row) => firstInView(surface, layout, row) ?? []);
    const seen = inView.find((path) => surface.showsRow(depthOf(path) * ROW_HEIGHT));
    const path = cursor ?? seen ?? inView[0] ?? rows.find((row) => row.length)?.[0];
    if (path === undefined) return;
    surface.panTo(rangeIn(layout, path));
    surface.scrollTo(depthOf(path) * ROW_HEIGHT);
  }

  /** @type {Surface} */
  const surface = new Surface("Flame graph. Enter selects a box, and the arrow keys another.", {
    draw() {
      drawRows(layout.rows);
      if (!lit) return;
      veil(surface);
      drawRows(lit);
      if (cursor)
        outline(surface, layout, cursor, depthOf(cursor) * ROW_HEIGHT - surface.element.scrollTop);
    },
    press({ key }) {
      const step = cursor && stepFrom(layout, layout.rows, depthOf(cursor), cursor, key);
      const path = key === "Enter" ? firstInView(surface, layout, layout.rows[0]) : step;
      if (key === "z" && cursor) surface.moveTo(rangeIn(layout, cursor), 0.02);
      else if (path) select(path, "keys");
      else return false;
      return true;
    },
    describe(point) {
      const path = find(point);
      const { totals, compared, hasCalls } = profile;
      if (path < 0) return [];
      const facts = factList([
        ["Calls", hasCalls && formatCount(totals.calls[path])],
        ["Total", amount(totals, "total", path)],
        ["Self", amount(totals, "self", path)],
        [`In “${store.other?.name}”`, compared && amount(compared, "total", path)],
      ]);
      return [el("h3", {}, paths.name[path]), facts];
    },
    click(point) {
      const path = find(point);
      if (path < 0) store.select(null);
      else select(path);
    },
    rangeAt(point) {
      const path = find(point);
      return path < 0 ? undefined : rangeIn(layout, path);
    },
  });
  surface.extent = [-WIDTH / 100, WIDTH * 1.01];

  function update() {
    if (arranged !== profile.totals) {
      [arranged, layout] = [profile.totals, arrange(profile)];
      surface.setContentHeight(layout.rows.length * ROW_HEIGHT);
      surface.show(surface.extent);
    }
    const marked = profile.selected ?? profile.found;
    lit = marked && layout.rows.map((row) => row.filter((path) => marked[path]));
    if (!cursor || !profile.selected?.[cursor] || !layout.time[cursor]) cursor = undefined;
    if (lit && revealed !== (store.selection ?? store.search)) reveal(lit);
    revealed = store.selection ?? store.search;
    colours = [];
    surface.redraw();
  }

  return { element: surface.element, update };
}
