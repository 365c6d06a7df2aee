// What a slice leaves of each call.

/** @import { Calls } from "#page/model/calls.js" */
/** @import { TimeSet } from "#page/model/times.js" */
import { ALWAYS, NEVER } from "#page/model/times.js";

/**
 * Some calls, some times of each lane, or those calls at those times; with neither, everything.
 * @typedef {{mask?: Uint8Array, times?: TimeSet[]}} Region
 */

/** @typedef {{calls: number, self: number, total: number}} Sum */

/**
 * @typedef {object} Measure
 * @property {Float64Array} calls a call counts where it begins
 * @property {Float64Array} self
 * @property {Float64Array} total the self time of a call and of all that it calls
 * @property {Uint8Array} present whether the call is in the slice
 * @property {(call: number) => TimeSet} timesOf when it is
 * @property {boolean} whole nothing is left out
 * @property {boolean} estimated a range cuts through merged calls, whose places are not known
 */

/** @param {Region} a @param {Region} b @returns {Region} */
export function intersect({ mask, times }, b) {
  return {
    mask: mask && b.mask ? b.mask.map((bit, call) => bit & mask[call]) : (mask ?? b.mask),
    times: times && b.times ? b.times.map((set, lane) => set.and(times[lane])) : (times ?? b.times),
  };
}

/** @param {Calls} calls @param {Region} region @param {Region[]} excluded */
function timesIn({ lane }, region, excluded) {
  /** By lane, and by which of the excluded regions have the call. @type {Map<string, TimeSet>} */
  const known = new Map();
  return (/** @type {number} */ call) => {
    if (region.mask?.[call] === 0) return NEVER;
    const all = region.times?.[lane[call]] ?? ALWAYS;
    let key = "";
    for (let index = 0; index < excluded.length; index++) {
      if (excluded[index].mask?.[call] === 0) continue;
      if (!excluded[index].times) return NEVER;
      key += ` ${index}`;
    }
    if (!key) return all;
    key = lane[call] + key;
    const rest =
      known.get(key) ??
      excluded
        .filter(({ mask }) => mask?.[call] !== 0)
        .reduce((set, { times }) => set.without(times?.[lane[call]] ?? ALWAYS), all);
    known.set(key, rest);
    return rest;
  };
}

/** @param {Calls} calls @param {Region} region @param {Region[]} excluded @returns {Measure} */
export function measure(calls, region = {}, excluded = []) {
  const timesOf = timesIn(calls, region, excluded);
  const { start, time } = calls.layout;
  const [counts, self, total] = [0, 1, 2].map(() => new Float64Array(calls.length));
  const present = new Uint8Array(calls.length);
  let estimated = false;
  // Backwards, so that a call's callees have added to its total before it is reached.
  for (let call = calls.length - 1; call >= 0; call--) {
    const times = timesOf(call);
    if (times !== NEVER) {
      const merged = calls.data.merged[call] > 0;
      const inside = times.overlap(start[call], time[call]);
      const share = merged && time[call] ? inside / time[call] : Number(times.has(start[call]));
      present[call] = Number(inside > 0 || share > 0);
      estimated ||= merged && times !== ALWAYS && present[call] > 0;
      counts[call] = share * calls.count(call);
      let own = inside;
      for (let child = call + 1; child < calls.end[call]; child = calls.end[child]) {
        own -= times.overlap(start[child], time[child]);
      }
      total[call] += self[call] = Math.max(0, own);
    }
    if (calls.parent[call] >= 0) total[calls.parent[call]] += total[call];
  }
  const whole = !region.mask && !region.times && excluded.length === 0;
  return { calls: counts, self, total, present, timesOf, whole, estimated };
}

/**
 * The totals of some calls. A call inside another of them adds no total time.
 * @param {Calls} calls @param {Measure} measured @param {Uint8Array} [mask] @returns {Sum}
 */
export function sumOver(calls, measured, mask) {
  const sum = { calls: 0, self: 0, total: 0 };
  for (let call = 0, outerEnd = 0; call < calls.length; call++) {
    if (mask?.[call] === 0 || !measured.present[call]) continue;
    sum.calls += measured.calls[call];
    sum.self += measured.self[call];
    if (call < outerEnd) continue;
    sum.total += measured.total[call];
    outerEnd = calls.end[call];
  }
  return sum;
}

/**
 * The same for each group that has a call in the slice.
 * @template Group
 * @param {Calls} calls @param {Measure} measured @param {(call: number) => Group} groupOf
 * @returns {Map<Group, Sum>}
 */
export function sumBy(calls, measured, groupOf) {
  /** @type {Map<Group, Sum & {outerEnd: number}>} */
  const sums = new Map();
  for (let call = 0; call < calls.length; call++) {
    if (!measured.present[call]) continue;
    const group = groupOf(call);
    let sum = sums.get(group);
    if (!sum) sums.set(group, (sum = { calls: 0, self: 0, total: 0, outerEnd: 0 }));
    sum.calls += measured.calls[call];
    sum.self += measured.self[call];
    if (call < sum.outerEnd) continue;
    sum.total += measured.total[call];
    sum.outerEnd = calls.end[call];
  }
  return sums;
}
