// The side panel: the selection, measured over the current slice.

/** @import { Child } from "../dom.js" */
/** @import { Selection, Store, View } from "../store.js" */
import { classColour } from "../colours.js";
import { button, el, factList, fill, swatch } from "../dom.js";
import {
  classOf,
  formatCount,
  formatShare,
  formatTime,
  shortMethod,
  shortType,
} from "../format.js";
import { measure, sumOver } from "../model/measure.js";
import { callFacts, instanceFacts, markFacts } from "./facts.js";

const LINES = 8;

/** @extends {Map<string, number>} */
class Tally extends Map {
  /** @param {string} name @param {number} amount */
  add(name, amount) {
    if (amount > 0) this.set(name, (this.get(name) ?? 0) + amount);
  }
}

/** @param {Store} store @returns {View} */
export function detailsView(store) {
  const { trace } = store;
  const { calls, data } = trace;
  const element = el("aside", { id: "details" });

  /** @param {string} title @param {Tally} tally @param {"methods" | "types"} of @returns {Child} */
  function list(title, tally, of, format = formatCount) {
    const lines = [...tally].sort((a, b) => b[1] - a[1]);
    const items = lines.slice(0, LINES).map(([name, amount]) => {
      const label = of === "methods" ? shortMethod(name) : shortType(name);
      const link = button(label, () => store.selectName(name), "plain");
      link.title = name;
      const colour = classColour(of === "methods" ? classOf(name) : name);
      return el("li", {}, swatch(colour), link, el("span", "amount", format(amount)));
    });
    const rest =
      lines.length > LINES && el("li", "faint", `and ${formatCount(lines.length - LINES)} more`);
    return items.length > 0 && el("section", {}, el("h3", {}, title), el("ul", {}, ...items, rest));
  }

  function overview() {
    const byMethod = new Float64Array(calls.data.methods.length);
    store.measured.self.forEach((self, call) => (byMethod[calls.data.method[call]] += self));
    const classes = new Tally();
    calls.data.methods.forEach(({ name }, method) => classes.add(classOf(name), byMethod[method]));
    return [
      list("Self time by class", classes, "types", formatTime),
      el(
        "p",
        "faint",
        "Click a call, a line or an object to see it in every view. Shift-click adds calls; Escape clears.",
      ),
    ];
  }

  /** @param {Selection} selection @returns {[string, Child][]} */
  function totals({ mask, range, call }) {
    if (call !== undefined) return [["Self", formatTime(store.measured.self[call])]];
    const { name, mask: within } = store.current;
    const excluded = store.slices.filter((slice) => slice.excluded);
    if (range && store.current.range) {
      excluded.push({ name, excluded: true, range: [-Infinity, store.current.range[0]] });
      excluded.push({ name, excluded: true, range: [store.current.range[1], Infinity] });
    }
    const measured = range
      ? measure(calls, { name, excluded: false, range, mask: within }, excluded)
      : store.measured;
    const sum = sumOver(calls, measured, mask);
    const whole = sumOver(calls, store.measured).total;
    const other = !range && store.compared && sumOver(calls, store.compared, mask);
    return [
      ["Calls", (measured.estimated ? "about " : "") + formatCount(sum.calls)],
      ["Total", `${formatTime(sum.total)}, ${formatShare(sum.total, whole)}`],
      ["Self", !range && `${formatTime(sum.self)}, ${formatShare(sum.self, whole)}`],
      [
        `In “${store.other?.name}”`,
        other && `${formatCount(other.calls)} in ${formatTime(other.total)}`,
      ],
    ];
  }

  /** @param {Selection} selection */
  function neighbours({ mask, instance }) {
    const { measured } = store;
    const [callers, callees, created, referred] = [0, 1, 2, 3].map(() => new Tally());
    calls.parent.forEach((parent, call) => {
      if (parent < 0 || mask[call] === mask[parent]) return;
      if (mask[call]) callers.add(calls.method(parent).name, measured.calls[call]);
      else callees.add(calls.method(call).name, measured.calls[call]);
    });
    const present = trace.instancesIn(measured);
    trace.creator.forEach((call, made) => {
      if (mask[call] && present[made] && made !== instance) {
        created.add(trace.typeOf(made), data.instances[made].count ?? 1);
      }
    });
    for (const [step, count] of data.instances[instance ?? -1]?.holds ?? []) {
      const { previous, type } = data.steps[step];
      if (previous !== null && data.steps[previous].previous === null)
        referred.add(data.names[type], count);
    }
    return [
      list("Called by", callers, "methods"),
      list("Calls", callees, "methods"),
      list("Creates", created, "types"),
      list("Refers to", referred, "types"),
    ];
  }

  function update() {
    const { selection } = store;
    if (!selection) return fill(element, overview());
    const { call, instance, mark, range } = selection;
    const facts = [
      ...(call === undefined ? [] : callFacts(trace, call)),
      ...(instance === undefined ? [] : instanceFacts(trace, instance)),
      ...(mark ? markFacts(trace, mark) : totals(selection)),
    ];
    fill(element, [
      el("h2", {}, selection.label),
      factList(facts),
      ...(range ? [] : neighbours(selection)),
    ]);
  }

  return { element, update };
}
