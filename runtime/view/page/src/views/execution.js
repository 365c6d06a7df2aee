// Execution: a lane for each thread, and a stripe for each call.

/** @import { Point } from "#page/canvas/surface.js" */
/** @import { Query } from "#page/model/selection.js" */
/** @import { Range } from "#page/model/times.js" */
/** @import { Store } from "#page/store.js" */
import { Lanes } from "#page/canvas/lanes.js";
import { RULER_HEIGHT, drawBand, drawRuler } from "#page/canvas/overlays.js";
import { firstInView, outline, pixelsOf, stepFrom, veil } from "#page/canvas/stripes.js";
import { Surface } from "#page/canvas/surface.js";
import { el, factList } from "#page/dom.js";
import { counted, formatTime, shortMethod } from "#page/format.js";
import { rangeIn } from "#page/model/calls.js";
import { windowOf } from "#page/model/slices.js";
import { executionToolbar } from "#page/views/execution-toolbar.js";
import { callFacts, markFacts } from "#page/views/facts.js";

/** @param {Range[]} ranges @returns {Range} */
function hull(ranges, margin = 0) {
  const from = ranges.reduce((least, [start]) => Math.min(least, start), ranges[0]?.[0] ?? 0);
  const to = ranges.reduce((most, [, end]) => Math.max(most, end), from + (margin && 100));
  return [from - (to - from) * margin, to + (to - from) * margin];
}

export class Execution {
  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    const { calls, data, roots } = (this.trace = store.trace);
    this.lanes = new Lanes(this.trace);
    /** The rows of stripes that stand out, if some do. @type {number[][][] | null} */
    this.lit = null;
    /** What was last shown of the state. @type {{zoom?: Range | null, subject?: unknown}} */
    this.seen = {};
    this.rulerHeight = RULER_HEIGHT;
    /** @type {Surface} */
    this.surface = new Surface(
      "Calls over time. Enter selects one, and the arrow keys another.",
      this,
    );
    const taskRanges = roots.map((root) => rangeIn(calls.layout, root));
    /** @type {Range[]} */
    const markRanges = data.marks.map(({ start, time }) => [start, start + time]);
    this.surface.extent = hull([...taskRanges, ...markRanges], 0.01);
    this.home = roots.length > 0 ? hull(taskRanges, 0.01) : this.surface.extent;
    this.surface.setContentHeight(this.lanes.height);
    this.toolbar = executionToolbar(store, this.surface, this.lanes);
    this.element = el("section", { id: "execution" }, this.toolbar.element, this.surface.element);
    this.element.style.height = `min(42vh, ${Math.max(this.lanes.height, 110) + 60}px)`;
  }

  /** The selected stripe, and where the selection began if Shift has extended it. */
  get ends() {
    const { selected } = this.store.state;
    const calls = !selected
      ? []
      : "call" in selected
        ? [selected.call]
        : "between" in selected
          ? selected.between
          : [];
    return calls.map((call) => this.lanes.stripeOf(call));
  }

  /** The selected range, if it is one of the layout that is shown. @returns {Range | undefined} */
  get range() {
    const { selection, state } = this.store;
    const { selected } = state;
    if (selection?.mark) return [selection.mark.start, selection.mark.start + selection.mark.time];
    const fits = selected && "range" in selected && Boolean(selected.folded) === state.folded;
    return fits ? selected.range : undefined;
  }

  update() {
    const { lanes, trace } = this;
    const { selection, search, measured, state } = this.store;
    lanes.folded = state.folded ? trace.folded : null;
    lanes.colours = [];
    this.toolbar.update();
    // What a link or Back has zoomed to is not left for the selection.
    const mayPan = !state.zoom || this.seen.zoom === state.zoom;
    if (this.seen.zoom !== state.zoom)
      this.surface.show((this.seen.zoom = state.zoom) ?? this.home);
    const isMarkedOtherwise = selection?.call !== undefined || this.range;
    const mask = selection
      ? !isMarkedOtherwise && selection.mask
      : search && trace.matching(search);
    this.lit = null;
    if (mask || !measured.whole) {
      const lit = new Uint8Array(trace.calls.length);
      // A selection shows even where it is outside the slice.
      (mask || measured.present).forEach((bit, call) => (lit[lanes.stripeOf(call)] |= bit));
      this.lit = lanes.layout.rows.map((rows) =>
        rows.map((row) => row.filter((call) => lit[call])),
      );
    }
    if (this.seen.subject !== (selection ?? search)) this.reveal(mask ? this.lit : null, mayPan);
    this.seen.subject = selection ?? search;
    this.surface.redraw();
  }

  /** @param {number[][][] | null} lit @param {boolean} mayPan */
  reveal(lit, mayPan) {
    const { surface, lanes, range } = this;
    const mark = this.store.selection?.mark;
    if (range && mayPan) surface.panTo(range);
    if (mark) surface.scrollTo(lanes.markTop(mark.lane));
    if (range) return;
    const rows = lit?.flat() ?? [];
    const inView = rows.flatMap((row) => firstInView(surface, lanes.layout, row) ?? []);
    const seen = inView.find((stripe) => surface.showsRow(lanes.callTop(stripe)));
    const stripe = this.ends.at(-1) ?? seen ?? inView[0] ?? rows.find((row) => row.length)?.[0];
    if (stripe === undefined) return;
    if (mayPan) surface.panTo(rangeIn(lanes.layout, stripe));
    surface.scrollTo(lanes.callTop(stripe));
  }

  moved() {
    this.seen.zoom = [this.surface.from, this.surface.to];
    this.store.note({ zoom: this.seen.zoom });
  }

  draw() {
    const { surface, lanes, store } = this;
    lanes.drawCalls(surface, lanes.layout.rows);
    if (this.lit) {
      veil(surface);
      lanes.drawCalls(surface, this.lit);
    }
    const edges = [
      -Infinity,
      ...windowOf(store.current, store.state.slices, store.state.folded).edges,
      Infinity,
    ];
    for (let edge = 0; edge < edges.length; edge += 2) {
      const { left, width } = pixelsOf(surface, [edges[edge], edges[edge + 1]]);
      veil(surface, left, left + width);
    }
    lanes.drawHeadingsAndMarks(surface);
    for (const stripe of this.ends) {
      outline(surface, lanes.layout, stripe, lanes.callTop(stripe) - surface.element.scrollTop);
    }
    drawRuler(surface);
    const range = surface.sweeping ?? this.range;
    if (range) drawBand(surface, range, surface.colours.accent);
  }

  /** @param {Point} point */
  describe(point) {
    const { trace } = this;
    const { folded, layout } = this.lanes;
    const { mark, call } = this.lanes.find(this.surface, point);
    const found = trace.data.marks[mark];
    if (found) return [el("h3", {}, found.label), factList(markFacts(trace, found))];
    if (call < 0) return [];
    const facts = callFacts(trace, call);
    if (folded && folded.count[call] > trace.calls.count(call)) {
      const all = `${counted(folded.count[call], "call")} in ${formatTime(layout.time[call])}`;
      facts.splice(2, 0, ["Folded", `${all}; the first follows`]);
    }
    return [el("h3", {}, shortMethod(trace.calls.method(call).name)), factList(facts)];
  }

  /** @param {Point} point @param {MouseEvent} event */
  click(point, { shiftKey, ctrlKey, metaKey }) {
    const { mark, call } = this.lanes.find(this.surface, point);
    if (mark >= 0) this.store.select({ mark });
    else if (call >= 0 && (ctrlKey || metaKey)) this.store.toggle(this.queryFor(call, false));
    else if (call >= 0) this.store.select(this.queryFor(call, shiftKey));
    else if (!shiftKey && !ctrlKey && !metaKey) this.store.select(null);
  }

  /** @param {number} call @param {boolean} extending the selection as far as the call @returns {Query} */
  queryFor(call, extending) {
    const { range, ends } = this;
    const folded = this.store.state.folded || undefined;
    if (extending && range)
      return { range: hull([range, rangeIn(this.lanes.layout, call)]), folded };
    if (extending && ends.length > 0 && ends[0] !== call)
      return { between: [ends[0], call], folded };
    return { call, folded };
  }

  /** @param {KeyboardEvent} event */
  press({ key, shiftKey }) {
    const { surface, store } = this;
    const { layout } = this.lanes;
    const { lane, data } = this.trace.calls;
    const from = this.ends.at(-1);
    const tasks = layout.rows.flatMap((rows) => firstInView(surface, layout, rows[0]) ?? []);
    const here = from === undefined ? -1 : lane[from];
    /** @type {Record<string, () => number | undefined>} */
    const jumps = {
      Enter: () => from ?? tasks[0],
      PageDown: () => tasks.find((task) => lane[task] > here),
      PageUp: () => tasks.findLast((task) => lane[task] < here),
    };
    const step =
      from === undefined
        ? undefined
        : stepFrom(layout, layout.rows[here], data.depth[from], from, key);
    const call = jumps[key]?.() ?? step;
    if (key === "r") this.sweep([Math.round(surface.from), Math.round(surface.to)]);
    else if (key === "z" && from !== undefined) surface.moveTo(rangeIn(layout, from), 0.02);
    else if (call !== undefined) store.select(this.queryFor(call, shiftKey), "keys");
    else return false;
    return true;
  }

  /** @param {Point} point @returns {Range | undefined} */
  rangeAt(point) {
    const { mark, call } = this.lanes.find(this.surface, point);
    const found = this.trace.data.marks[mark];
    if (found) return [found.start, found.start + found.time];
    return call < 0 ? undefined : rangeIn(this.lanes.layout, call);
  }

  /** @param {Range} range */
  sweep(range) {
    this.store.select({ range, folded: this.store.state.folded || undefined });
  }
}
