// What is drawn over the lanes: the ruler, pauses, waits and ranges.

/** @import { Mark } from "#page/data.js" */
/** @import { Range } from "#page/model/times.js" */
/** @import { Surface } from "#page/canvas/surface.js" */
import { formatMoment } from "#page/format.js";
import { ROW_HEIGHT, drawLabel, pixelsOf } from "#page/canvas/stripes.js";

export const RULER_HEIGHT = 22;
const ARROW = 8;

/** @param {Surface} surface */
export function drawRuler(surface) {
  const { context, colours } = surface;
  context.fillStyle = colours.panel;
  context.fillRect(0, 0, surface.width, RULER_HEIGHT);
  const least = Math.max(1, 120 * surface.pixel);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  for (let at = Math.ceil(Math.max(0, surface.from) / step) * step; at < surface.to; at += step) {
    const x = Math.round(surface.x(at));
    context.fillStyle = colours.faint;
    context.fillRect(x, RULER_HEIGHT - 8, 1, 8);
    context.fillText(formatMoment(at, step), x + 5, RULER_HEIGHT / 2 + 1);
  }
  context.fillStyle = colours.line;
  context.fillRect(0, RULER_HEIGHT - 1, surface.width, 1);
}

/** @param {Surface} surface @param {Range} range @param {string} colour */
export function drawBand(surface, range, colour) {
  const { context, height } = surface;
  const { left, width } = pixelsOf(surface, range);
  Object.assign(context, { fillStyle: colour, globalAlpha: 0.16 });
  context.fillRect(left, 0, width, height);
  context.globalAlpha = 0.7;
  for (const x of [left, left + width - 1]) context.fillRect(x, 0, 1, height);
  context.globalAlpha = 1;
}

/**
 * An arrow for each hand-off, from the call that made it to the first call of its work.
 * @param {Surface} surface @param {Iterable<[number, number, number, number]>} arrows
 * each as a time and a height, twice
 */
export function drawArrows(surface, arrows) {
  const { context, colours } = surface;
  const drawn = new Set();
  context.strokeStyle = context.fillStyle = colours.faint;
  for (const [from, fromY, to, toY] of arrows) {
    if (from > surface.to || to < surface.from) continue;
    const [fromX, toX] = [surface.x(from), surface.x(to)];
    // Arrows that would lie on each other would only hide the calls.
    const key = `${Math.round(toX / ARROW)} ${toY}`;
    if (drawn.has(key)) continue;
    drawn.add(key);
    const angle = Math.atan2(toY - fromY, toX - fromX);
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.lineTo(toX, toY);
    context.stroke();
    context.beginPath();
    context.moveTo(toX, toY);
    for (const side of [angle - 0.4, angle + 0.4])
      context.lineTo(toX - ARROW * Math.cos(side), toY - ARROW * Math.sin(side));
    context.fill();
  }
}

/**
 * A wait is joined to the lane of the lock's owner; what concerns every thread crosses all lanes.
 * @param {Surface} surface @param {Mark[]} marks in the order in which they began
 * @param {(lane: number | null) => number} rowOf where a lane's marks go
 */
export function drawMarks(surface, marks, rowOf) {
  const { context, colours } = surface;
  /** @type {Map<number | null, number>} */
  const drawnTo = new Map();
  for (const { kind, label, lane, start, time, owner } of marks) {
    if (start > surface.to || start + time < surface.from) continue;
    const { left, width } = pixelsOf(surface, [start, start + time]);
    if (width <= 2 && left + 1 < (drawnTo.get(lane) ?? -Infinity)) continue;
    drawnTo.set(lane, left + width);
    const y = rowOf(lane);
    const alarming = ["lock-wait", "deadlock", "throw"].includes(kind);
    const colour = lane === null ? colours.pause : alarming ? colours.alarm : colours.faint;
    if (lane === null) drawBand(surface, [start, start + time], colour);
    context.fillStyle = colour;
    context.fillRect(left, y, width, ROW_HEIGHT - 1);
    if (owner !== null) {
      const [x, ownerY] = [
        Math.min(left + width, surface.width) - 2,
        rowOf(owner) + ROW_HEIGHT / 2,
      ];
      context.fillRect(x, y, 1, ownerY - y);
      context.fillRect(x - 2, ownerY - 2, 5, 5);
    }
    context.fillStyle = colours.paper;
    const visible = Math.max(0, left);
    if (width > 20)
      drawLabel(context, label, visible + 4, y + ROW_HEIGHT / 2, left + width - visible - 8);
  }
}
