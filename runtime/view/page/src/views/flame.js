// The call tree as a flame graph, outermost call on top like the lanes.

/** @import { Point } from "../canvas/surface.js" */
/** @import { Totals } from "../model/paths.js" */
/** @import { View } from "../store.js" */
/** @import { Profile } from "./profile.js" */
import { ROW_HEIGHT, drawRow, veil } from "../canvas/stripes.js";
import { Surface } from "../canvas/surface.js";
import { classColour } from "../colours.js";
import { el, factList } from "../dom.js";
import { classOf, formatCount, formatShare, formatValue, shortMethod } from "../format.js";
import { stripeAt } from "../model/calls.js";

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
  /** @type {import("../canvas/stripes.js").Look} */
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

  const surface = new Surface("Flame graph", {
    draw() {
      drawRows(layout.rows);
      if (!lit) return;
      veil(surface);
      drawRows(lit);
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
      else profile.select({ name: paths.name[path], origins: [path] });
    },
    rangeAt(point) {
      const path = find(point);
      return path < 0 ? undefined : [layout.start[path], layout.start[path] + layout.time[path]];
    },
  });
  surface.extent = [-WIDTH / 100, WIDTH * 1.01];

  function update() {
    if (arranged !== profile.totals) {
      [arranged, layout] = [profile.totals, arrange(profile)];
      surface.setContentHeight(layout.rows.length * ROW_HEIGHT);
      surface.show(surface.extent);
    }
    const { selected } = profile;
    lit = selected && layout.rows.map((row) => row.filter((path) => selected[path]));
    colours = [];
    surface.redraw();
  }

  return { element: surface.element, update };
}
