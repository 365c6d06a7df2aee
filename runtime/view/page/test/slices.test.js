// What must hold of slices, on random traces with repeats.

import assert from "node:assert/strict";
import { test } from "node:test";
import { sumOver } from "#page/model/measure.js";
import { Measures } from "#page/model/slices.js";
import { Trace } from "#page/model/trace.js";

const SEEDS = 200;

function generator(seed) {
  let state = seed;
  return (below) => (state = (state * 48271) % 2147483647) % below;
}

function randomTrace(random) {
  const methods = ["a", "b", "c"].map((name) => ({ name: `p.Class.${name}` }));
  const calls = { methods, depth: [], method: [], gap: [], time: [], merged: [] };
  const shape = (depth) => {
    const pattern = Array.from({ length: depth < 3 ? random(3) : 0 }, () => shape(depth + 1));
    return {
      method: random(3),
      callees: Array(1 + random(4))
        .fill(pattern)
        .flat(),
    };
  };
  const add = ({ method, callees }, depth) => {
    const [call, gap] = [calls.depth.push(depth) - 1, 1000 * (1 + random(9))];
    calls.method.push(method);
    calls.gap.push(gap);
    calls.merged.push(0);
    calls.time[call] = callees.reduce(
      (sum, it) => sum + add(it, depth + 1),
      1000 * (1 + random(9)),
    );
    return gap + calls.time[call];
  };
  const lanes = [1, 2].map((tid) => {
    const before = calls.depth.length;
    add(shape(0), 0);
    return { name: "thread", pid: 1, tid, entries: calls.depth.length - before };
  });
  const none = {
    receivers: [],
    thrown: {},
    unfinished: [],
    marks: [],
    handOffs: [],
    instances: [],
    steps: [],
  };
  return new Trace({ calls, lanes, names: [], ...none });
}

/** Its ends lie on no call's. */
function randomRange(random, trace) {
  const longest = Math.max(...trace.calls.data.time) / 1000;
  const from = 1000 * random(longest) + 500;
  return [from, from + 1000 * (1 + random(longest))];
}

function forEachTrace(check) {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const random = generator(seed);
    const trace = randomTrace(random);
    check(trace, new Measures(trace), random, `seed ${seed}`);
  }
}

test("a folded range has the calls that begin in it, and the time that it covers", () => {
  forEachTrace((trace, measures, random, seed) => {
    const [from, to] = randomRange(random, trace);
    const measured = measures.of([{ query: { range: [from, to], folded: true } }], []);
    const { layout, count, into } = trace.folded;
    for (const stripe of layout.rows.flat(2)) {
      const [start, end] = [layout.start[stripe], layout.start[stripe] + layout.time[stripe]];
      const shown = trace.calls.mask((call) => into[call] === stripe);
      const { calls, total } = sumOver(trace.calls, measured, shown);
      assert.equal(calls, from <= start && start < to ? count[stripe] : 0, seed);
      // Each repeat's piece is rounded to a nanosecond at both ends.
      const covered = Math.max(0, Math.min(to, end) - Math.max(from, start));
      assert.ok(Math.abs(total - covered) <= trace.calls.length, seed);
    }
  });
});

test("a slice and what its exclusion leaves add up to everything", () => {
  forEachTrace((trace, measures, random, seed) => {
    const kinds = [
      () => ({ name: `p.Class.${"abc"[random(3)]}` }),
      () => ({ lane: random(2) }),
      () => ({ range: randomRange(random, trace), folded: random(2) > 0 }),
    ];
    const part = () => ({ query: kinds[random(3)](), callees: random(2) > 0 });
    const parts = Array.from({ length: 1 + random(3) }, part);
    const [inside, outside] = [
      measures.of(parts, []),
      measures.of([], [{ parts, excluded: true }]),
    ];
    for (const column of ["calls", "self", "total"]) {
      const both = inside[column].map((value, call) => value + outside[column][call]);
      assert.deepEqual(both, measures.of([], [])[column], seed);
    }
  });
});
