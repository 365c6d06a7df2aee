// From a query, which fits in the page's address, to the calls, objects and names that it selects.

/** @import { Mark } from "#page/data.js" */
/** @import { Range } from "#page/model/times.js" */
/** @import { Trace } from "#page/model/trace.js" */
import { counted, formatTime, shortMethod, shortName, shortType } from "#page/format.js";
import { rangeIn } from "#page/model/calls.js";
import { FILTERS } from "#page/model/filter.js";
import { unfold } from "#page/model/fold.js";
import { TimeSet } from "#page/model/times.js";

/**
 * With `folded`, calls and ranges are those that the folded execution view shows.
 * @typedef {{name: string, line?: number}
 *   | {call: number, folded?: boolean}
 *   | {between: [number, number], folded?: boolean}
 *   | {range: Range, folded?: boolean}
 *   | {path: number} | {lane: number} | {thrown: string} | {mark: number}
 *   | {instance: number} | {step: number}
 *   | {filter: Record<string, string>}
 *   | {any: Query[]}} Query
 */

/**
 * @typedef {object} Selection
 * @property {string} label
 * @property {Set<string>} names methods and classes, by which a script's own views are linked
 * @property {Uint8Array} mask over the trace's calls
 * @property {Uint8Array} instances over the trace's objects
 * @property {TimeSet[]} [times] for each lane, if it is a range of time
 * @property {number} [call] if it is one call
 * @property {number} [instance] if it is one object
 * @property {Mark} [mark]
 * @property {{name: string, line?: number}} [place] where its source is
 * @property {string} [problem] why the query cannot be read
 */

/**
 * What a call makes includes what its callees make.
 * @param {Trace} trace @param {string} label @param {(call: number) => unknown} test
 * @param {Partial<Selection>} more @returns {Selection}
 */
function ofCalls(trace, label, test, more = {}) {
  const { calls } = trace;
  const mask = calls.mask(test);
  const methods = new Uint8Array(calls.data.methods.length);
  calls.data.method.forEach((method, call) => (methods[method] |= mask[call]));
  const names = new Set(calls.data.methods.filter((_, id) => methods[id]).map(({ name }) => name));
  const { times } = more;
  const instances = times
    ? trace.instancesOf(mask, (call) => times[calls.lane[call]])
    : trace.instancesOf(calls.withCallees(mask));
  const place = names.size === 1 ? { name: [...names][0] } : undefined;
  return { label, names, mask, instances, place, ...more };
}

/** @param {Trace} trace @param {string} label @param {TimeSet[]} times @param {Partial<Selection>} more */
function ofTimes(trace, label, times, more = {}) {
  const { lane, layout } = trace.calls;
  const overlaps = (/** @type {number} */ call) =>
    times[lane[call]].has(layout.start[call]) ||
    times[lane[call]].overlap(layout.start[call], layout.time[call]) > 0;
  return ofCalls(trace, label, overlaps, { times, ...more });
}

/** @param {Trace} trace @param {Range} range */
function inEveryLane({ data }, range) {
  const set = TimeSet.of([range]);
  return data.lanes.map(() => set);
}

/** A method, a class or anything else that a view shows.
 * @param {Trace} trace @param {{name: string, line?: number}} place */
function ofName(trace, place) {
  const { calls, data } = trace;
  const { name } = place;
  const fits = calls.data.methods.map((it, id) => it.name === name || trace.classes[id] === name);
  const ofType = Uint8Array.from(data.instances, ({ type }) => Number(data.names[type] === name));
  return ofCalls(trace, shortName(name), (call) => fits[calls.data.method[call]], {
    names: new Set([name]),
    place,
    ...(ofType.includes(1) && { instances: ofType }),
  });
}

/** @param {Trace} trace @param {number} call @param {boolean} [folded] */
function ofCall(trace, call, folded) {
  const { name, source } = trace.calls.method(call);
  const place = { name, line: Number(source?.split(":")[1]) || undefined };
  if (folded && trace.folded.count[call] > trace.calls.count(call)) {
    return ofCalls(trace, shortMethod(name), (each) => trace.folded.into[each] === call, { place });
  }
  return ofCalls(trace, shortMethod(name), (each) => each === call, { call, place });
}

/** Two calls, and those that lie between them in their lanes and the lanes between.
 * @param {Trace} trace @param {[number, number]} ends @param {boolean} [folded] */
function ofBetween(trace, ends, folded) {
  const { calls } = trace;
  const { start, time } = folded ? trace.folded.layout : calls.layout;
  const edges = ends.flatMap((call) => rangeIn({ start, time }, call));
  const [from, to] = [Math.min(...edges), Math.max(...edges)];
  const [top, bottom] = ends.map((call) => calls.lane[call]).sort((a, b) => a - b);
  const depth = Math.min(...ends.map((call) => calls.data.depth[call]));
  const [first, last] = ends.toSorted((a, b) => start[a] - start[b]);
  const label = [first, last].map((call) => shortMethod(calls.method(call).name)).join(" to ");
  return ofCalls(trace, label, (call) => {
    const stripe = folded ? trace.folded.into[call] : call;
    const inLane = top <= calls.lane[call] && calls.lane[call] <= bottom;
    const inTime = from <= start[stripe] && start[stripe] + time[stripe] <= to;
    return inLane && inTime && calls.data.depth[call] >= depth;
  });
}

/** @param {Trace} trace @param {Mark} mark */
function ofMark(trace, mark) {
  const details = new Map(mark.details);
  const name = details.get("In") ?? details.get("Made by");
  const place = name ? { name, line: Number(details.get("Line")) || undefined } : undefined;
  const times = inEveryLane(trace, [mark.start, mark.start + Math.max(1, mark.time)]);
  return ofTimes(trace, mark.label, times, { mark, place });
}

/** @param {Trace} trace @param {number} instance */
function ofInstance(trace, instance) {
  const { data } = trace;
  const { made } = data.instances[instance];
  const instances = new Uint8Array(data.instances.length);
  instances[instance] = 1;
  return ofCalls(trace, trace.instanceName(instance), (call) => trace.receiver(call) === instance, {
    instance,
    instances,
    place: { name: made ? data.names[made.site] : trace.typeOf(instance) },
  });
}

/** The objects whose chains pass through a step, and the calls that made them.
 * @param {Trace} trace @param {number} step */
function ofStep(trace, step) {
  const name = trace.data.names[trace.data.steps[step].type];
  const instances = trace.instancesThrough((each) => each === step);
  const makers = new Set(trace.creator.filter((_, instance) => instances[instance]));
  const label = `the way through ${shortType(name)}`;
  return ofCalls(trace, label, (call) => makers.has(call), { instances });
}

/** @param {Trace} trace @param {Record<string, string>} fields */
function ofFilter(trace, fields) {
  const filled = Object.entries(fields).map(([field, text]) => [field, text.trim()]);
  const label = filled.map((words) => words.join(" ")).join(", ");
  const tests = filled.map(([field, text]) => FILTERS[field].read(text, trace));
  const [wrong] = filled[tests.indexOf(null)] ?? [];
  return ofCalls(trace, label, (call) => tests.every((test) => test?.(call)), {
    problem: wrong && `Write a ${wrong} such as “${FILTERS[wrong].example}”.`,
  });
}

/** @param {Trace} trace @param {Query[]} queries @returns {Selection} */
function ofAny(trace, queries) {
  const [mask, instances] = [trace.calls, trace.data.instances].map(
    ({ length }) => new Uint8Array(length),
  );
  /** @type {Set<string>} */
  const names = new Set();
  const labels = queries.map((query) => {
    const part = resolve(trace, query);
    part.mask.forEach((bit, call) => (mask[call] |= bit));
    part.instances.forEach((bit, instance) => (instances[instance] |= bit));
    part.names.forEach((name) => names.add(name));
    return part.label;
  });
  return {
    label: `${labels[0]} and ${counted(labels.length - 1, "other")}`,
    names,
    mask,
    instances,
  };
}

/** Throws if the query names what this trace lacks.
 * @param {Trace} trace @param {Query} query @returns {Selection} */
export function resolve(trace, query) {
  const { calls, data } = trace;
  if ("name" in query) return ofName(trace, query);
  if ("call" in query) return ofCall(trace, query.call, query.folded);
  if ("between" in query) return ofBetween(trace, query.between, query.folded);
  if ("mark" in query) return ofMark(trace, data.marks[query.mark]);
  if ("instance" in query) return ofInstance(trace, query.instance);
  if ("filter" in query) return ofFilter(trace, query.filter);
  if ("any" in query) return ofAny(trace, query.any);
  if ("range" in query) {
    const { range, folded } = query;
    const label = `${formatTime(range[1] - range[0])} of the ${folded ? "folded " : ""}run`;
    const times = folded ? unfold(calls, trace.folded, range) : inEveryLane(trace, range);
    return ofTimes(trace, label, times);
  }
  if ("path" in query) {
    const { name, ofCall } = trace.paths;
    return ofCalls(trace, shortMethod(name[query.path]), (call) => ofCall[call] === query.path);
  }
  if ("lane" in query) {
    return ofCalls(trace, trace.laneName(query.lane), (call) => calls.lane[call] === query.lane);
  }
  if ("thrown" in query) {
    const label = `ended by ${shortType(query.thrown)}`;
    return ofCalls(trace, label, (call) => data.thrown[call] === query.thrown);
  }
  return ofStep(trace, query.step);
}
