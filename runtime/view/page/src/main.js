// Lays out the page: the pictures on the left; the table, the selection and its source on the right.

/** @import { PageData, TraceData } from "#page/data.js" */
import { onThemeChange, rankClasses } from "#page/colours.js";
import { el, fill, hideTooltip } from "#page/dom.js";
import { Rows } from "#page/model/rows.js";
import { Trace } from "#page/model/trace.js";
import { Store } from "#page/store.js";
import { detailsView } from "#page/views/details.js";
import { Execution } from "#page/views/execution.js";
import { headerView, notesView } from "#page/views/header.js";
import { slicesView } from "#page/views/slices.js";
import { sourceView } from "#page/views/source.js";
import { scriptTab, tabsView, traceTabs } from "#page/views/tabs.js";

/** @type {TraceData} */
const NO_TRACE = {
  calls: { methods: [], depth: [], method: [], gap: [], time: [], merged: [] },
  lanes: [],
  receivers: [],
  thrown: {},
  unfinished: [],
  handOffs: [],
  marks: [],
  names: [],
  instances: [],
  steps: [],
};

/** @param {string} text */
function show(text) {
  /** @type {PageData} */
  const page = JSON.parse(text);
  document.title = page.title;
  const trace = new Trace(page.trace ?? NO_TRACE);
  const store = new Store(trace, text);
  const { calls, data } = trace;
  rankClasses(calls);

  const results = page.views.map((view) => ({ view, rows: view.table && new Rows(view.table) }));
  const tabs = [...traceTabs(store), ...results.map((result) => scriptTab(store, result))];
  const header = headerView(store, page, tabs);
  const slices = calls.length > 0 ? slicesView(store) : null;
  const execution = calls.length + data.marks.length > 0 ? new Execution(store) : null;
  const tabbed = tabs.length > 0 ? tabsView(store, tabs) : null;
  const details = detailsView(store, results);
  const source = page.source && sourceView(store, page.source);
  const notes = notesView(page);
  const hasSide = Boolean(page.trace || source || tabs.some(({ table }) => table));
  const nothing = page.trace ? "No event was kept." : "The script showed nothing.";
  const side = el("aside", source ? "wide" : "", tabbed?.side, details.element, source?.element);
  fill(document.body, [
    header.element,
    slices?.element,
    el(
      "main",
      {},
      el("div", "stack", execution?.element, tabbed?.element ?? el("p", "empty", nothing)),
      tabbed && hasSide && side,
    ),
    notes,
  ]);

  store.onChange = () => {
    hideTooltip();
    // The panels on the right go first: the table's room depends on theirs.
    for (const view of [header, slices, details, source, execution, tabbed]) view?.update();
  };
  store.restore();
  addEventListener("popstate", () => store.restore());
  onThemeChange(store.onChange);
  addEventListener("keydown", ({ key }) => key === "Escape" && store.select(null));
}

show(document.getElementById("data")?.textContent ?? "");
