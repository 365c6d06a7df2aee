// A call tree with its three looks: top-down, bottom-up and flame graph.

/** @import { TreeData, Unit } from "#page/data.js" */
/** @import { Calls } from "#page/model/calls.js" */
/** @import { Measure } from "#page/model/measure.js" */
/** @import { Totals } from "#page/model/paths.js" */
/** @import { Search } from "#page/model/search.js" */
/** @import { Query } from "#page/model/selection.js" */
/** @import { Store, View } from "#page/store.js" */
import { choice, el, fill, showOnly } from "#page/dom.js";
import { measure } from "#page/model/measure.js";
import { Paths } from "#page/model/paths.js";
import { flameView } from "#page/views/flame.js";
import { treeView } from "#page/views/tree.js";

/** The paths of the trace, measured over the current slices; or those of a script's own tree. */
export class Profile {
  /** @type {[Measure?, (Measure | null)?]} */
  #measured = [];
  /** @type {Search | null} */
  #search = null;

  /** @param {Store} store @param {Calls} calls @param {TreeData} [tree] */
  constructor(store, calls, tree) {
    this.store = store;
    this.calls = calls;
    /** @type {Unit} */
    this.unit = tree?.unit ?? "ns";
    this.hasCalls = tree?.hasCalls ?? true;
    this.paths = tree ? new Paths(calls) : store.trace.paths;
    /** Slices do not apply to a script's tree: it no longer knows its calls. */
    this.fixed = tree && { ...measure(calls), calls: Float64Array.from(calls.data.merged) };
    this.totals = this.paths.totals(this.fixed ?? store.measured);
    /** @type {Totals | null} */
    this.compared = null;
    /** The paths in the slices, and those that lead to them. */
    this.shown = new Uint8Array();
    /** Those that the search finds. @type {Uint8Array | undefined} */
    this.found = undefined;
    /** @type {Uint8Array | undefined} */
    this.selected = undefined;
  }

  refresh() {
    const { paths, store } = this;
    const { search } = store;
    const measured = this.fixed ?? store.measured;
    const compared = this.fixed ? null : store.compared;
    if (measured !== this.#measured[0] || compared !== this.#measured[1]) {
      this.#measured = [measured, compared];
      this.totals = paths.totals(measured);
      this.compared = compared && paths.totals(compared);
      this.shown = paths.leadingTo(
        measured.present.map((bit, call) => bit | (compared?.present[call] ?? 0)),
      );
    }
    if (search !== this.#search) {
      this.#search = search;
      this.found = search ? paths.marked(this.calls.named(search)) : undefined;
    }
    const mask = store.selectedIn(this.calls);
    this.selected = mask && paths.marked(mask);
  }

  /** A script's views are linked by names alone. @param {number} path @returns {Query} */
  queryFor(path) {
    return this.fixed ? { name: this.paths.name[path] } : { path };
  }
}

/** @param {Store} store @param {Calls} calls @param {TreeData} [tree] @returns {View} */
export function profileView(store, calls, tree) {
  const profile = new Profile(store, calls, tree);
  const flame = flameView(profile);
  const trees = { "Top-down": treeView(profile, false), "Bottom-up": treeView(profile, true) };
  // A script's tree has no execution view, so its flame graph takes that place.
  const above = tree?.kind === "tree" ? flame : null;
  /** @type {Record<string, View>} */
  const looks = above
    ? trees
    : tree
      ? { "Flame graph": flame, ...trees }
      : { ...trees, "Flame graph": flame };
  const row = `look of ${tree?.title ?? "calls"}`;
  const [toolbar, body] = [el("div", "toolbar"), el("div", "stack")];
  function update() {
    const look = store.chosen(row, Object.keys(looks));
    profile.refresh();
    fill(toolbar, [choice(Object.keys(looks), look, (chosen) => store.choose(row, chosen))]);
    showOnly(body, looks[look].element);
    above?.update();
    looks[look].update();
  }
  return {
    element: el("div", "stack", above && el("section", "overview", above.element), toolbar, body),
    update,
  };
}
