// The call tree as a table whose lines open.

/** @import { Branch } from "../model/paths.js" */
/** @import { View } from "../store.js" */
/** @import { Profile } from "./profile.js" */
import { classColour } from "../colours.js";
import { button, el, fill, swatch } from "../dom.js";
import { classOf, formatCount, formatShare, formatValue, shortType } from "../format.js";

const LINES_AT_FIRST = 30;
const LINES_PER_STEP = 100;

/** @param {Profile} profile @param {boolean} bottomUp @returns {View} */
export function treeView(profile, bottomUp) {
  const { paths, store, unit } = profile;
  const element = el("div", "scroll");
  /** @type {Set<string>} */
  const open = new Set();
  /** How many lines to show under a branch. @type {Map<string, number>} */
  const limits = new Map();
  /** @type {"calls" | "total" | "self"} */
  let order = bottomUp ? "self" : "total";
  let revealed = store.selection;
  let untouched = !bottomUp;

  /** @param {{branch: Branch}} line */
  function isSelected({ branch }) {
    return branch.origins.some((path) => profile.selected?.[path]);
  }

  /** @param {Branch | null} branch */
  function below(branch) {
    const branches = paths[bottomUp ? "callers" : "callees"](branch, profile.shown);
    const lines = branches.map((each) => ({ branch: each, sum: paths.sum(each, profile.totals) }));
    lines.sort((a, b) => b.sum[order] - a.sum[order]);
    if (lines.length <= LINES_PER_STEP) return lines;
    // What is selected elsewhere must not hide among the lines that are not shown.
    const [first, rest] = [lines.filter(isSelected), lines.filter((line) => !isSelected(line))];
    return lines.slice(0, LINES_PER_STEP).some(isSelected) ? lines : [...first, ...rest];
  }

  /** Opens level by level, as far as fits a screen. */
  function openFirstLevels() {
    const queue = below(null);
    for (const { branch } of queue) {
      const lines = below(branch);
      if (queue.length + lines.length > LINES_AT_FIRST) continue;
      open.add(branch.key);
      queue.push(...lines);
    }
  }

  /** Opens the way to the heaviest selected path. @param {Uint8Array} selected */
  function reveal(selected) {
    const { total } = profile.totals;
    let heaviest = 0;
    selected.forEach((bit, path) => {
      if (bit && profile.shown[path] && (!heaviest || total[path] > total[heaviest]))
        heaviest = path;
    });
    for (let path = paths.parent[heaviest]; path > 0; path = paths.parent[path])
      open.add(`${path}`);
  }

  /** @param {ReturnType<typeof below>[number]} line @param {number} level */
  function row({ branch, sum }, level) {
    const whole = profile.totals.total[0];
    const other = profile.compared && paths.sum(branch, profile.compared);
    const change = other ? sum.total - other.total : 0;
    const opens = bottomUp
      ? branch.cursors.some((path) => paths.parent[path] > 0)
      : paths.callees(branch, profile.shown).length > 0;
    const toggle = button("", (event) => {
      event.stopPropagation();
      if (!open.delete(branch.key)) open.add(branch.key);
      draw();
    });
    Object.assign(toggle, { className: "toggle", disabled: !opens, ariaLabel: "Open or close" });
    toggle.ariaExpanded = String(open.has(branch.key));
    const type = classOf(branch.name);
    const prefix = type.slice(0, type.length - shortType(type).length);
    const share = (/** @type {number} */ part) =>
      el(
        "td",
        { className: "share", style: `--share: ${formatShare(part, whole)}` },
        formatShare(part, whole),
      );
    const onclick = () => profile.select(branch);
    return el(
      "tr",
      { className: isSelected({ branch }) ? "selected" : "", onclick },
      profile.hasCalls && el("td", "calls", formatCount(sum.calls)),
      el("td", "total", formatValue(sum.total, unit)),
      share(sum.total),
      el("td", "self", formatValue(sum.self, unit)),
      share(sum.self),
      other && el("td", "other first", formatCount(other.calls)),
      other && el("td", "other", formatValue(other.total, unit)),
      other &&
        el(
          "td",
          change > 0 ? "worse" : "better",
          change !== 0 && (change > 0 ? "+" : "−") + formatValue(Math.abs(change), unit),
        ),
      el(
        "td",
        { className: "name", style: `--level: ${level}` },
        toggle,
        swatch(classColour(type)),
        el("span", "faint", prefix),
        branch.name.slice(prefix.length),
      ),
    );
  }

  /** Without recursion, since a trace may be thousands of calls deep. */
  function rows() {
    const done = [];
    /** @type {(HTMLElement | {line: ReturnType<typeof below>[number], level: number})[]} */
    const pending = [];
    const queueBelow = (/** @type {Branch | null} */ branch, level = 0) => {
      const lines = below(branch);
      const key = branch?.key ?? "";
      const limit = limits.get(key) ?? LINES_PER_STEP;
      const showMore = () => {
        limits.set(key, limit * 2);
        draw();
      };
      if (lines.length > limit) {
        const more = button(
          `Show more of the other ${formatCount(lines.length - limit)}`,
          showMore,
          "link",
        );
        pending.push(el("tr", {}, el("td", { colSpan: 9, className: "more" }, more)));
      }
      for (const line of lines.slice(0, limit).reverse()) pending.push({ line, level });
    };
    queueBelow(null);
    for (let next = pending.pop(); next; next = pending.pop()) {
      done.push("line" in next ? row(next.line, next.level) : next);
      if ("line" in next && open.has(next.line.branch.key))
        queueBelow(next.line.branch, next.level + 1);
    }
    return done;
  }

  /** @param {string} label @param {typeof order} key */
  function sortable(label, key, colSpan = 1) {
    const sort = () => {
      order = key;
      draw();
    };
    return el(
      "th",
      { colSpan, ariaSort: order === key ? "descending" : null },
      button(label, sort, "plain"),
    );
  }

  function draw() {
    const other = profile.compared && store.other?.name;
    const head = el(
      "tr",
      {},
      profile.hasCalls && sortable("Calls", "calls"),
      sortable("Total", "total", 2),
      sortable("Self", "self", 2),
      other && el("th", { colSpan: 2, className: "other first" }, `In “${other}”`),
      other && el("th", {}, "Difference"),
      el("th", "name", bottomUp ? "Method, then its callers" : "Method, then what it calls"),
    );
    const body = el("tbody");
    fill(body, rows());
    const empty = !body.firstChild && el("p", "empty", "No calls to show.");
    fill(element, [el("table", "tree", el("thead", {}, head), body), empty]);
  }

  function update() {
    if (untouched) openFirstLevels();
    untouched = false;
    const isNew = store.selection !== revealed && !element.matches(":hover");
    if (isNew && profile.selected && !bottomUp) reveal(profile.selected);
    revealed = store.selection;
    draw();
    if (isNew) element.querySelector(".selected td")?.scrollIntoView({ block: "nearest" });
  }

  return { element, update };
}
