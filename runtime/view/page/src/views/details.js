// The side panel: the selection, measured over the current slice, and in a script's own views.

/** @import { Child } from "#page/dom.js" */
/** @import { Measure } from "#page/model/measure.js" */
/** @import { Selection } from "#page/model/selection.js" */
/** @import { Store, View } from "#page/store.js" */
/** @import { Facts } from "#page/views/facts.js" */
/** @import { Result } from "#page/views/tabs.js" */
import { classColour } from "#page/colours.js";
import { button, el, factList, fill, keyed, swatch } from "#page/dom.js";
import {
  classOf,
  counted,
  formatCount,
  formatShare,
  formatTime,
  formatValue,
  shortName,
} from "#page/format.js";
import { sumBy, sumOver } from "#page/model/measure.js";
import { callFacts, instanceFacts, markFacts, sizeOf } from "#page/views/facts.js";

const LINES = 8;

/** @extends {Map<string, number>} */
class Tally extends Map {
  /** @param {string} name @param {number} amount */
  add(name, amount) {
    if (amount > 0) this.set(name, (this.get(name) ?? 0) + amount);
  }
}

/**
 * @param {Store} store @param {string} title @param {Tally} tally @param {"methods" | "types"} of
 * @returns {Child}
 */
function list(store, title, tally, of, format = formatCount) {
  const lines = [...tally].sort((a, b) => b[1] - a[1]);
  const items = keyed(title, el("ul"));
  const item = (/** @type {[string, number]} */ [name, amount]) => {
    const link = Object.assign(
      button(shortName(name), () => store.select({ name }), "plain"),
      { title: name },
    );
    const colour = classColour(of === "methods" ? classOf(name) : name);
    return el("li", {}, swatch(colour), link, el("span", "amount", format(amount)));
  };
  const show = (/** @type {number} */ limit) => {
    const more = button(`${formatCount(lines.length - limit)} more`, () => show(limit * 4), "link");
    fill(items, [...lines.slice(0, limit).map(item), lines.length > limit && el("li", {}, more)]);
  };
  show(LINES);
  return lines.length > 0 && el("section", {}, el("h3", {}, title), items);
}

/** @param {Store} store */
function overview(store) {
  const { trace, measured } = store;
  const classes = new Tally();
  for (const [type, { self }] of sumBy(trace.calls, measured, (call) => trace.classOf(call))) {
    classes.add(type, self);
  }
  return [list(store, "Self time by class", classes, "types", formatTime)];
}

/** @param {Store} store @param {Selection} selection @param {Measure} measured */
function neighbours(store, { mask, instance }, measured) {
  const { trace } = store;
  const { calls, data } = trace;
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
    list(store, "Called by", callers, "methods"),
    list(store, "Calls", callees, "methods"),
    list(store, "Creates", created, "types"),
    list(store, "Refers to", referred, "types"),
  ];
}

/** @param {Store} store @param {Selection} selection @returns {Child[]} */
function inTrace(store, selection) {
  const { trace, current, other } = store;
  const { call, instance, mark, mask, times, problem } = selection;
  const proposal = store.proposal();
  /** @type {Facts} */
  const facts = [
    ...(call === undefined ? [] : callFacts(trace, call)),
    ...(instance === undefined ? [] : instanceFacts(trace, instance)),
    ...(mark ? markFacts(trace, mark) : []),
  ];
  let remark = problem;
  if (proposal) {
    const { within, around, counted: measured } = proposal;
    const sum = sumOver(trace.calls, measured, mask);
    const whole = sumOver(trace.calls, around).total;
    const share = (/** @type {number} */ time) =>
      `${formatTime(time)}, ${formatShare(time, whole)}`;
    if (within !== current)
      remark = `Not in the slice “${current.name}”. These figures are of “${within.name}”.`;
    if (!mark) {
      facts.push(
        [
          "Calls",
          call === undefined && (measured.estimated ? "about " : "") + formatCount(sum.calls),
        ],
        ["Total", share(sum.total)],
        ["Self", !times && share(sum.self)],
      );
    }
    facts.push(["As a slice", sizeOf(trace, proposal.measured)]);
    if (store.compared && !times) {
      const { calls, total, self } = sumOver(trace.calls, store.compared, mask);
      const figures = `${counted(calls, "call")} in ${formatTime(total)}, self ${formatTime(self)}`;
      facts.push([`In “${other.name}”`, calls || total ? figures : "None"]);
    }
  } else if (trace.calls.length > 0 && !mark && instance === undefined) {
    remark ??= mask.includes(1) ? "It lies in an excluded slice." : "It has no traced call.";
  }
  return [
    remark && el("p", "remark", remark),
    factList(facts),
    ...(times ? [] : neighbours(store, selection, proposal?.around ?? store.measured)),
  ];
}

/** The figures of a name in one of a script's views.
 * @param {Store} store @param {string} name @param {Result} result @returns {Child[]} */
function inResult(store, name, { view, rows }) {
  if (!rows) return [];
  const line = store.selection?.place?.line;
  const { rows: found, isOfLine } = rows.at(name, line);
  if (found.length === 0) return [];
  const { numbers, edges, nodes } = rows.data;
  // A path's value may be part of a shorter one's.
  const addsUp = (/** @type {string} */ heading) =>
    heading === "count" || (heading === "sum" && nodes.parent.every((parent) => parent < 0));
  /** @type {Facts} */
  const facts = numbers.map(({ heading, unit, values }) => {
    if (found.length === 1) return [heading, formatValue(values[found[0]], unit)];
    const sum = found.reduce((sum, row) => sum + Number(values[row]), 0);
    return [heading, addsUp(heading) && formatValue(sum, unit)];
  });
  facts.push(["rows", found.length > 1 && formatCount(found.length)]);
  const [callers, callees] = [new Tally(), new Tally()];
  for (const [from, to, amount] of edges?.list ?? []) {
    if (to === found[0]) callers.add(rows.name(0, from), amount);
    if (from === found[0]) callees.add(rows.name(0, to), amount);
  }
  const format = (/** @type {number} */ amount) => formatValue(amount, edges?.unit ?? "count");
  return [
    el(
      "section",
      {},
      el("h3", {}, `${isOfLine ? `Line ${line} in` : "In"} “${view.title}”`),
      factList(facts),
    ),
    list(store, "Comes from", callers, "methods", format),
    list(store, "Leads to", callees, "methods", format),
  ];
}

/** @param {Store} store @param {Result[]} results @returns {View} */
export function detailsView(store, results) {
  const element = el("section", { id: "details" });
  function update() {
    const { selection, trace } = store;
    const names = [...(selection?.names ?? [])];
    const hint = el("p", "faint", "Select anything to see it in every view. Escape clears.");
    fill(
      element,
      selection
        ? [
            el("h2", { title: names.length === 1 ? names[0] : "" }, selection.label),
            ...(trace.data.lanes.length + trace.data.instances.length > 0 || selection.mark
              ? inTrace(store, selection)
              : []),
            ...(names.length === 1
              ? results.flatMap((result) => inResult(store, names[0], result))
              : []),
          ]
        : [...overview(store), hint],
    );
  }
  return { element, update };
}
