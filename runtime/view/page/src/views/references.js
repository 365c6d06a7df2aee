// The reference pattern: what holds some objects and what they hold, by type and field.

/** @import { Store, View } from "../store.js" */
import { button, el, fill } from "../dom.js";
import { counted, formatCount, shortType } from "../format.js";

const BRANCHES_AT_FIRST = 8;

/** @param {Store} store @returns {View} */
export function referencesView(store) {
  const { instances, names, steps } = store.trace.data;
  const body = el("div", "scroll references");
  /** @type {Set<number | null>} */
  const unfolded = new Set();

  /**
   * Draws chains as a tree that grows to the right.
   * @param {Map<number, number>} ends how many objects each chain ends in
   */
  function pattern(ends) {
    /** @type {Map<number | null, Map<number, number>>} */
    const next = new Map();
    for (const [end, count] of ends) {
      for (
        let step = /** @type {number | null} */ (end);
        step !== null;
        step = steps[step].previous
      ) {
        const siblings = next.get(steps[step].previous) ?? new Map();
        next.set(steps[step].previous, siblings.set(step, (siblings.get(step) ?? 0) + count));
      }
    }

    /** @param {number | null} from @returns {HTMLElement | undefined} */
    function branches(from) {
      const all = [...(next.get(from) ?? [])].sort((a, b) => b[1] - a[1]).map(([step]) => step);
      if (all.length === 0) return undefined;
      const shown = unfolded.has(from) ? all : all.slice(0, BRANCHES_AT_FIRST);
      const unfold = () => {
        unfolded.add(from);
        update();
      };
      const rest = all.length - shown.length;
      const more = rest > 0 && el("li", {}, button(`${formatCount(rest)} more`, unfold, "link"));
      return el("ul", {}, ...shown.map(branch), more);
    }

    /** @param {number} step */
    function branch(step) {
      const { previous, field, type, age } = steps[step];
      const count = ends.get(step);
      const box = button(shortType(names[type]), () => store.selectName(names[type]), `box ${age}`);
      box.title = names[type];
      if (count) box.prepend(el("b", {}, `${formatCount(count)} × `));
      const crosses = previous !== null && age === "new" && steps[previous].age !== "new";
      const edge =
        previous !== null && el("span", crosses ? "edge crossing" : "edge", names[field]);
      return el("li", {}, edge, box, branches(step));
    }

    return branches(null);
  }

  function update() {
    const { selection, measured, trace } = store;
    const present = trace.instancesIn(measured);
    /** @type {Map<number, number>[]} */
    const [holders, held] = [new Map(), new Map()];
    let objects = 0;
    instances.forEach(({ count = 1, heldBy, holds = [] }, instance) => {
      if (heldBy === undefined || !present[instance] || selection?.instances[instance] === 0)
        return;
      objects += count;
      holders.set(heldBy, (holders.get(heldBy) ?? 0) + count);
      for (const [step, many] of holds) held.set(step, (held.get(step) ?? 0) + many);
    });
    const whose = selection ? `of “${selection.label}”` : "of the tasks";
    if (objects === 0)
      return fill(body, [el("p", "empty", `No object ${whose} outlived the trace.`)]);
    fill(body, [
      el("h3", {}, `What holds ${counted(objects, "object")} ${whose}`),
      pattern(holders),
      held.size > 0 && el("h3", {}, objects === 1 ? "What it holds" : "What they hold"),
      pattern(held),
    ]);
  }

  const toolbar = el(
    "div",
    "toolbar",
    el("span", "key", el("i", "box root"), "static field or other root"),
    el("span", "key", el("i", "box old"), "older object"),
    el("span", "key", el("i", "box new"), "outlived the tasks"),
    el("span", "key", el("i", "edge crossing"), "where old holds new"),
  );
  return { element: el("div", "stack", toolbar, body), update };
}
