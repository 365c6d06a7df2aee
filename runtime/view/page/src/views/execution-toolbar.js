// The controls above the lanes.

/** @import { Lanes } from "#page/canvas/lanes.js" */
/** @import { Surface } from "#page/canvas/surface.js" */
/** @import { Store, View } from "#page/store.js" */
import { button, checkbox, el } from "#page/dom.js";
import { formatTime, shortMethod } from "#page/format.js";
import { rangeIn } from "#page/model/calls.js";

const TASKS_LISTED = 500;
const HELP = `Wheel, + and − zoom; 0 shows all. Drag to pan. Drag on the ruler to select a range.
Shift-click extends the selection, and Ctrl-click adds to it.
Enter selects a call; arrows, PageUp and PageDown move on; Z zooms to it; R selects the range in view.`;

/** @param {Store} store @param {Surface} surface @param {Lanes} lanes @returns {View} */
export function executionToolbar(store, surface, lanes) {
  const { calls, tasks, task: numbers } = store.trace;
  const options = tasks.slice(0, TASKS_LISTED).map((task) => {
    const [name, time] = [shortMethod(calls.method(task).name), formatTime(calls.data.time[task])];
    return new Option(`${numbers[task]}: ${name}, ${time}`, `${task}`);
  });
  const heading = Object.assign(new Option("Go to task…", ""), { disabled: true, selected: true });
  const menu = el("select", { ariaLabel: "Go to a task" }, heading, ...options);
  // It keeps its value while it has the focus, so that the arrow keys step through the tasks.
  menu.onblur = () => (menu.value = "");
  menu.onchange = () => {
    const task = Number(menu.value);
    surface.moveTo(rangeIn(calls.layout, task), 0.02);
    surface.element.scrollTop = lanes.places[calls.lane[task]].top - lanes.places[0].top;
  };
  const folds = checkbox("Fold repeats", (folded) => store.change({ folded }));
  const element = el(
    "div",
    "toolbar",
    el("h2", {}, "Execution"),
    button("Whole run", () => surface.moveTo(surface.extent)),
    options.length > 0 && menu,
    folds.label,
    calls.data.merged.some(Boolean) && el("span", "key", el("i", "swatch hatched"), "merged calls"),
    el("span", { className: "hint", title: HELP }, "Wheel zooms · drag on the ruler selects"),
  );
  return { element, update: () => void (folds.input.checked = store.state.folded) };
}
