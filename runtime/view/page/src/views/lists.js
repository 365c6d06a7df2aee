// The trace as flat tables: its methods, its threads and its other events.

/** @import { Measure, Sum } from "#page/model/measure.js" */
/** @import { Search } from "#page/model/search.js" */
/** @import { Query } from "#page/model/selection.js" */
/** @import { Store } from "#page/store.js" */
/** @import { Column } from "#page/tables/table.js" */
/** @import { Tab } from "#page/views/tabs.js" */
import {
  counted,
  formatMoment,
  formatTime,
  shortMethod,
  shortName,
  shortType,
} from "#page/format.js";
import { sumBy } from "#page/model/measure.js";
import { remembered } from "#page/remembered.js";
import {
  NO_CALLS,
  comparedColumns,
  methodSwatch,
  nameCell,
  numberColumn,
  sumColumns,
  textColumn,
} from "#page/tables/columns.js";
import { listView } from "#page/tables/list.js";

/**
 * The calls of the current slice, and of the one that it is compared with, in groups.
 * @template {string | number} Group
 * @param {Store} store
 * @param {object} by
 * @param {string} by.className
 * @param {boolean} by.compares
 * @param {(call: number) => Group} by.groupOf
 * @param {Column<Group>} by.column
 * @param {(group: Group) => string} by.name what a search matches
 * @param {(group: Group) => Query} by.query
 * @param {(group: Group) => boolean} by.isSelected
 */
function groups(store, { className, compares, groupOf, column, name, query, isSelected }) {
  const sums = (/** @type {Measure | null} */ measured) =>
    measured ? sumBy(store.trace.calls, measured, groupOf) : new Map();
  const [own, other] = [remembered(sums), remembered(sums)];
  const matching = remembered(
    /** @param {Search | null} search @param {Map<Group, Sum>[]} all */
    (search, ...all) =>
      [...new Set(all.flatMap((each) => [...each.keys()]))].filter(
        (it) => search?.(name(it)) ?? true,
      ),
  );
  const rows = (/** @type {Search | null} */ search) =>
    matching(search, own(store.measured), other(compares ? store.compared : null));
  const columns = (/** @type {boolean} */ isOther) => {
    const sums = isOther ? other(store.compared) : own(store.measured);
    return sumColumns((/** @type {Group} */ group) => sums.get(group) ?? NO_CALLS);
  };
  return {
    matches: (/** @type {Search} */ search) => rows(search).length,
    view: () =>
      listView(store, { className, sortedBy: "Self" }, () => ({
        rows: rows(store.search),
        columns: [...comparedColumns(store, compares && Boolean(store.compared), columns), column],
        isSelected,
        line: (group) => ({ key: group, query: query(group) }),
      })),
  };
}

/** @param {Store} store */
export function methodsOf(store) {
  const cell = (/** @type {string} */ name) => [methodSwatch(name), ...nameCell(name)];
  return groups(store, {
    className: "methods",
    // There is no room for more beside the picture; the bottom-up tree compares the same rows.
    compares: false,
    groupOf: (call) => store.trace.calls.method(call).name,
    column: { ...textColumn("Method", shortName), className: "name", cell },
    name: (name) => name,
    query: (name) => ({ name }),
    isSelected: (name) => store.isNamed(name),
  });
}

/** @param {Store} store @returns {Tab} */
export function threadsTab(store) {
  const { trace } = store;
  const name = (/** @type {number} */ lane) => trace.laneName(lane);
  const selected = remembered(
    (/** @type {Uint8Array | undefined} */ mask) =>
      new Set(trace.calls.lane.filter((_, call) => mask?.[call])),
  );
  const threads = groups(store, {
    className: "threads",
    compares: true,
    groupOf: (call) => trace.calls.lane[call],
    column: { ...textColumn("Thread", name), className: "name" },
    name,
    query: (lane) => ({ lane }),
    isSelected: (lane) => selected(store.selection?.mask).has(lane),
  });
  return { title: "Threads", ...threads };
}

/**
 * @typedef {object} Event
 * @property {number} start
 * @property {number} time
 * @property {string} label
 * @property {string} thread
 * @property {string[]} details
 * @property {Query} query
 */

/** The marks, and a row for each class of exception that ended calls.
 * @param {Store} store @returns {Event[]} */
function eventsOf({ trace }) {
  const { calls, data } = trace;
  const marks = data.marks.map(({ start, time, label, lane, details }, mark) => ({
    start,
    time,
    label,
    thread: lane === null ? "" : trace.laneName(lane),
    details: details.map((detail) => detail.join(": ")),
    query: { mark },
  }));
  /** @type {Map<string, number[]>} */
  const ended = new Map();
  for (const [call, thrown] of Object.entries(data.thrown)) {
    if (!ended.get(thrown)?.push(Number(call))) ended.set(thrown, [Number(call)]);
  }
  const exceptions = [...ended].map(([thrown, all]) => {
    const lanes = [...new Set(all.map((call) => calls.lane[call]))];
    const count = all.reduce((sum, call) => sum + calls.count(call), 0);
    const methods = new Set(all.map((call) => shortMethod(calls.method(call).name)));
    return {
      start: all.reduce((first, call) => Math.min(first, calls.layout.start[call]), Infinity),
      time: 0,
      label: `${shortType(thrown)} ended ${counted(count, "call")}`,
      thread: lanes.length > 1 ? counted(lanes.length, "thread") : trace.laneName(lanes[0]),
      details: [`Exception: ${thrown}`, `In: ${[...methods].join(", ")}`],
      query: { thrown },
    };
  });
  return [...exceptions, ...marks];
}

/** @param {Store} store @returns {Tab} */
export function eventsTab(store) {
  const events = remembered(() => eventsOf(store));
  const matching = remembered((/** @type {Search | null} */ search) =>
    events().filter(
      ({ label, thread, details }) => !search || [label, thread, ...details].some(search),
    ),
  );
  /** @type {Column<Event>[]} */
  const columns = [
    {
      ...numberColumn(
        "Start",
        "start",
        (it) => it.start,
        (at) => formatMoment(at, 1000),
      ),
      ascending: true,
    },
    numberColumn(
      "Duration",
      "duration",
      (it) => it.time,
      (time) => (time > 0 ? formatTime(time) : ""),
    ),
    textColumn("Event", ({ label }) => label),
    textColumn("Thread", ({ thread }) => thread),
    {
      ...textColumn("Details, over the whole trace", ({ details }) => details.join(" · ")),
      className: "name faint",
    },
  ];
  const list = () => {
    const { selected } = store.state;
    const queries = selected && "any" in selected ? selected.any : [selected];
    const chosen = new Set(queries.map((query) => JSON.stringify(query)));
    return {
      rows: matching(store.search),
      columns,
      isSelected: (/** @type {Event} */ { query }) => chosen.has(JSON.stringify(query)),
      line: (/** @type {Event} */ { query }) => ({ key: JSON.stringify(query), query }),
    };
  };
  return {
    title: "Events",
    matches: (search) => matching(search).length,
    view: () => listView(store, { className: "events", sortedBy: "Start" }, list),
  };
}
