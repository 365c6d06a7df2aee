// Above the views, the title and the search; below them, the folded notes.

/** @import { PageData } from "#page/data.js" */
/** @import { Trace } from "#page/model/trace.js" */
/** @import { Store, View } from "#page/store.js" */
/** @import { Tab } from "#page/views/tabs.js" */
import { el } from "#page/dom.js";
import { counted, formatShare } from "#page/format.js";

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

/** @param {Store} store @param {Tab[]} tabs @param {string[]} notes */
function outcome({ search, state, isLinkStale }, tabs, notes) {
  if (isLinkStale) return "This link is not for these results, so all of them are shown.";
  if (!search) return "";
  const counts = tabs.map((tab) => tab.matches(search));
  const here = counts[state.tab] ?? 0;
  const others = tabs.filter((_, index) => counts[index] > 0).map(({ title }) => title);
  if (notes.some(search)) others.push("the notes below");
  if (here > 0) return counted(here, "match");
  if (others.length > 0) return `No match here; see ${others.join(", ")}.`;
  return `Nothing matches “${state.search.trim()}”.`;
}

/** @param {Store} store @param {PageData} page @param {Tab[]} tabs @returns {View} */
export function headerView(store, page, tabs) {
  const notes = [...page.warnings, ...notesOf(page)];
  const status = el("span", { id: "found", role: "status" });
  const input = el("input", {
    id: "search",
    type: "search",
    placeholder: "Search (press /)",
    ariaLabel: "Search",
    spellcheck: false,
    oninput: () => store.change({ search: input.value, selected: null }, "search"),
    onkeydown(event) {
      if (event.key === "Escape") store.change({ search: "", selected: null });
      if (event.key !== "Enter") return;
      const row = ["aside", "[role=tabpanel]"]
        .map((where) => document.querySelector(`${where} tr[data-key]`))
        .find(Boolean);
      if (row instanceof HTMLElement) {
        row.focus();
        row.click();
      }
    },
  });
  addEventListener("keydown", (event) => {
    if (
      event.key !== "/" ||
      (event.target instanceof Element && event.target.matches("input:read-write"))
    )
      return;
    event.preventDefault();
    input.focus();
    input.select();
  });
  function update() {
    if (input.value !== store.state.search) input.value = store.state.search;
    status.textContent = outcome(store, tabs, notes);
  }
  const summary = el("span", { id: "summary" }, summaryOf(store.trace));
  return { element: el("header", {}, el("h1", {}, page.title), summary, status, input), update };
}

/** Its first line shows while it is folded.
 * @param {string} id @param {string} heading @param {string[]} lines */
function folded(id, heading, lines) {
  const summary = el("summary", {}, el("b", {}, `${heading}:`), " ", el("span", {}, lines[0]));
  return (
    lines.length > 0 && el("details", { id }, summary, el("pre", { tabIndex: 0 }, lines.join("\n")))
  );
}

/** @param {PageData} page */
function notesOf({ note, views }) {
  const ofViews = views.map((view) =>
    view.note && views.length > 1 ? `${view.title}: ${view.note}` : view.note,
  );
  return [note, ...ofViews].flatMap((text) => text?.split("\n") ?? []);
}

/** @param {PageData} page */
export function notesView(page) {
  const [notes, { warnings }] = [notesOf(page), page];
  const count = warnings.filter((line) => !line.startsWith(" ")).length;
  return el(
    "footer",
    {},
    folded(
      "warnings",
      counted(count, "warning"),
      warnings.map((line) => line.replace(/^warning: /, "")),
    ),
    folded("notes", notes.length > 1 ? `Notes, ${counted(notes.length, "line")}` : "Note", notes),
  );
}
