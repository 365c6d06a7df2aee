// A call tree with its three looks: top-down, bottom-up and flame graph.

/** @import { TreeData, Unit } from "../data.js" */
/** @import { Calls } from "../model/calls.js" */
/** @import { Measure } from "../model/measure.js" */
/** @import { Branch, Totals } from "../model/paths.js" */
/** @import { Store, View } from "../store.js" */
import { choice, el, fill } from "../dom.js";
import { shortMethod } from "../format.js";
import { measure } from "../model/measure.js";
import { Paths } from "../model/paths.js";
import { flameView } from "./flame.js";
import { treeView } from "./tree.js";

/** The paths of the trace, measured over the current slices; or those of a script's own tree. */
export class Profile {
  /** @param {Store} store @param {Calls} calls @param {TreeData} [tree] */
  constructor(store, calls, tree) {
    this.store = store;
    this.calls = calls;
    /** @type {Unit} */
    this.unit = tree?.unit ?? "ns";
    this.hasCalls = tree?.hasCalls ?? true;
    this.paths = new Paths(calls);
    /** Slices do not apply to a script's tree: it no longer knows its calls. */
    this.fixed = tree && measure(calls);
    /** @type {Measure | null} */
    this.measured = null;
    this.totals = this.paths.totals(this.fixed ?? store.measured);
    /** @type {Totals | null} */
    this.compared = null;
    this.shown = new Uint8Array();
    /** @type {Uint8Array | undefined} */
    this.selected = undefined;
  }

  refresh() {
    const { paths, store } = this;
    const measured = this.fixed ?? store.measured;
    const compared = this.fixed ? null : store.compared;
    if (measured !== this.measured) {
      this.measured = measured;
      this.totals = paths.totals(measured);
      this.compared = compared && paths.totals(compared);
      this.shown = paths.leadingTo(
        measured.present.map((bit, call) => bit | (compared?.present[call] ?? 0)),
      );
    }
    const mask = store.selectedIn(this.calls);
    this.selected = mask && paths.marked(mask);
  }

  /** @param {Pick<Branch, "name" | "origins">} branch */
  select({ name, origins }) {
    if (this.fixed) return this.store.selectName(name);
    const chosen = new Set(origins);
    const label = shortMethod(this.paths.name[origins[0]]);
    this.store.selectCalls(label, (call) => chosen.has(this.paths.ofCall[call]));
  }
}

/** @param {Store} store @param {Calls} calls @param {TreeData} [tree] @returns {View} */
export function profileView(store, calls, tree) {
  const profile = new Profile(store, calls, tree);
  const looks = {
    "Top-down": treeView(profile, false),
    "Bottom-up": treeView(profile, true),
    "Flame graph": flameView(profile),
  };
  /** @type {keyof looks} */
  let look = tree?.kind === "flame" ? "Flame graph" : "Top-down";
  const body = el("div", "stack");
  const update = () => {
    profile.refresh();
    if (body.firstChild !== looks[look].element) fill(body, [looks[look].element]);
    looks[look].update();
  };
  const names = /** @type {(keyof looks)[]} */ (Object.keys(looks));
  const choose = (/** @type {keyof looks} */ chosen) => {
    look = chosen;
    update();
  };
  const toolbar = el("div", "toolbar", choice(names, choose, look), el("span", "note", tree?.note));
  return { element: el("div", "stack", toolbar, body), update };
}
