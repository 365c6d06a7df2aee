// Chooses calls by class, method, thread, duration and task.

/** @import { Method } from "#page/data.js" */
/** @import { Trace } from "#page/model/trace.js" */
import { classOf } from "#page/format.js";
import { spellings, wildcards } from "#page/model/search.js";

/** @typedef {(call: number) => boolean} Test */

/** @type {Record<string, number>} */
const NANOS = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9 };

/** Globs for a whole name, or for its end after a dot or a `$`. @param {string} text */
function glob(text) {
  // A signature's commas part nothing.
  const alternatives = text.split(/,(?![^(]*\))/).map((each) => wildcards(each.trim()));
  const pattern = new RegExp(`(^|[.$])(${alternatives.join("|")})$`, "is");
  return (/** @type {string} */ name) => spellings(name).some((each) => pattern.test(each));
}

/** @param {Trace} trace @param {(method: Method) => boolean} test @returns {Test} */
function byMethod({ calls }, test) {
  const fits = calls.data.methods.map(test);
  return (call) => fits[calls.data.method[call]];
}

/**
 * For each field of the filter, an example and the test that its text stands for, if any.
 * @type {Record<string, {example: string, read: (text: string, trace: Trace) => Test | null}>}
 */
export const FILTERS = {
  class: {
    example: "Shop, *Dao",
    read(text, trace) {
      const fits = glob(text);
      return byMethod(trace, ({ name }) => fits(classOf(name)));
    },
  },
  method: {
    example: "get*, Shop.add",
    read(text, trace) {
      const fits = glob(text);
      return byMethod(trace, ({ name, signature = "" }) => fits(name) || fits(name + signature));
    },
  },
  thread: {
    example: "worker-*",
    read(text, trace) {
      const fits = glob(text);
      const lanes = trace.data.lanes.map(
        ({ name }, lane) => fits(name) || fits(trace.laneName(lane)),
      );
      return (call) => lanes[trace.calls.lane[call]];
    },
  },
  duration: {
    example: "> 1ms",
    read(text, { calls }) {
      const [, sign, amount, unit] = /^([<>]?)\s*(\d+\.?\d*)\s*([nuµm]?s)$/.exec(text) ?? [];
      if (!unit) return null;
      const limit = Number(amount) * NANOS[unit];
      const mean = (/** @type {number} */ call) => calls.data.time[call] / calls.count(call);
      return (call) => (sign === "<" ? mean(call) < limit : mean(call) > limit);
    },
  },
  task: {
    example: "1, 3-5",
    read(text, { task }) {
      if (!/^\d+(-\d+)?(\s*,\s*\d+(-\d+)?)*$/.test(text)) return null;
      const spans = text.split(",").map((span) => span.split("-").map(Number));
      return (call) => spans.some(([low, high = low]) => low <= task[call] && task[call] <= high);
    },
  },
};
