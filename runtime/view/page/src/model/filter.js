// Chooses calls by class, method, thread, duration and task.

/** @import { Trace } from "./trace.js" */
import { classOf } from "../format.js";

/** @typedef {(call: number) => boolean} Test */

/** @type {Record<string, number>} */
const NANOS = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9 };

/** A glob for a whole name, or for its end after a dot or a `$`. @param {string} text */
function glob(text) {
  const alternatives = text.split(",").map((each) =>
    each
      .trim()
      .replace(/[^\w*]/g, "\\$&")
      .replace(/\*+/g, ".*"),
  );
  return new RegExp(`(^|[.$])(${alternatives.join("|")})$`, "is");
}

/** @param {Trace} trace @param {(name: string) => boolean} test @returns {Test} */
function byName({ calls }, test) {
  const fits = calls.data.methods.map(({ name }) => test(name));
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
      const pattern = glob(text);
      return byName(trace, (name) => pattern.test(classOf(name)));
    },
  },
  method: {
    example: "get*, Shop.add",
    read(text, trace) {
      const pattern = glob(text);
      return byName(trace, (name) => pattern.test(name));
    },
  },
  thread: {
    example: "worker-*",
    read(text, { data, calls }) {
      const fits = data.lanes.map(({ name }) => glob(text).test(name));
      return (call) => fits[calls.lane[call]];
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
