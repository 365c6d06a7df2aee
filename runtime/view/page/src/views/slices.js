// The filter, and the list of slices.

/** @import { Slice } from "../model/measure.js" */
/** @import { Store, View } from "../store.js" */
import { button, checkbox, el, fill } from "../dom.js";
import { counted, formatTime } from "../format.js";
import { FILTERS } from "../model/filter.js";
import { sumOver } from "../model/measure.js";

/** Selects the calls that fit every field. @param {Store} store @returns {View} */
function filterView(store) {
  const inputs = Object.entries(FILTERS).map(([name, { example }]) =>
    el("input", {
      name,
      placeholder: name,
      title: `Such as ${example}`,
      ariaLabel: `Filter by ${name}`,
      spellcheck: false,
    }),
  );
  /** The selection that the fields made. */
  let own = store.selection;
  let applying = false;
  function oninput() {
    const filled = inputs.filter(({ value }) => value.trim());
    for (const input of inputs) input.ariaInvalid = null;
    const tests = filled.flatMap((input) => {
      const test = FILTERS[input.name].read(input.value.trim(), store.trace);
      input.ariaInvalid = String(!test);
      return test ?? [];
    });
    const label = filled.map(({ name, value }) => `${name} ${value.trim()}`).join(", ");
    applying = true;
    if (tests.length === 0 || tests.length < filled.length) store.select(null);
    else store.selectCalls(label, (call) => tests.every((test) => test(call)));
    [own, applying] = [store.selection, false];
  }
  function update() {
    if (applying || store.selection === own) return;
    for (const input of inputs) Object.assign(input, { value: "", ariaInvalid: null });
  }
  return {
    element: el("span", { className: "filter", role: "search", oninput }, ...inputs),
    update,
  };
}

/** @param {Store} store @returns {View} */
export function slicesView(store) {
  const filter = filterView(store);
  let withCallees = true;
  const make = button("Make slice", () => store.slice(withCallees), "primary");
  make.title = "Measure everything over the selection";
  const chips = el("span", "chips");
  const summary = el("span", { id: "measured", className: "hint" });

  /** @param {string} label @param {boolean} pressed @param {() => void} change */
  function control(label, pressed, change) {
    const control = button(label, () => {
      change();
      store.remeasure();
    });
    control.ariaPressed = String(pressed);
    return control;
  }

  /** @param {Slice} slice @param {number} index */
  function chip(slice, index) {
    const name = control(slice.name, slice === store.current, () => {
      [slice.excluded, store.current] = [false, slice];
    });
    name.className = "name";
    const rename = () => {
      const input = el("input", { value: slice.name, ariaLabel: "The slice's name" });
      input.onblur = () => {
        input.onblur = null;
        slice.name = input.value.trim() || slice.name;
        store.onChange();
      };
      input.onkeydown = ({ key }) => {
        if (key === "Enter") input.blur();
      };
      name.replaceWith(input);
      input.select();
    };
    const compare = control("compare", slice === store.other, () => {
      [slice.excluded, store.other] = [false, slice === store.other ? null : slice];
    });
    const remove = control("×", false, () => store.slices.splice(index, 1));
    remove.ariaLabel = "Remove the slice";
    return el(
      "span",
      slice.excluded ? "chip excluded" : "chip",
      name,
      slice !== store.current && compare,
      index > 0 && control("exclude", slice.excluded, () => (slice.excluded = !slice.excluded)),
      index > 0 && button("rename", rename),
      index > 0 && remove,
    );
  }

  function update() {
    filter.update();
    make.disabled = !store.selection;
    fill(chips, store.slices.map(chip));
    const { calls, total } = sumOver(store.trace.calls, store.measured);
    const text = `${counted(calls, "call")} in ${formatTime(total)}`;
    summary.textContent = store.measured.estimated
      ? `about ${text}: the range has merged calls`
      : text;
  }

  const callees = checkbox("with callees", withCallees, (checked) => (withCallees = checked));
  const element = el(
    "div",
    { id: "slices" },
    el("div", "toolbar", el("h2", {}, "Select"), filter.element, make, callees),
    el("div", "toolbar", el("h2", {}, "Measure"), chips, summary),
  );
  return { element, update };
}
