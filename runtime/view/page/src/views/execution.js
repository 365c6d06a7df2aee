// Execution: a lane for each thread, and a stripe for each call.

/** @import { Point } from "../canvas/surface.js" */
/** @import { Folded } from "../model/fold.js" */
/** @import { Range } from "../model/measure.js" */
/** @import { Store } from "../store.js" */
import { RULER_HEIGHT, drawBand, drawMarks, drawRuler, pixelsOf } from "../canvas/overlays.js";
import { ROW_HEIGHT, drawRow, veil } from "../canvas/stripes.js";
import { Surface } from "../canvas/surface.js";
import { classColour } from "../colours.js";
import { button, checkbox, el, factList } from "../dom.js";
import { classOf, counted, formatCount, formatTime, shortMethod } from "../format.js";
import { stripeAt } from "../model/calls.js";
import { fold } from "../model/fold.js";
import { callFacts, markFacts } from "./facts.js";

const LANE_HEADING = 22;
const TASKS_LISTED = 500;

/** @param {Range[]} ranges @returns {Range} */
function hull(ranges) {
  const from = ranges.reduce((least, [start]) => Math.min(least, start), ranges[0]?.[0] ?? 0);
  const to = ranges.reduce((most, [, end]) => Math.max(most, end), from + 100);
  return [from - (to - from) / 100, to + (to - from) / 100];
}

export class Execution {
  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    const { calls, data, tasks } = (this.trace = store.trace);
    this.layout = calls.layout;
    /** @type {Folded | null} */
    this.folded = null;
    /** The rows of stripes that stand out, if some do. @type {number[][][] | null} */
    this.lit = null;
    this.labels = calls.data.methods.map(({ name }) => shortMethod(name));
    this.unfinished = new Set(data.unfinished);
    /** By method. @type {string[]} */
    this.colours = [];

    const manyJvms = data.lanes.some(({ pid }) => pid !== data.lanes[0].pid);
    const marked = new Set(data.marks.map(({ lane }) => lane));
    let y = RULER_HEIGHT + (marked.has(null) ? ROW_HEIGHT : 0);
    this.lanes = data.lanes.map(({ name, pid, tid }, lane) => {
      const heading = [name, tid !== null && `#${tid}`, manyJvms && `pid ${pid}`]
        .filter(Boolean)
        .join("  ");
      const top = y;
      const callsTop = top + LANE_HEADING + (marked.has(lane) ? ROW_HEIGHT : 0);
      y = callsTop + calls.layout.rows[lane].length * ROW_HEIGHT + 5;
      return { heading, top, callsTop, bottom: y };
    });

    /** @type {Surface} */
    this.surface = new Surface("Calls over time, in a lane for each thread", this);
    this.rulerHeight = RULER_HEIGHT;
    const taskRanges = tasks.map((task) => this.trace.rangeOf(task));
    /** @type {Range[]} */
    const markRanges = data.marks.map(({ start, time }) => [start, start + time]);
    this.surface.extent = hull([...taskRanges, ...markRanges]);
    this.surface.show(tasks.length > 0 ? hull(taskRanges) : this.surface.extent);
    this.surface.setContentHeight(y);
    this.element = el("section", { id: "execution" }, this.toolbar(), this.surface.element);
    this.element.style.height = `min(46vh, ${Math.max(y, 110) + 60}px)`;
  }

  toolbar() {
    const { trace, surface } = this;
    const options = trace.tasks.slice(0, TASKS_LISTED).map((task) => {
      const time = formatTime(trace.calls.data.time[task]);
      const label = this.labels[trace.calls.data.method[task]];
      return new Option(`${trace.task[task]}: ${label}, ${time}`, `${task}`);
    });
    const menu = el(
      "select",
      { ariaLabel: "Go to a task" },
      new Option("Go to task…", ""),
      ...options,
    );
    menu.onchange = () => {
      const task = Number(menu.value);
      menu.value = "";
      surface.show(trace.rangeOf(task), 0.02);
      surface.element.scrollTop = this.lanes[trace.calls.lane[task]].top - this.lanes[0].top;
    };
    const anyMerged = trace.calls.data.merged.some(Boolean);
    return el(
      "div",
      "toolbar",
      el("h2", {}, "Execution"),
      button("Whole run", () => surface.show(surface.extent)),
      options.length > 0 && menu,
      checkbox("Fold repeats", false, (folds) => {
        this.folded = folds ? fold(trace.calls) : null;
        this.layout = (this.folded ?? trace.calls).layout;
        this.update();
      }),
      anyMerged && el("span", "key", el("i", "swatch hatched"), "merged calls"),
      el("span", "hint", "Wheel zooms · drag pans · drag on the ruler selects a range"),
    );
  }

  update() {
    const { selection, measured } = this.store;
    const { calls } = this.trace;
    this.colours = calls.data.methods.map(({ name }) => classColour(classOf(name)));
    const mask = selection && selection.call === undefined && !selection.range && selection.mask;
    this.lit = null;
    if (mask || !measured.whole) {
      const lit = new Uint8Array(calls.length);
      measured.present.forEach((present, call) => {
        if (present && (!mask || mask[call])) lit[this.folded?.into[call] ?? call] = 1;
      });
      this.lit = this.layout.rows.map((rows) => rows.map((row) => row.filter((call) => lit[call])));
    }
    this.surface.redraw();
  }

  draw() {
    const { surface, trace } = this;
    const { context, colours } = surface;
    const { selection, measured } = this.store;
    const scroll = surface.element.scrollTop;
    this.drawCalls(this.layout.rows);
    if (this.lit) {
      veil(surface);
      this.drawCalls(this.lit);
    }
    const edges = [-Infinity, ...measured.ranges.flat(), Infinity];
    for (let edge = 0; edge < edges.length; edge += 2) {
      const { left, width } = pixelsOf(surface, [edges[edge], edges[edge + 1]]);
      veil(surface, left, left + width);
    }
    this.lanes.forEach(({ top, bottom }, lane) => {
      if (bottom < scroll || top > scroll + surface.height) return;
      context.fillStyle = colours.line;
      context.fillRect(0, bottom - scroll - 1, surface.width, 1);
      context.fillStyle = colours.faint;
      context.fillText(this.lanes[lane].heading, 12, top - scroll + LANE_HEADING / 2 + 1);
    });
    drawMarks(surface, trace.data.marks, (lane) => this.markRow(lane));
    if (selection?.call !== undefined)
      this.outline(this.folded?.into[selection.call] ?? selection.call);
    drawRuler(surface);
    const range = surface.sweeping ?? selection?.range;
    if (range) drawBand(surface, range, colours.accent);
  }

  /** @param {number[][][]} rows */
  drawCalls(rows) {
    const { surface, trace } = this;
    const { method, merged } = trace.calls.data;
    /** @type {import("../canvas/stripes.js").Look} */
    const look = {
      colour: (call) => this.colours[method[call]],
      label: (call) => {
        const count = this.folded?.count[call] ?? trace.calls.count(call);
        const label =
          this.labels[method[call]] + (this.unfinished.has(call) ? " (unfinished)" : "");
        return count > 1 ? `${formatCount(count)} × ${label}` : label;
      },
      isHatched: (call) => merged[call] > 0,
      isFlagged: (call) => call in trace.data.thrown,
    };
    const scroll = surface.element.scrollTop;
    this.lanes.forEach(({ callsTop }, lane) =>
      rows[lane].forEach((row, depth) => {
        const y = callsTop + depth * ROW_HEIGHT - scroll;
        if (y > 0 && y < surface.height) drawRow(surface, this.layout, row, y, look);
      }),
    );
  }

  /** @param {number} call */
  outline(call) {
    const { context, colours, element } = this.surface;
    const { lane, data } = this.trace.calls;
    const y = this.lanes[lane[call]].callsTop + data.depth[call] * ROW_HEIGHT - element.scrollTop;
    const { left, width } = pixelsOf(this.surface, this.stripeRange(call));
    Object.assign(context, { strokeStyle: colours.ink, lineWidth: 2 });
    context.strokeRect(left, y, width - 1, ROW_HEIGHT - 1);
  }

  /** @param {number | null} lane */
  markRow(lane) {
    const y = lane === null ? RULER_HEIGHT : this.lanes[lane].top + LANE_HEADING;
    return y - this.surface.element.scrollTop;
  }

  /** @param {number} call @returns {Range} */
  stripeRange(call) {
    return [this.layout.start[call], this.layout.start[call] + this.layout.time[call]];
  }

  /** @param {Point} point */
  find({ at, y }) {
    if (y < RULER_HEIGHT) return { call: -1 };
    const slack = 2 * this.surface.pixel;
    const mark = this.trace.data.marks.findLast(({ lane, start, time }) => {
      const below = y - this.markRow(lane);
      return below >= 0 && below < ROW_HEIGHT && start - slack <= at && at <= start + time + slack;
    });
    const down = y + this.surface.element.scrollTop;
    const lane = this.lanes.findIndex(({ callsTop, bottom }) => callsTop <= down && down < bottom);
    const row =
      this.layout.rows[lane]?.[Math.floor((down - this.lanes[lane].callsTop) / ROW_HEIGHT)];
    return { mark, call: stripeAt(this.layout, row, at, slack) };
  }

  /** @param {Point} point */
  describe(point) {
    const { mark, call } = this.find(point);
    if (mark) return [el("h3", {}, mark.label), factList(markFacts(this.trace, mark))];
    if (call < 0) return [];
    const facts = callFacts(this.trace, call);
    if (this.folded && this.folded.count[call] > this.trace.calls.count(call)) {
      const all = `${counted(this.folded.count[call], "call")} in ${formatTime(this.layout.time[call])}`;
      facts.splice(2, 0, ["Folded", `${all}; the first follows`]);
    }
    return [el("h3", {}, this.labels[this.trace.calls.data.method[call]]), factList(facts)];
  }

  /** @param {Point} point @param {MouseEvent} event */
  click(point, event) {
    const { mark, call } = this.find(point);
    const { store, folded } = this;
    if (mark) {
      store.selectRange([mark.start, mark.start + Math.max(1, mark.time)], {
        mark,
        label: mark.label,
      });
    } else if (call < 0) {
      store.select(null);
    } else if (folded && folded.count[call] > this.trace.calls.count(call)) {
      const label = this.labels[this.trace.calls.data.method[call]];
      store.selectCalls(label, (each) => folded.into[each] === call);
    } else {
      store.selectCall(call, event.shiftKey || event.ctrlKey || event.metaKey);
    }
  }

  /** @param {Point} point @returns {Range | undefined} */
  rangeAt(point) {
    const { mark, call } = this.find(point);
    if (mark) return [mark.start, mark.start + mark.time];
    return call < 0 ? undefined : this.stripeRange(call);
  }

  /** @param {Range} range */
  sweep(range) {
    this.store.selectRange(range);
  }
}
