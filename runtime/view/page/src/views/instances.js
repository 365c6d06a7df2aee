// The histogram: a row for each class, and a mark for each of its instances.

/** @import { Measure } from "../model/measure.js" */
/** @import { Trace } from "../model/trace.js" */
/** @import { Store, View } from "../store.js" */
import { classColour } from "../colours.js";
import { button, choice, el, factList, fill, hideTooltip, showTooltip, swatch } from "../dom.js";
import { classOf, formatCount, formatSize, formatTime, shortType } from "../format.js";
import { instanceFacts } from "./facts.js";

const ROWS_AT_FIRST = 50;
const MARKS_AT_FIRST = 120;
const FORMATS = { Time: formatTime, Calls: formatCount, Memory: formatSize, Threads: formatCount };

/** @typedef {keyof FORMATS} Metric */

class Usage {
  Time = 0;
  Calls = 0;
  Memory = 0;
  /** @type {Set<number> | undefined} */
  lanes;

  get Threads() {
    return this.lanes?.size ?? 0;
  }
}

class ClassUsage extends Usage {
  objects = 0;
  /** @type {number[]} */
  instances = [];
}

/** A call without a known receiver counts for its method's class.
 * @param {Trace} trace @param {Measure} measured */
function tally(trace, measured) {
  const { calls, data } = trace;
  /** @type {Map<string, ClassUsage>} */
  const classes = new Map();
  const rowOf = (/** @type {string} */ type) => {
    const row = classes.get(type) ?? new ClassUsage();
    classes.set(type, row);
    return row;
  };
  const instances = data.instances.map(() => new Usage());
  trace.instancesIn(measured).forEach((present, instance) => {
    if (!present) return;
    const { count = 1, bytes = 0 } = data.instances[instance];
    const row = rowOf(trace.typeOf(instance));
    row.instances.push(instance);
    row.objects += count;
    row.Memory += instances[instance].Memory = bytes;
  });
  const owners = calls.data.methods.map(({ name }) => classOf(name));
  const add = (/** @type {Usage} */ usage, /** @type {number} */ call) => {
    usage.Time += measured.self[call];
    usage.Calls += measured.calls[call];
    (usage.lanes ??= new Set()).add(calls.lane[call]);
  };
  measured.present.forEach((present, call) => {
    if (!present) return;
    const receiver = trace.receiver(call);
    if (receiver >= 0) add(instances[receiver], call);
    add(rowOf(receiver >= 0 ? trace.typeOf(receiver) : owners[calls.data.method[call]]), call);
  });
  return { measured, classes, instances };
}

/** @param {Store} store @returns {View} */
export function instancesView(store) {
  const { trace } = store;
  const body = el("div", "scroll");
  const scale = el("span", "key");
  /** @type {Metric} */
  let metric = trace.calls.length > 0 ? "Time" : "Memory";
  let rowLimit = ROWS_AT_FIRST;
  /** @type {Map<string, number>} */
  const markLimits = new Map();
  /** @type {ReturnType<typeof tally>} */
  let usage;
  /** @type {ReturnType<typeof tally> | null} */
  let compared = null;
  let hottest = 1;

  /** @param {number} instance */
  function mark(instance) {
    const { count = 1, fate } = trace.data.instances[instance];
    const used = usage.instances[instance];
    const heat = Math.round(100 * Math.sqrt(used[metric] / hottest));
    const selected = store.selection?.instances[instance] ? "selected" : "";
    const facts = () =>
      factList([
        ...instanceFacts(trace, instance),
        ["Calls", formatCount(used.Calls)],
        ["Self time", formatTime(used.Time)],
        ["Threads", formatCount(used.Threads)],
      ]);
    return el("button", {
      className: `mark ${fate ?? ""} ${count > 1 ? "many" : ""} ${selected}`,
      style: `--heat: ${heat}%`,
      ariaLabel: trace.instanceName(instance),
      onclick: () => store.selectInstance(instance),
      onpointermove: (event) =>
        showTooltip(event, [el("h3", {}, trace.instanceName(instance)), facts()]),
      onpointerleave: hideTooltip,
    });
  }

  /** @param {[string, ClassUsage]} entry */
  function row([type, used]) {
    const limit = markLimits.get(type) ?? MARKS_AT_FIRST;
    const chosen = store.selection?.instance === undefined ? store.selection?.instances : undefined;
    // What is selected elsewhere must not hide among the marks that are not shown.
    const rank = (/** @type {number} */ it) =>
      usage.instances[it][metric] +
      (used.instances.length > limit && chosen?.[it] ? hottest + 1 : 0);
    const shown = used.instances.toSorted((a, b) => rank(b) - rank(a)).slice(0, limit);
    const rest = used.instances.length - shown.length;
    const showMore = () => {
      markLimits.set(type, limit * 4);
      update();
    };
    const marks = el("td", "marks");
    fill(marks, [
      ...shown.map(mark),
      rest > 0 && button(`${formatCount(rest)} more`, showMore, "link"),
    ]);
    const name = button(shortType(type), () => store.selectName(type), "plain");
    name.title = type;
    const other = compared && (compared.classes.get(type) ?? new ClassUsage());
    return el(
      "tr",
      store.selection?.names.has(type) ? "selected" : "",
      el("td", "class", swatch(classColour(type)), name),
      el("td", "objects", used.objects > 0 ? formatCount(used.objects) : "–"),
      el("td", "amount", FORMATS[metric](used[metric])),
      other && el("td", "other first", formatCount(other.objects)),
      other && el("td", "other", FORMATS[metric](other[metric])),
      marks,
    );
  }

  function update() {
    if (usage?.measured !== store.measured) {
      usage = tally(trace, store.measured);
      compared = store.compared && tally(trace, store.compared);
    }
    hottest = usage.instances.reduce((most, each) => Math.max(most, each[metric]), 1);
    const classes = [...usage.classes].sort(
      (a, b) => b[1][metric] - a[1][metric] || b[1].objects - a[1].objects,
    );
    const head = el(
      "tr",
      {},
      el("th", "class", "Class"),
      el("th", {}, "Objects"),
      el("th", {}, metric === "Time" ? "Self time" : metric),
      compared && el("th", { colSpan: 2, className: "other first" }, `In “${store.other?.name}”`),
      el("th", "marks", "Instances"),
    );
    const rows = el("tbody", {}, ...classes.slice(0, rowLimit).map(row));
    const showMore = () => {
      rowLimit *= 2;
      update();
    };
    const rest = classes.length - rowLimit;
    const more =
      rest > 0 &&
      el(
        "p",
        "more",
        button(`Show more of the other ${formatCount(rest)} classes`, showMore, "link"),
      );
    fill(body, [
      el(
        "table",
        store.selection ? "instances choosing" : "instances",
        el("thead", {}, head),
        rows,
      ),
      more,
    ]);
    fill(scale, ["0", el("i", "ramp"), FORMATS[metric](hottest)]);
  }

  const colourBy = (/** @type {Metric} */ chosen) => {
    metric = chosen;
    update();
  };
  const toolbar = el(
    "div",
    "toolbar",
    choice(/** @type {Metric[]} */ (Object.keys(FORMATS)), colourBy, metric),
    scale,
    el("span", "key", el("i", "mark collected"), "collected"),
    el("span", "key", el("i", "mark survived"), "outlived the tasks"),
    trace.data.instances.some(({ count }) => count) &&
      el("span", "key", el("i", "mark many"), "merged"),
  );
  return { element: el("div", "stack", toolbar, body), update };
}
