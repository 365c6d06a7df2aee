// Folds a run of the same call pattern into one pattern that is as long as the run.

/** @import { Calls, Layout } from "#page/model/calls.js" */
/** @import { Range } from "#page/model/times.js" */
import { rangeIn } from "#page/model/calls.js";
import { TimeSet } from "#page/model/times.js";

const LONGEST_PATTERN = 64;
const FEWEST_REPEATS = 3;

/**
 * @typedef {object} Folded
 * @property {Layout} layout
 * @property {Float64Array} gap before each stripe
 * @property {Float64Array} count how many calls each stripe stands for
 * @property {Int32Array} into the stripe that shows each call
 */

/** Calls get the same number if they make the same calls in the same order. @param {Calls} calls */
function shapesOf(calls) {
  const shapes = new Int32Array(calls.length);
  /** @type {Map<string, number>} */
  const known = new Map();
  for (let call = calls.length - 1; call >= 0; call--) {
    const callees = calls.children(call).map((child) => shapes[child]);
    const key = `${calls.data.method[call]} ${calls.data.merged[call]} ${callees}`;
    if (!known.has(key)) known.set(key, known.size);
    shapes[call] = known.get(key) ?? 0;
  }
  return shapes;
}

/** The longest run that starts at `first`. @param {number[]} shapes @param {number} first */
function runAt(shapes, first) {
  let best = { period: 1, repeats: 1 };
  for (let period = 1; period <= LONGEST_PATTERN; period++) {
    let end = first + period;
    while (end < shapes.length && shapes[end] === shapes[end - period]) end++;
    const repeats = Math.floor((end - first) / period);
    if (repeats >= FEWEST_REPEATS && repeats * period > best.repeats * best.period) {
      best = { period, repeats };
    }
  }
  return best;
}

/** @param {Calls} calls @returns {Folded} */
export function fold(calls) {
  const shapes = shapesOf(calls);
  const gap = Float64Array.from(calls.data.gap);
  const time = Float64Array.from(calls.data.time);
  const count = Float64Array.from(calls.data.merged, (merged) => merged || 1);
  const into = Int32Array.from(shapes, (_, call) => call);
  const hidden = new Uint8Array(calls.length);

  // Repeats have the same shape, so their calls correspond by position. Adding up the gaps too
  // leaves whatever follows the run where it was.
  for (let parent = 0; parent < calls.length; parent++) {
    if (hidden[parent]) continue;
    const siblings = calls.children(parent);
    const sequence = siblings.map((call) => shapes[call]);
    for (let index = 0; index + FEWEST_REPEATS <= siblings.length;) {
      const { period, repeats } = runAt(sequence, index);
      const first = siblings[index];
      const size = calls.end[siblings[index + period - 1]] - first;
      for (let call = first + size; call < first + size * repeats; call++) {
        const twin = first + ((call - first) % size);
        gap[twin] += gap[call];
        time[twin] += time[call];
        count[twin] += count[call];
        into[call] = twin;
        hidden[call] = 1;
      }
      index += period * repeats;
    }
  }
  into.forEach((twin, call) => (into[call] = into[twin]));
  return { layout: calls.arrange(gap, time, hidden), gap, count, into };
}

/**
 * For each lane, the real times that a range of the folded layout shows: a piece of each repeat.
 * @param {Calls} calls @param {Folded} folded @param {Range} range
 */
export function unfold(calls, { layout, gap, into }, [from, to]) {
  const real = calls.layout;
  /** @type {Range[][]} */
  const pieces = Array.from({ length: calls.laneCount }, () => []);
  /** Takes the part of a real stretch that the range has of the folded one.
   * @param {number} call @param {Range} stretch @param {Range} shown */
  function take(call, [start, end], [left, right]) {
    if (end <= start || right <= from || left >= to) return;
    const at = (/** @type {number} */ edge) =>
      Math.round(start + ((edge - left) * (end - start)) / (right - left));
    pieces[calls.lane[call]].push([at(Math.max(left, from)), at(Math.min(right, to))]);
  }
  // All of a lane's time lies either just before a call, or after a call's last callee.
  for (let call = 0; call < calls.length; call++) {
    const [start, shownAt] = [real.start[call], layout.start[into[call]]];
    take(call, [start - calls.data.gap[call], start], [shownAt - gap[into[call]], shownAt]);
    const last = calls.children(call).at(-1) ?? -1;
    const [end, shownTo] = [start + real.time[call], shownAt + layout.time[into[call]]];
    if (last < 0) take(call, [start, end], [shownAt, shownTo]);
    else take(call, [rangeIn(real, last)[1], end], [rangeIn(layout, into[last])[1], shownTo]);
  }
  return pieces.map((ranges) => TimeSet.of(ranges));
}
