// What the views share: the search, the selection and the slices.

/** @import { Calls } from "#page/model/calls.js" */
/** @import { Measure } from "#page/model/measure.js" */
/** @import { Search } from "#page/model/search.js" */
/** @import { Query, Selection } from "#page/model/selection.js" */
/** @import { Slice } from "#page/model/slices.js" */
/** @import { Range } from "#page/model/times.js" */
/** @import { Trace } from "#page/model/trace.js" */
import { Address } from "#page/address.js";
import { classOf } from "#page/format.js";
import { searchFor } from "#page/model/search.js";
import { resolve } from "#page/model/selection.js";
import { EVERYTHING, Measures, unusedName } from "#page/model/slices.js";

/** A part of the page. `update` runs after each change, if the part can be seen.
 * @typedef {{element: HTMLElement, update: () => void}} View */

/** All that a link shares. */
const START = {
  search: "",
  selected: /** @type {Query | null} */ (null),
  slices: [EVERYTHING],
  current: 0,
  /** The slice that the current one is compared with. */
  other: /** @type {number | null} */ (null),
  callees: true,
  tab: 0,
  /** Which button is pressed in each row of choices, by the row's name. */
  choices: /** @type {Record<string, string>} */ ({}),
  folded: false,
  zoom: /** @type {Range | null} */ (null),
};

/** @typedef {typeof START} State */

export class Store {
  /** @param {Trace} trace @param {string} data all of the page's, as text */
  constructor(trace, data) {
    this.trace = trace;
    this.address = new Address(START, data);
    this.measures = new Measures(trace);
    this.state = START;
    /** @type {Search | null} */
    this.search = null;
    /** @type {Selection | null} */
    this.selection = null;
    this.measured = this.measures.of([], []);
    /** @type {Measure | null} */
    this.compared = null;
    /** Whether the page was opened by a link that does not fit it. */
    this.isLinkStale = false;
    this.onChange = () => {};
  }

  get current() {
    return this.state.slices[this.state.current];
  }

  get other() {
    return this.state.slices[this.state.other ?? -1];
  }

  /** Takes the state from the address. */
  restore() {
    try {
      this.isLinkStale = false;
      this.apply(this.address.read());
    } catch {
      this.isLinkStale = true;
      this.apply(START);
    }
  }

  /** @param {Partial<State>} changes @param {string} [gesture] see {@link Address.write} */
  change(changes, gesture) {
    this.isLinkStale = false;
    this.apply({ ...this.state, ...changes });
    this.address.write(this.state, gesture);
  }

  /** For what a view has drawn already, and is no step of its own. @param {Partial<State>} changes */
  note(changes) {
    this.state = { ...this.state, ...changes };
    this.address.amend(this.state);
  }

  /** @param {State} state */
  apply(state) {
    const { search, selected, slices, current, other } = state;
    if (selected !== this.state.selected)
      this.selection = selected && resolve(this.trace, selected);
    if (search !== this.state.search) this.search = searchFor(search);
    this.state = state;
    this.measured = this.measures.of(slices[current].parts, slices);
    this.compared = other === null ? null : this.measures.of(slices[other].parts, slices);
    this.onChange();
  }

  /** @param {Query | null} selected @param {string} [gesture] */
  select(selected, gesture) {
    this.change({ selected }, gesture);
  }

  /** Adds to the selection, or takes out what was added. @param {Query} query */
  toggle(query) {
    const { selected } = this.state;
    const before =
      !selected || this.selection?.times ? [] : "any" in selected ? selected.any : [selected];
    const rest = before.filter((each) => JSON.stringify(each) !== JSON.stringify(query));
    const any = rest.length < before.length ? rest : [...before, query];
    this.select(any.length > 1 ? { any } : (any[0] ?? null));
  }

  /** @template {string} Choice @param {string} row @param {Choice[]} choices the default first */
  chosen(row, choices) {
    return choices.find((each) => each === this.state.choices[row]) ?? choices[0];
  }

  /** @param {string} row @param {string} choice */
  choose(row, choice) {
    this.change({ choices: { ...this.state.choices, [row]: choice } });
  }

  /** Whether the selection names this method, or its class. @param {string} name */
  isNamed(name) {
    const names = this.selection?.names;
    return Boolean(names && (names.has(name) || names.has(classOf(name))));
  }

  /** The selection among the trace's calls, or among those of a script's tree. @param {Calls} calls */
  selectedIn(calls) {
    if (!this.selection || calls === this.trace.calls) return this.selection?.mask;
    return calls.named((name) => this.isNamed(name));
  }

  /**
   * The slice that the selection would make, and the one that it lies in: the current one, or
   * everything if it is outside that. The side panel tells of the same. Null if it has no calls.
   */
  proposal() {
    const { selected, callees, slices } = this.state;
    if (!selected || !this.selection) return null;
    const { mask, label, times } = this.selection;
    for (const within of new Set([this.current, slices[0]])) {
      const parts = [...within.parts, { query: selected, callees }];
      const [around, measured] = [within.parts, parts].map((it) => this.measures.of(it, slices));
      if (!measured.present.some((bit, call) => bit & mask[call])) continue;
      const name = unusedName(within === slices[0] ? label : `${label} in ${within.name}`, slices);
      // A call that a range cuts counts with its part alone.
      return {
        slice: { name, parts },
        measured,
        within,
        around,
        counted: times ? measured : around,
      };
    }
    return null;
  }

  /** Makes a slice of the selection, and measures over it. */
  slice() {
    const slice = this.proposal()?.slice;
    if (slice) this.setSlices([...this.state.slices, slice], slice, this.other, { selected: null });
  }

  /**
   * @param {Slice[]} slices @param {Slice} [current] @param {Slice} [other]
   * @param {Partial<State>} more
   */
  setSlices(slices, current, other, more = {}) {
    const usable = (/** @type {Slice | undefined} */ slice) =>
      slice && !slice.excluded ? slices.indexOf(slice) : -1;
    const [first, second] = [Math.max(0, usable(current)), usable(other)];
    const compared = second < 0 || second === first ? null : second;
    this.change({ slices, current: first, other: compared, ...more });
  }
}
