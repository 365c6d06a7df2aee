// The reference pattern: what holds some objects and what they hold, by type and field.

/** @import { Store, View } from "#page/store.js" */
/** @import { Tab } from "#page/views/tabs.js" */
import { button, el, fill, keyed, reveal } from "#page/dom.js";
import { classOf, counted, formatCount, shortType } from "#page/format.js";

const BRANCHES_AT_FIRST = 8;

/** @param {Store} store @returns {Tab} */
export function referencesTab(store) {
  const { names, steps } = store.trace.data;
  return {
    title: "References",
    matches: (search) =>
      steps.filter(({ type, field }) => search(names[type]) || search(names[field])).length,
    view: () => referencesView(store),
  };
}

/**
 * Which of the objects with a known holder to show, and what to say of them. A selection has the
 * objects that it made, ran on or holds; if it has none, all are shown.
 * @param {Store} store
 */
function subjectOf({ trace, selection, search, measured, state, current }) {
  const { instances, names, steps } = trace.data;
  const total = (/** @type {number[]} */ some) =>
    counted(
      some.reduce((sum, instance) => sum + (instances[instance].count ?? 1), 0),
      "object",
    );
  const held = [...instances.keys()].filter((instance) => instances[instance].heldBy !== undefined);
  const present = trace.instancesIn(measured);
  const all = held.filter((instance) => present[instance]);
  const within = measured.whole ? "" : ` in “${current.name}”`;
  if (held.length === 0)
    return { shown: [], remark: "No object is known to have outlived the tasks." };
  if (all.length === 0)
    return { shown: [], remark: `${total(held)} outlived the tasks, but none${within}.` };

  const isStep = state.selected && "step" in state.selected;
  const holds = (/** @type {number} */ step) => {
    const [type, field] = [names[steps[step].type], names[steps[step].field]];
    if (!selection) return Boolean(search?.(type) || search?.(field));
    // A root is named `static a.Cache.ALL`.
    const holder = steps[step].role === "root" ? classOf(type.replace("static ", "")) : type;
    return !isStep && selection.names.has(holder);
  };
  const through = trace.instancesThrough(holds);
  const some = all.filter((instance) => through[instance] || selection?.instances[instance]);
  const subject = selection ? `“${selection.label}”` : search && `“${state.search.trim()}”`;
  if (some.length > 0)
    return { shown: some, heading: `What holds ${total(some)} of ${subject}${within}` };
  const remark = subject && `None of these objects is known to belong to ${subject}.`;
  return { shown: all, remark, heading: `What holds ${total(all)}${within}` };
}

/** @param {Store} store @returns {View} */
function referencesView(store) {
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
      const { previous, field, type, role } = steps[step];
      const count = ends.get(step);
      const box = keyed(
        step,
        button(shortType(names[type]), () => store.select({ step }), `box ${role}`),
      );
      const { selected } = store.state;
      box.ariaCurrent = String(Boolean(selected && "step" in selected && selected.step === step));
      box.classList.toggle(
        "found",
        Boolean(store.search?.(names[type]) || store.search?.(names[field])),
      );
      box.title = names[type];
      if (count) box.prepend(el("b", {}, `${formatCount(count)} × `));
      const crosses = previous !== null && role === "new" && steps[previous].role !== "new";
      const edge =
        previous !== null && el("span", crosses ? "edge crossing" : "edge", names[field]);
      return el("li", {}, edge, box, branches(step));
    }

    return branches(null);
  }

  function update() {
    const { shown, heading, remark } = subjectOf(store);
    /** @type {Map<number, number>[]} */
    const [holders, held] = [new Map(), new Map()];
    for (const instance of shown) {
      const { count = 1, heldBy = 0, holds = [] } = instances[instance];
      holders.set(heldBy, (holders.get(heldBy) ?? 0) + count);
      for (const [step, many] of holds) held.set(step, (held.get(step) ?? 0) + many);
    }
    fill(body, [
      remark && el("p", "remark", remark),
      heading && el("h3", {}, heading),
      pattern(holders),
      held.size > 0 && el("h3", {}, "What they hold"),
      pattern(held),
    ]);
    reveal(body, [...body.querySelectorAll("[aria-current=true], .found")]);
  }

  const toolbar = el(
    "div",
    "toolbar",
    el("span", "key", el("i", "box root"), "static field or other root"),
    el("span", "key", el("i", "box unfollowed"), "not followed, so of any age"),
    el("span", "key", el("i", "box new"), "new, and outlived the tasks"),
    el("span", "key", el("i", "edge crossing"), "the way into what is known to be new"),
  );
  return { element: el("div", "stack", toolbar, body), update };
}
