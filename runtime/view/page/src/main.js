// Puts together the views that the data can fill.

/** @import { PageData, TraceData, ViewData } from "./data.js" */
/** @import { View } from "./store.js" */
import { onThemeChange, rankClasses } from "./colours.js";
import { button, el, fill, hideTooltip } from "./dom.js";
import { counted, formatShare } from "./format.js";
import { Calls } from "./model/calls.js";
import { Trace } from "./model/trace.js";
import { Store } from "./store.js";
import { detailsView } from "./views/details.js";
import { Execution } from "./views/execution.js";
import { instancesView } from "./views/instances.js";
import { profileView } from "./views/profile.js";
import { referencesView } from "./views/references.js";
import { pictureView, tableView, textView } from "./views/results.js";
import { slicesView } from "./views/slices.js";

/** @type {TraceData} */
const NO_TRACE = {
  calls: { methods: [], depth: [], method: [], gap: [], time: [], merged: [] },
  lanes: [],
  receivers: [],
  thrown: {},
  unfinished: [],
  marks: [],
  names: [],
  instances: [],
  steps: [],
};

/** A view is made when its tab is first opened. @typedef {[string, () => View]} Tab */

/** @param {Store} store @param {ViewData} data @returns {View} */
function scriptView(store, data) {
  if (data.kind === "table") return tableView(store, data);
  if (data.kind === "picture") return pictureView(store, data);
  if (data.kind === "text") return textView(data);
  const calls = new Calls(data.calls);
  rankClasses(calls);
  return profileView(store, calls, data);
}

/** @param {Tab[]} tabs @returns {View} */
function tabsView(tabs) {
  /** @type {View[]} */
  const made = [];
  let current = 0;
  const body = el("div", { className: "stack", role: "tabpanel" });
  const buttons = tabs.map(([title], index) => {
    const tab = button(title, () => {
      current = index;
      update();
    });
    return Object.assign(tab, { role: "tab" });
  });
  function update() {
    const view = (made[current] ??= tabs[current][1]());
    buttons.forEach((tab, index) => (tab.ariaSelected = String(index === current)));
    if (body.firstChild !== view.element) fill(body, [view.element]);
    view.update();
  }
  return {
    element: el("section", "stack", el("nav", { role: "tablist" }, ...buttons), body),
    update,
  };
}

/** @param {Trace} trace */
function summaryOf({ calls, data, taskCount }) {
  const merged = calls.data.merged.reduce((sum, count) => sum + count, 0);
  const all = calls.data.merged.reduce((sum, count) => sum + (count || 1), 0);
  const objects = data.instances.reduce((sum, { count = 1 }) => sum + count, 0);
  const parts = [
    taskCount && counted(taskCount, "task"),
    data.lanes.length && counted(data.lanes.length, "thread"),
    all && counted(all, "call") + (merged ? ` (${formatShare(merged, all)} merged)` : ""),
    objects && counted(objects, "object"),
    data.marks.length && counted(data.marks.length, all ? "other event" : "event"),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** @param {PageData} page */
function show(page) {
  document.title = page.title;
  const trace = new Trace(page.trace ?? NO_TRACE);
  const store = new Store(trace);
  const { calls, data } = trace;
  rankClasses(calls);

  /** @type {Tab[]} */
  const tabs = [];
  if (calls.length > 0) tabs.push(["Call tree", () => profileView(store, calls)]);
  if (data.instances.length > 0) {
    tabs.push(
      ["Histogram", () => instancesView(store)],
      ["References", () => referencesView(store)],
    );
  }
  for (const view of page.views) tabs.push([view.title, () => scriptView(store, view)]);

  const slices = calls.length > 0 ? slicesView(store) : null;
  const execution = calls.length + data.marks.length > 0 ? new Execution(store) : null;
  const tabbed = tabs.length > 0 ? tabsView(tabs) : null;
  const details = execution || data.instances.length > 0 ? detailsView(store) : null;
  const nothing = page.trace ? "No event was kept." : "The script showed nothing.";
  fill(document.body, [
    el("header", {}, el("h1", {}, page.title), el("span", { id: "summary" }, summaryOf(trace))),
    page.warnings.length > 0 && el("pre", { id: "warnings" }, page.warnings.join("\n")),
    slices?.element,
    execution?.element,
    el(
      "main",
      {},
      tabbed?.element,
      details?.element,
      !tabbed && !execution && el("p", "empty", nothing),
    ),
  ]);

  store.onChange = () => {
    hideTooltip();
    for (const view of [slices, execution, tabbed, details]) view?.update();
  };
  store.onChange();
  onThemeChange(store.onChange);
  addEventListener("keydown", ({ key }) => key === "Escape" && store.select(null));
}

show(JSON.parse(document.getElementById("data")?.textContent ?? ""));
