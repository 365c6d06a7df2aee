// Draws one row of calls, in a time that depends on its width and not on their number.

/** @import { Layout } from "#page/model/calls.js" */
/** @import { Range } from "#page/model/times.js" */
/** @import { Surface } from "#page/canvas/surface.js" */
import { firstEndingAfter, rangeIn } from "#page/model/calls.js";

export const ROW_HEIGHT = 17;
const NARROWEST_LABEL = 34;
const NARROWEST_DETAIL = 4;

/**
 * @typedef {object} Look
 * @property {(stripe: number) => string} colour in the form `hsl(h s l)`
 * @property {(stripe: number) => string} label
 * @property {(stripe: number) => boolean} [isHatched]
 * @property {(stripe: number) => boolean} [isFlagged]
 */

/** @type {Map<string, CanvasPattern | string>} */
const hatches = new Map();

/** @param {Surface} surface */
function hatch({ context, colours: { paper } }) {
  if (!hatches.has(paper)) {
    const tile = new OffscreenCanvas(6, 6);
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
    Object.assign(pen, { fillStyle: paper, globalAlpha: 0.45 });
    for (let x = 0; x < 6; x++) for (const y of [5 - x, (6 - x) % 6]) pen.fillRect(x, y, 1, 1);
    hatches.set(paper, context.createPattern(tile, "repeat") ?? paper);
  }
  return hatches.get(paper) ?? paper;
}

/** The pixels that a range covers: at least two, and not far off the canvas.
 * @param {Surface} surface @param {Range} range */
export function pixelsOf(surface, range) {
  const [left, right] = range.map((at) => Math.max(-9, Math.min(surface.width + 9, surface.x(at))));
  return { left, width: Math.max(2, right - left) };
}

/** Writes as much of `text` as fits.
 * @param {CanvasRenderingContext2D} context @param {string} text
 * @param {number} x @param {number} y @param {number} room */
export function drawLabel(context, text, x, y, room) {
  const { width } = context.measureText(text);
  const letters = Math.floor((text.length * room) / width) - 2;
  if (width <= room) context.fillText(text, x, y);
  else if (letters >= 3) context.fillText(`${text.slice(0, letters)}…`, x, y, room);
}

/**
 * @param {Surface} surface @param {Omit<Layout, "rows">} layout @param {number[]} row
 * @param {number} y @param {Look} look
 */
export function drawRow(surface, layout, row, y, look) {
  const { context, colours } = surface;
  const height = ROW_HEIGHT - 1;
  // Neighbouring slivers of one colour are painted together.
  const run = { colour: "", left: 0, right: 0 };
  const paintRun = () => {
    if (run.right === run.left) return;
    context.fillStyle = run.colour;
    context.fillRect(run.left, y, run.right - run.left, height);
    run.left = run.right;
  };

  let index = firstEndingAfter(layout, row, surface.from);
  while (index < row.length && layout.start[row[index]] < surface.to) {
    const stripe = row[index];
    const left = Math.max(run.right, Math.floor(surface.x(layout.start[stripe])));
    const end = Math.floor(surface.x(layout.start[stripe] + layout.time[stripe]));
    const right = Math.max(left + 1, Math.min(surface.width + 1, end));
    const next = firstEndingAfter(layout, row, surface.from + right * surface.pixel, index + 1);
    // A pixel that its calls hardly fill is paler, so that many short calls do not look long.
    const isSparse = (next - index) * layout.time[stripe] < surface.pixel / 3;
    const colour = isSparse ? look.colour(stripe).replace(")", " / 45%)") : look.colour(stripe);
    if (colour !== run.colour || left > run.right) {
      paintRun();
      run.colour = colour;
      run.left = left;
    }
    run.right = right;
    if (right - left >= NARROWEST_DETAIL) {
      run.right--;
      paintRun();
      run.left = run.right = right;
      if (look.isHatched?.(stripe)) {
        context.fillStyle = hatch(surface);
        context.fillRect(left, y, right - left - 1, height);
      }
      if (look.isFlagged?.(stripe)) {
        context.fillStyle = colours.alarm;
        context.fillRect(right - 4, y, 3, height);
      }
      if (right - left >= NARROWEST_LABEL) {
        context.fillStyle = colours.ink;
        const [label, room] = [look.label(stripe), right - left - 9];
        // The colour tells the class, so that goes first.
        const text = context.measureText(label).width > room ? label.replace(/\S*\./, "") : label;
        drawLabel(context, text, left + 4, y + ROW_HEIGHT / 2, room);
      }
    }
    index = next;
  }
  paintRun();
}

/** Pales what has been drawn, so that what is drawn next stands out.
 * @param {Surface} surface */
export function veil({ context, colours, width, height }, left = 0, right = width) {
  Object.assign(context, { fillStyle: colours.paper, globalAlpha: 0.68 });
  context.fillRect(left, 0, right - left, height);
  context.globalAlpha = 1;
}

/** @param {Surface} surface @param {Omit<Layout, "rows">} layout @param {number} stripe @param {number} y */
export function outline(surface, layout, stripe, y) {
  const { left, width } = pixelsOf(surface, rangeIn(layout, stripe));
  Object.assign(surface.context, { strokeStyle: surface.colours.ink, lineWidth: 2 });
  surface.context.strokeRect(left, y, width - 1, ROW_HEIGHT - 1);
}

/** The first stripe of a row that is not to the left or the right of what can be seen.
 * @param {Surface} surface @param {Omit<Layout, "rows">} layout @param {number[]} row */
export function firstInView({ from, to }, layout, row = []) {
  const stripe = row[firstEndingAfter(layout, row, from)];
  return layout.start[stripe] < to ? stripe : undefined;
}

/**
 * Where an arrow key leads from a stripe: to a neighbour, its caller or its first callee.
 * @param {Omit<Layout, "rows">} layout @param {number[][]} rows @param {number} depth
 * @param {number} stripe @param {string} key @returns {number | undefined}
 */
export function stepFrom(layout, rows, depth, stripe, key) {
  const across = { ArrowRight: 1, ArrowLeft: -1 }[key];
  if (across) return rows[depth][rows[depth].indexOf(stripe) + across] ?? stripe;
  const down = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (!down) return undefined;
  const [from, to] = rangeIn(layout, stripe);
  const row = rows[depth + down] ?? [];
  const next = row[firstEndingAfter(layout, row, from)];
  return layout.start[next] <= to ? next : stripe;
}
