// Where the execution view has each lane, call and mark, and how it draws them.

/** @import { Look } from "#page/canvas/stripes.js" */
/** @import { Point, Surface } from "#page/canvas/surface.js" */
/** @import { HandOff } from "#page/data.js" */
/** @import { Folded } from "#page/model/fold.js" */
/** @import { Trace } from "#page/model/trace.js" */
import { RULER_HEIGHT, drawArrows, drawMarks } from "#page/canvas/overlays.js";
import { ROW_HEIGHT, drawRow } from "#page/canvas/stripes.js";
import { classColour } from "#page/colours.js";
import { formatCount, shortMethod } from "#page/format.js";
import { stripeAt } from "#page/model/calls.js";

const LANE_HEADING = 22;

export class Lanes {
  /** @param {Trace} trace */
  constructor(trace) {
    const { calls, data } = (this.trace = trace);
    /** @type {Folded | null} */
    this.folded = null;
    this.unfinished = new Set(data.unfinished);
    /** The first call of each hand-off, and its caller. @type {[number, number, HandOff][]} */
    this.firstCalls = [];
    for (const [call, handOff] of trace.handOffs) {
      const caller = trace.callerOf(call);
      if (caller >= 0 && this.firstCalls.at(-1)?.[2] !== handOff)
        this.firstCalls.push([call, caller, handOff]);
    }
    /** By method. @type {string[]} */
    this.colours = [];
    const marked = new Set(data.marks.map(({ lane }) => lane));
    this.height = RULER_HEIGHT + (marked.has(null) ? ROW_HEIGHT : 0);
    this.places = data.lanes.map((_, lane) => {
      const top = this.height;
      const callsTop = top + LANE_HEADING + (marked.has(lane) ? ROW_HEIGHT : 0);
      this.height = callsTop + calls.layout.rows[lane].length * ROW_HEIGHT + 5;
      return { top, callsTop, bottom: this.height };
    });
  }

  get layout() {
    return (this.folded ?? this.trace.calls).layout;
  }

  /** The stripe that shows a call. @param {number} call */
  stripeOf(call) {
    return this.folded?.into[call] ?? call;
  }

  /** @param {number} lane @param {number} depth */
  rowTop(lane, depth) {
    return this.places[lane].callsTop + depth * ROW_HEIGHT;
  }

  /** @param {number} call */
  callTop(call) {
    return this.rowTop(this.trace.calls.lane[call], this.trace.calls.data.depth[call]);
  }

  /** @param {number | null} lane */
  markTop(lane) {
    return lane === null ? RULER_HEIGHT : this.places[lane].top + LANE_HEADING;
  }

  /** @param {Surface} surface @param {number[][][]} rows */
  drawCalls(surface, rows) {
    const { trace } = this;
    const { method, merged } = trace.calls.data;
    /** @type {Look} */
    const look = {
      colour: (call) => (this.colours[method[call]] ??= classColour(trace.classOf(call))),
      label: (call) => {
        const count = this.folded?.count[call] ?? trace.calls.count(call);
        const name = shortMethod(trace.calls.method(call).name);
        const label = this.unfinished.has(call) ? `${name} (unfinished)` : name;
        return count > 1 ? `${formatCount(count)} × ${label}` : label;
      },
      isHatched: (call) => merged[call] > 0,
      isFlagged: (call) => call in trace.data.thrown,
    };
    const scroll = surface.element.scrollTop;
    rows.forEach((laneRows, lane) =>
      laneRows.forEach((row, depth) => {
        const y = this.rowTop(lane, depth) - scroll;
        if (y > 0 && y < surface.height) drawRow(surface, this.layout, row, y, look);
      }),
    );
  }

  /** @param {Surface} surface */
  drawHeadingsAndMarks(surface) {
    const { context, colours } = surface;
    const scroll = surface.element.scrollTop;
    this.places.forEach(({ top, bottom }, lane) => {
      if (bottom < scroll || top > scroll + surface.height) return;
      context.fillStyle = colours.line;
      context.fillRect(0, bottom - scroll - 1, surface.width, 1);
      context.fillStyle = colours.faint;
      context.fillText(this.trace.laneName(lane), 12, top - scroll + LANE_HEADING / 2 + 1);
    });
    drawMarks(surface, this.trace.data.marks, (lane) => this.markTop(lane) - scroll);
    if (!this.folded) drawArrows(surface, this.arrows(scroll));
  }

  /** @param {number} scroll @returns {Iterable<[number, number, number, number]>} */
  *arrows(scroll) {
    const middle = (/** @type {number} */ call) => this.callTop(call) + ROW_HEIGHT / 2 - scroll;
    for (const [call, caller, { at, start }] of this.firstCalls)
      yield [at, middle(caller), start, middle(call)];
  }

  /** The mark and the stripe at a point, or -1 for each. @param {Surface} surface @param {Point} point */
  find(surface, { at, y }) {
    if (y < RULER_HEIGHT) return { mark: -1, call: -1 };
    const slack = 2 * surface.pixel;
    const down = y + surface.element.scrollTop;
    const mark = this.trace.data.marks.findLastIndex(({ lane, start, time }) => {
      const below = down - this.markTop(lane);
      return below >= 0 && below < ROW_HEIGHT && start - slack <= at && at <= start + time + slack;
    });
    const lane = this.places.findIndex(({ callsTop, bottom }) => callsTop <= down && down < bottom);
    const row = this.layout.rows[lane]?.[Math.floor((down - this.rowTop(lane, 0)) / ROW_HEIGHT)];
    return { mark, call: stripeAt(this.layout, row, at, slack) };
  }
}
