// The tabs that the data can fill, each with the table that goes beside it.

/** @import { ViewData } from "#page/data.js" */
/** @import { Rows } from "#page/model/rows.js" */
/** @import { Search } from "#page/model/search.js" */
/** @import { Store, View } from "#page/store.js" */
import { rankClasses } from "#page/colours.js";
import { button, el, fill, keyed, showOnly } from "#page/dom.js";
import { formatCount } from "#page/format.js";
import { Calls } from "#page/model/calls.js";
import { remembered } from "#page/remembered.js";
import { histogramTab } from "#page/views/instances.js";
import { eventsTab, methodsOf, threadsTab } from "#page/views/lists.js";
import { pictureView } from "#page/views/picture.js";
import { profileView } from "#page/views/profile.js";
import { referencesTab } from "#page/views/references.js";
import { linesMatching, tableView, textView } from "#page/views/results.js";

/**
 * Its views are made when it is first opened.
 * @typedef {object} Tab
 * @property {string} title
 * @property {(search: Search) => number} matches
 * @property {() => View} view
 * @property {() => View} [table]
 */

/** One of a script's views. @typedef {{view: ViewData, rows: Rows | null}} Result */

/** @param {Store} store @returns {Tab[]} */
export function traceTabs(store) {
  const { calls, data } = store.trace;
  const methods = methodsOf(store);
  const table = calls.length > 0 ? remembered(methods.view) : undefined;
  const view = () => profileView(store, calls);
  const tabs = [
    calls.length > 0 && { title: "Call tree", matches: methods.matches, view },
    data.instances.length > 0 && histogramTab(store),
    data.instances.length > 0 && referencesTab(store),
    data.lanes.length > 1 && calls.length > 0 && threadsTab(store),
    data.marks.length + Object.keys(data.thrown).length > 0 && eventsTab(store),
  ];
  return tabs.flatMap((tab) => (tab ? [{ ...tab, table }] : []));
}

/** @param {Store} store @param {Result} result @returns {Tab} */
export function scriptTab(store, { view: data, rows }) {
  const { title } = data;
  const matches = (/** @type {Search} */ search) =>
    (rows?.matching(search) ?? linesMatching("text" in data ? data.text : "", search)).length;
  if (data.kind === "table" && rows) {
    return { title, matches, view: () => tableView(store, rows, { limit: data.limit }) };
  }
  const view = () => {
    if (data.kind === "picture") return pictureView(store, data.svg);
    if (!("calls" in data)) return textView(store, "text" in data ? data.text : "");
    const calls = new Calls(data.calls);
    rankClasses(calls);
    return profileView(store, calls, data);
  };
  return {
    title,
    matches,
    view,
    table: rows ? () => tableView(store, rows, { isBeside: true }) : undefined,
  };
}

/** @param {Store} store @param {Tab[]} tabs @returns {View & {side: HTMLElement}} */
export function tabsView(store, tabs) {
  const made = tabs.map(({ view, table }) => ({
    view: remembered(view),
    table: table && remembered(table),
  }));
  const bar = el("nav", { role: "tablist", hidden: tabs.length === 1 });
  const body = el("div", { className: "stack", role: "tabpanel" });
  const side = el("section", { id: "table", className: "stack" });

  /** @param {Tab} tab @param {number} index */
  function tabButton({ title, matches }, index) {
    const tab = button(title, () => store.change({ tab: index }));
    if (store.search) tab.append(el("span", "badge", formatCount(matches(store.search))));
    return keyed(
      index,
      Object.assign(tab, { role: "tab", ariaSelected: String(index === store.state.tab) }),
    );
  }

  function update() {
    fill(bar, tabs.map(tabButton));
    const { view, table } = made[store.state.tab];
    side.hidden = !table;
    showOnly(body, view().element);
    if (table) showOnly(side, table().element);
    else fill(side, []);
    view().update();
    table?.().update();
  }

  return { element: el("section", "stack", bar, body), side, update };
}
