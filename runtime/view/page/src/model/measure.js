// What a slice leaves of each call.

/** @import { Calls } from "./calls.js" */

/** @typedef {[number, number]} Range */

/**
 * Some calls, or a range of time; with neither, everything.
 * @typedef {{name: string, excluded: boolean, mask?: Uint8Array, range?: Range}} Slice
 */

/**
 * @typedef {object} Measure
 * @property {Float64Array} calls a call counts where it begins
 * @property {Float64Array} self
 * @property {Float64Array} total the self time of a call and of all that it calls
 * @property {Uint8Array} present whether the call is in the slice
 * @property {Range[]} ranges
 * @property {boolean} whole nothing is left out
 * @property {boolean} estimated a range cuts through merged calls, whose places are not known
 */

/** @param {Range[]} ranges @param {Range} hole @returns {Range[]} */
function without(ranges, [from, to]) {
  /** @type {Range[]} */
  const pieces = ranges.flatMap(([low, high]) => [
    [low, Math.min(high, from)],
    [Math.max(low, to), high],
  ]);
  return pieces.filter(([low, high]) => low < high);
}

/** @param {Range[]} ranges @param {number} moment */
export function covers(ranges, moment) {
  return ranges.some(([from, to]) => from <= moment && moment < to);
}

/** @param {Calls} calls @param {Slice} [slice] @param {Slice[]} excluded @returns {Measure} */
export function measure(calls, slice, excluded = []) {
  /** @type {Range[]} */
  let ranges = [slice?.range ?? [-Infinity, Infinity]];
  for (const { range } of excluded) if (range) ranges = without(ranges, range);
  const timed = [slice, ...excluded].some((each) => each?.range);
  const masks = excluded.flatMap(({ mask }) => (mask ? [mask] : []));

  const { start, time } = calls.layout;
  const [counts, self, total] = [0, 1, 2].map(() => new Float64Array(calls.length));
  const present = new Uint8Array(calls.length);
  let estimated = false;
  // Backwards, so that a call's callees have been taken from its self time before it is reached.
  for (let call = calls.length - 1; call >= 0; call--) {
    const merged = calls.data.merged[call];
    let inside = time[call];
    let share = 1;
    if (timed) {
      inside = 0;
      for (const [from, to] of ranges) {
        inside += Math.max(0, Math.min(to, start[call] + time[call]) - Math.max(from, start[call]));
      }
      share = merged && time[call] ? inside / time[call] : Number(covers(ranges, start[call]));
    }
    const chosen = (slice?.mask?.[call] ?? 1) && !masks.some((mask) => mask[call]);
    present[call] = Number(chosen && (inside > 0 || share > 0));
    estimated ||= timed && merged > 0 && present[call] > 0;
    counts[call] = chosen ? share * calls.count(call) : 0;
    self[call] = chosen ? Math.max(0, self[call] + inside) : 0;
    total[call] += self[call];
    const parent = calls.parent[call];
    if (parent >= 0) {
      self[parent] -= inside;
      total[parent] += total[call];
    }
  }
  const whole = !timed && !slice?.mask && masks.length === 0;
  return { calls: counts, self, total, present, ranges, whole, estimated };
}

/**
 * The totals of some calls. A call inside another of them adds no total time.
 * @param {Calls} calls @param {Measure} measured @param {Uint8Array} [mask]
 */
export function sumOver(calls, measured, mask) {
  const sum = { calls: 0, self: 0, total: 0 };
  for (let call = 0, outerEnd = 0; call < calls.length; call++) {
    if (mask && !mask[call]) continue;
    sum.calls += measured.calls[call];
    sum.self += measured.self[call];
    if (call < outerEnd) continue;
    sum.total += measured.total[call];
    outerEnd = calls.end[call];
  }
  return sum;
}
