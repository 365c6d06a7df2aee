// What keep() kept: calls in lanes and tasks, marks, and objects.

/** @import { HandOff, Instance, TraceData } from "#page/data.js" */
/** @import { Folded } from "#page/model/fold.js" */
/** @import { Measure } from "#page/model/measure.js" */
/** @import { TimeSet } from "#page/model/times.js" */
import { classOf, shortType } from "#page/format.js";
import { Calls, firstEndingAfter, rangeIn, stripeAt } from "#page/model/calls.js";
import { fold } from "#page/model/fold.js";
import { Paths } from "#page/model/paths.js";

export class Trace {
  /** @type {Folded | undefined} */
  #folded;
  /** @type {Paths | undefined} */
  #paths;
  /** @type {Map<string, number[]> | undefined} */
  #merged;

  /** @param {TraceData} data */
  constructor(data) {
    this.data = data;
    const laneSizes = data.lanes.map((lane) => lane.entries);
    const calls = (this.calls = new Calls(data.calls, laneSizes));
    const { start, rows } = calls.layout;

    this.hasManyJvms = data.lanes.some(({ pid }) => pid !== data.lanes[0].pid);
    /** By method. */
    this.classes = data.calls.methods.map(({ name }) => classOf(name));

    /** The outermost calls of work that was handed off. @type {Map<number, HandOff>} */
    this.handOffs = new Map();
    for (const handOff of data.handOffs)
      for (const call of this.callsOf(handOff)) this.handOffs.set(call, handOff);
    /** The outermost calls of all lanes, in the order in which they began. */
    this.roots = rows.flatMap((lane) => lane[0] ?? []).sort((a, b) => start[a] - start[b]);
    this.tasks = this.roots.filter((call) => this.callerOf(call) < 0);
    /** Each call's task, from 1. Merged tasks go by the number of the first. */
    this.task = new Int32Array(calls.length);
    this.taskCount = 0;
    for (const root of this.tasks) {
      this.task.fill(this.taskCount + 1, root, calls.end[root]);
      this.taskCount += calls.count(root);
    }
    for (const call of this.handOffs.keys()) {
      const caller = this.callerOf(call);
      if (caller >= 0) this.task.fill(this.task[caller], call, calls.end[call]);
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

  /** @param {HandOff} handOff */
  callsOf({ lane, start, end }) {
    const { layout, data } = this.calls;
    for (const row of layout.rows[lane]) {
      const found = [];
      for (let at = firstEndingAfter(layout, row, start - 1); at < row.length; at++) {
        const [from, to] = rangeIn(layout, row[at]);
        if (from > end) break;
        if (data.merged[row[at]] || (start <= from && to <= end)) found.push(row[at]);
      }
      if (found.length > 0) return found;
    }
    return [];
  }

  /** The call that handed this one off, or -1. @param {number} call */
  callerOf(call) {
    const { from, at } = this.handOffs.get(call) ?? {};
    if (from === undefined || at === undefined) return -1;
    const { layout } = this.calls;
    return (
      layout.rows[from].map((row) => stripeAt(layout, row, at)).findLast((it) => it >= 0) ?? -1
    );
  }

  get folded() {
    return (this.#folded ??= fold(this.calls));
  }

  get paths() {
    return (this.#paths ??= new Paths(this.calls));
  }

  /** A lane's merged calls of a method. @param {number} lane @param {string} name */
  mergedCalls(lane, name) {
    if (!this.#merged) {
      const lists = (this.#merged = new Map());
      this.calls.data.merged.forEach((merged, call) => {
        if (!merged) return;
        const key = `${this.calls.lane[call]} ${this.calls.method(call).name}`;
        if (!lists.get(key)?.push(call)) lists.set(key, [call]);
      });
    }
    return this.#merged.get(`${lane} ${name}`) ?? [];
  }

  /** Among merged calls, it is the nearest one of the right method.
   * @param {NonNullable<Instance["made"]>} made */
  callThatMade({ lane, at, site }) {
    const { calls } = this;
    const name = this.data.names[site];
    let [innermost, atSite] = [-1, -1];
    for (const row of calls.layout.rows[lane]) {
      const call = stripeAt(calls.layout, row, at);
      if (call < 0 || calls.data.merged[call]) break;
      innermost = call;
      if (calls.method(call).name === name) atSite = call;
    }
    if (atSite >= 0) return atSite;
    const merged = this.mergedCalls(lane, name);
    const next = firstEndingAfter(calls.layout, merged, at);
    const end = innermost < 0 ? calls.length : calls.end[innermost];
    const isInside = (/** @type {number} */ call) => innermost < call && call < end;
    return [merged[next], merged[next - 1]].find(isInside) ?? innermost;
  }

  /** Every view counts a call for the class that declares its method. @param {number} call */
  classOf(call) {
    return this.classes[this.calls.data.method[call]];
  }

  /** The calls whose method, thread or exception fits. @param {(name: string) => boolean} fits */
  matching(fits) {
    const { calls, data } = this;
    const named = calls.named(fits);
    const lanes = data.lanes.map((_, lane) => fits(this.laneName(lane)));
    return calls.mask(
      (call) =>
        named[call] || lanes[calls.lane[call]] || (call in data.thrown && fits(data.thrown[call])),
    );
  }

  /** As the execution view heads it. @param {number} lane */
  laneName(lane) {
    const { name, pid, tid } = this.data.lanes[lane];
    const parts = [name, tid !== null && `#${tid}`, this.hasManyJvms && `pid ${pid}`];
    return parts.filter(Boolean).join(" ");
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

  /**
   * The objects that these calls ran on or made.
   * @param {Uint8Array} mask @param {(call: number) => TimeSet} [timesOf] when they were made
   */
  instancesOf(mask, timesOf) {
    const used = Uint8Array.from(this.data.instances, ({ made }, instance) => {
      const call = this.creator[instance];
      return Number(Boolean(made && mask[call] && (timesOf?.(call).has(made.at) ?? true)));
    });
    this.data.receivers.forEach((instance, call) => {
      if (instance >= 0 && mask[call]) used[instance] = 1;
    });
    return used;
  }

  /** @param {Measure} measured */
  instancesIn({ whole, present, timesOf }) {
    if (whole) return new Uint8Array(this.data.instances.length).fill(1);
    return this.instancesOf(present, timesOf);
  }

  /** The objects with a step that fits on a chain to them or from them.
   * @param {(step: number) => boolean} fits */
  instancesThrough(fits) {
    const { instances, steps } = this.data;
    /** @type {boolean[]} */
    const passes = [];
    steps.forEach(({ previous }, step) => passes.push(fits(step) || passes[previous ?? -1]));
    return Uint8Array.from(instances, ({ heldBy = -1, holds = [] }) =>
      Number(passes[heldBy] || holds.some(([step]) => passes[step])),
    );
  }
}
