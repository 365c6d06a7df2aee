// The histogram: a row for each class, and a mark for each of its instances.

/** @import { Measure } from "#page/model/measure.js" */
/** @import { Search } from "#page/model/search.js" */
/** @import { Store, View } from "#page/store.js" */
/** @import { Column } from "#page/tables/table.js" */
/** @import { Tab } from "#page/views/tabs.js" */
import { classColour } from "#page/colours.js";
import { button, choice, el, factList, fill, hideTooltip, showTooltip, swatch } from "#page/dom.js";
import { formatCount, formatSize, formatTime, shortType } from "#page/format.js";
import { ClassUsage, usageIn } from "#page/model/usage.js";
import { remembered } from "#page/remembered.js";
import { comparedColumns, numberColumn, textColumn } from "#page/tables/columns.js";
import { listView } from "#page/tables/list.js";
import { instanceFacts } from "#page/views/facts.js";

const ROWS_AT_FIRST = 50;
const MARKS_AT_FIRST = 60;
const FORMATS = { Time: formatTime, Calls: formatCount, Memory: formatSize, Threads: formatCount };
const UNUSED = new ClassUsage();

/** @typedef {keyof FORMATS} Metric */
/** @typedef {ReturnType<typeof usageIn>} Used */

/** @param {Store} store @returns {Tab} */
export function histogramTab(store) {
  const own = remembered((/** @type {Measure} */ measured) => usageIn(store.trace, measured));
  const other = remembered((/** @type {Measure | null} */ it) => it && usageIn(store.trace, it));
  const usage = () => ({ own: own(store.measured), other: other(store.compared) });
  const matching = remembered(
    /** @param {Search | null} search @param {(Used | null)[]} all */
    (search, ...all) =>
      [...new Set(all.flatMap((each) => [...(each?.classes.keys() ?? [])]))].filter(
        search ?? (() => true),
      ),
  );
  const rows = (/** @type {Search | null} */ search) => matching(search, ...Object.values(usage()));
  return {
    title: "Histogram",
    matches: (search) => rows(search).length,
    view: () => histogramView(store, usage, () => rows(store.search)),
  };
}

/** @param {Used} used @param {boolean} isBrief @returns {Column<string>[]} */
function figureColumns(used, isBrief) {
  const of = (/** @type {string} */ type) => used.classes.get(type) ?? UNUSED;
  /** A dash stands where no object, or no call, is known.
   * @param {string} heading @param {"objects" | "survivors" | Metric} part @param {"objects" | "followed" | "Threads"} needs */
  const column = (heading, part, needs, format = formatCount) => ({
    ...numberColumn(heading, part.toLowerCase(), (/** @type {string} */ type) => of(type)[part]),
    cell: (/** @type {string} */ type) => [of(type)[needs] > 0 ? format(of(type)[part]) : "–"],
  });
  return [
    column("Objects", "objects", "objects"),
    column("Survivors", "survivors", "followed"),
    ...(isBrief
      ? []
      : [column("Memory", "Memory", "objects", formatSize), column("Calls", "Calls", "Threads")]),
    column("Self time", "Time", "Threads", formatTime),
  ];
}

/**
 * @param {Store} store @param {() => {own: Used, other: Used | null}} usage
 * @param {() => string[]} rows @returns {View}
 */
function histogramView(store, usage, rows) {
  const { trace } = store;
  const metrics = /** @type {Metric[]} */ (Object.keys(FORMATS));
  const offered = trace.calls.length > 0 ? metrics : metrics.filter((it) => it === "Memory");
  const toolbar = el("div", "toolbar");
  /** @type {Map<string, number>} */
  const markLimits = new Map();
  let metric = offered[0];
  let hottest = 1;

  /** @param {number} instance */
  function mark(instance) {
    const { count = 1, fate } = trace.data.instances[instance];
    const used = usage().own.instances[instance];
    const heat = Math.round(100 * Math.sqrt(used[metric] / hottest));
    const selected = store.selection?.instances[instance] ? "chosen" : "";
    const facts = () =>
      factList([
        ...instanceFacts(trace, instance),
        ["Calls on it", formatCount(used.Calls)],
        ["Their self time", formatTime(used.Time)],
        ["Threads", formatCount(used.Threads)],
      ]);
    return el("button", {
      className: `mark ${fate ?? ""} ${count > 1 ? "many" : ""} ${selected}`,
      style: `--heat: ${heat}%`,
      ariaLabel: trace.instanceName(instance),
      onclick: () => store.select({ instance }),
      onpointermove: (event) =>
        showTooltip(event, [el("h3", {}, trace.instanceName(instance)), facts()]),
      onpointerleave: hideTooltip,
    });
  }

  /** @param {string} type */
  function marks(type) {
    const { classes, instances: used } = usage().own;
    const { instances } = classes.get(type) ?? UNUSED;
    const limit = markLimits.get(type) ?? MARKS_AT_FIRST;
    const sorted = instances.toSorted((a, b) => used[b][metric] - used[a][metric]);
    const isChosen = (/** @type {number} */ instance) => store.selection?.instances[instance];
    const shown = sorted.slice(0, limit);
    // What is selected elsewhere must not hide among the marks that are not shown.
    if (!shown.some(isChosen)) shown.push(...sorted.filter(isChosen).slice(0, MARKS_AT_FIRST));
    const rest = instances.length - shown.length;
    const showMore = () => {
      markLimits.set(type, limit * 4);
      list.update();
    };
    return [...shown.map(mark), rest > 0 && button(`${formatCount(rest)} more`, showMore, "link")];
  }

  const sortedBy = trace.calls.length > 0 ? "Self time" : "Memory";
  const list = listView(store, { className: "instances", sortedBy, limit: ROWS_AT_FIRST }, () => {
    const { own, other } = usage();
    const { selection } = store;
    const name = (/** @type {string} */ type) => [
      swatch(classColour(type)),
      el("span", { title: type }, shortType(type)),
    ];
    return {
      rows: rows(),
      columns: [
        { ...textColumn("Class", shortType), className: "class", cell: name },
        ...comparedColumns(store, Boolean(other), (isOther) =>
          figureColumns(isOther && other ? other : own, Boolean(other)),
        ),
        { heading: "Instances", className: "marks", cell: marks },
      ],
      isSelected: (type) =>
        selection?.instance === undefined
          ? Boolean(selection?.names.has(type))
          : trace.typeOf(selection.instance) === type,
      line: (type) => ({ key: type, query: { name: type } }),
    };
  });

  function update() {
    metric = store.chosen("colour", offered);
    hottest = usage().own.instances.reduce((most, each) => Math.max(most, each[metric]), 1);
    fill(toolbar, [
      choice(offered, metric, (chosen) => store.choose("colour", chosen)),
      el("span", "key", "0", el("i", "ramp"), FORMATS[metric](hottest)),
      el("span", "key", el("i", "mark collected"), "collected"),
      el("span", "key", el("i", "mark survived"), "outlived the tasks"),
      trace.data.instances.some(({ count }) => count) &&
        el("span", "key", el("i", "mark many"), "merged"),
    ]);
    list.element.classList.toggle("choosing", Boolean(store.selection));
    list.update();
  }
  return { element: el("div", "stack", toolbar, list.element), update };
}
