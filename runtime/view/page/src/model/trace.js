// What keep() kept: calls in lanes and tasks, marks, and objects.

/** @import { Instance, TraceData } from "../data.js" */
/** @import { Measure, Range } from "./measure.js" */
import { shortType } from "../format.js";
import { Calls, stripeAt } from "./calls.js";
import { covers } from "./measure.js";

export class Trace {
  /** @param {TraceData} data */
  constructor(data) {
    this.data = data;
    const laneSizes = data.lanes.map((lane) => lane.entries);
    const calls = (this.calls = new Calls(data.calls, laneSizes));
    const { start, rows } = calls.layout;

    /** The outermost calls, in the order in which they began. */
    this.tasks = rows.flatMap((lane) => lane[0] ?? []).sort((a, b) => start[a] - start[b]);
    /** Each call's task, from 1. Merged tasks go by the number of the first. */
    this.task = new Int32Array(calls.length);
    this.taskCount = 0;
    for (const root of this.tasks) {
      this.task.fill(this.taskCount + 1, root, calls.end[root]);
      this.taskCount += calls.count(root);
    }

    /** For each object, the call that made it, or -1. */
    this.creator = data.instances.map(({ made }) => (made ? this.callThatMade(made) : -1));
    /** @type {Map<number, number>} */
    const seen = new Map();
    /** Each object's number within its class, from 1. */
    this.serial = data.instances.map(({ type, count = 1 }) => {
      const serial = seen.get(type) ?? 1;
      seen.set(type, serial + count);
      return serial;
    });
  }

  /** Among merged calls, only the nearest exact one is known. @param {NonNullable<Instance["made"]>} made */
  callThatMade({ lane, at, site }) {
    const { calls } = this;
    let [innermost, atSite] = [-1, -1];
    for (const row of calls.layout.rows[lane]) {
      const call = stripeAt(calls.layout, row, at);
      if (call < 0 || calls.data.merged[call]) break;
      innermost = call;
      if (calls.method(call).name === this.data.names[site]) atSite = call;
    }
    return atSite >= 0 ? atSite : innermost;
  }

  /** @param {number} call @returns {number} an instance, or -1 */
  receiver(call) {
    return this.data.receivers[call] ?? -1;
  }

  /** @param {number} instance */
  typeOf(instance) {
    return this.data.names[this.data.instances[instance].type];
  }

  /** @param {number} instance */
  instanceName(instance) {
    const { count = 1 } = this.data.instances[instance];
    const last = count > 1 ? `–${this.serial[instance] + count - 1}` : "";
    return `${shortType(this.typeOf(instance))} #${this.serial[instance]}${last}`;
  }

  /** @param {number} call @returns {Range} */
  rangeOf(call) {
    const { start, time } = this.calls.layout;
    return [start[call], start[call] + time[call]];
  }

  /**
   * The objects that these calls ran on or made.
   * @param {Uint8Array} mask @param {Range[]} ranges when they must have been made
   */
  instancesOf(mask, ranges = [[-Infinity, Infinity]]) {
    const used = Uint8Array.from(this.data.instances, ({ made }, instance) =>
      Number(Boolean(made && mask[this.creator[instance]] && covers(ranges, made.at))),
    );
    this.data.receivers.forEach((instance, call) => {
      if (instance >= 0 && mask[call]) used[instance] = 1;
    });
    return used;
  }

  /** @param {Measure} measured */
  instancesIn({ whole, present, ranges }) {
    if (whole) return new Uint8Array(this.data.instances.length).fill(1);
    return this.instancesOf(present, ranges);
  }
}
