// What the views share: the selection and the slices.

/** @import { Mark } from "./data.js" */
/** @import { Calls } from "./model/calls.js" */
/** @import { Range, Slice } from "./model/measure.js" */
/** @import { Trace } from "./model/trace.js" */
import { classOf, counted, formatTime, shortMethod, shortType } from "./format.js";
import { measure } from "./model/measure.js";

/**
 * @typedef {object} Selection
 * @property {string} label
 * @property {Set<string>} names methods and classes, by which a script's own views are linked
 * @property {Uint8Array} mask over the trace's calls
 * @property {Uint8Array} instances over the trace's objects
 * @property {number} [call] if it is one call
 * @property {number} [instance] if it is one object
 * @property {Range} [range]
 * @property {Mark} [mark]
 */

/** A part of the page. `update` runs after each change, if the part can be seen.
 * @typedef {{element: HTMLElement, update: () => void}} View */

export class Store {
  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    /** @type {Selection | null} */
    this.selection = null;
    /** @type {Slice[]} */
    this.slices = [{ name: "Everything", excluded: false }];
    this.current = this.slices[0];
    /** What the current slice is compared with. @type {Slice | null} */
    this.other = null;
    this.measured = measure(trace.calls);
    /** @type {typeof this.measured | null} */
    this.compared = null;
    this.onChange = () => {};
  }

  /** @param {Selection | null} selection */
  select(selection) {
    this.selection = selection;
    this.onChange();
  }

  /** @param {string} label @param {(call: number) => unknown} test @param {Partial<Selection>} more */
  selectCalls(label, test, more = {}) {
    const { calls } = this.trace;
    const mask = calls.mask(test);
    const methods = new Uint8Array(calls.data.methods.length);
    calls.data.method.forEach((method, call) => (methods[method] |= mask[call]));
    const names = new Set(
      calls.data.methods.filter((_, id) => methods[id]).map(({ name }) => name),
    );
    const instances = this.trace.instancesOf(mask, more.range && [more.range]);
    this.select({ label, names, mask, instances, ...more });
  }

  /** @param {number} call @param {boolean} toggle adds it to the selection, or takes it out */
  selectCall(call, toggle = false) {
    const before = toggle && this.selection?.mask.slice();
    if (before) {
      before[call] ^= 1;
      const count = before.reduce((sum, bit, each) => sum + bit * this.trace.calls.count(each), 0);
      this.selectCalls(counted(count, "call"), (each) => before[each]);
    } else {
      const label = shortMethod(this.trace.calls.method(call).name);
      this.selectCalls(label, (each) => each === call, { call });
    }
  }

  /** @param {string} name of a method, a class or anything else that a view shows */
  selectName(name) {
    const { calls, data } = this.trace;
    const fits = calls.data.methods.map((it) => it.name === name || classOf(it.name) === name);
    const ofType = Uint8Array.from(data.instances, ({ type }) => Number(data.names[type] === name));
    const isType = ofType.includes(1) || /\.[A-Z][^.]*$/.test(name);
    this.selectCalls(
      isType ? shortType(name) : shortMethod(name),
      (call) => fits[calls.data.method[call]] || ofType[this.trace.receiver(call)],
      { names: new Set([name]), ...(isType && { instances: ofType }) },
    );
  }

  /** @param {number} instance */
  selectInstance(instance) {
    const instances = new Uint8Array(this.trace.data.instances.length);
    instances[instance] = 1;
    const label = this.trace.instanceName(instance);
    this.selectCalls(label, (call) => this.trace.receiver(call) === instance, {
      instance,
      instances,
    });
  }

  /** @param {Range} range @param {Partial<Selection>} more */
  selectRange(range, more = {}) {
    const { start, time } = this.trace.calls.layout;
    const overlaps = (/** @type {number} */ call) =>
      start[call] < range[1] && start[call] + time[call] > range[0];
    this.selectCalls(`${formatTime(range[1] - range[0])} of the run`, overlaps, { range, ...more });
  }

  /** Whether the selection names this method, or its class. @param {string} name */
  isNamed(name) {
    const names = this.selection?.names;
    return Boolean(names && (names.has(name) || names.has(classOf(name))));
  }

  /** The selection among the trace's calls, or among those of a script's tree. @param {Calls} calls */
  selectedIn(calls) {
    if (calls === this.trace.calls) return this.selection?.mask;
    const fits = calls.data.methods.map(({ name }) => this.isNamed(name));
    return this.selection ? calls.mask((call) => fits[calls.data.method[call]]) : undefined;
  }

  /** Makes a slice of the selection, and measures over it. @param {boolean} withCallees */
  slice(withCallees) {
    if (!this.selection) return;
    const { label: name, mask, range } = this.selection;
    const part = range
      ? { range }
      : { mask: withCallees ? this.trace.calls.withCallees(mask) : mask };
    this.current = { name, excluded: false, ...part };
    this.slices.push(this.current);
    this.selection = null;
    this.remeasure();
  }

  /** To be called after any change to the slices. */
  remeasure() {
    const usable = this.slices.filter((slice) => !slice.excluded);
    if (!usable.includes(this.current)) this.current = this.slices[0];
    if (!usable.some((slice) => slice === this.other && slice !== this.current)) this.other = null;
    const excluded = this.slices.filter((slice) => slice.excluded);
    this.measured = measure(this.trace.calls, this.current, excluded);
    this.compared = this.other && measure(this.trace.calls, this.other, excluded);
    this.onChange();
  }
}
