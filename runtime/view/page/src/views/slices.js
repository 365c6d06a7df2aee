// The filter, and the list of slices.

/** @import { Slice } from "#page/model/slices.js" */
/** @import { Store, View } from "#page/store.js" */
import { button, checkbox, el, fill, keyed } from "#page/dom.js";
import { FILTERS } from "#page/model/filter.js";
import { unusedName } from "#page/model/slices.js";
import { sizeOf } from "#page/views/facts.js";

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
  function oninput() {
    const filled = inputs.filter(({ value }) => value.trim());
    const filter = Object.fromEntries(filled.map(({ name, value }) => [name, value]));
    store.select(filled.length > 0 ? { filter } : null, "filter");
  }
  function update() {
    const { selected } = store.state;
    for (const input of inputs) {
      const text = (selected && "filter" in selected && selected.filter[input.name]) || "";
      if (input.value !== text) input.value = text;
      input.ariaInvalid = String(
        Boolean(text) && !FILTERS[input.name].read(text.trim(), store.trace),
      );
    }
  }
  return { element: el("span", { className: "filter", oninput }, ...inputs), update };
}

/** The second click of a double one would hit whatever the first moved under the pointer.
 * @param {string} label @param {() => void} act @param {boolean} [pressed] */
function control(label, act, pressed) {
  const control = button(label, ({ detail }) => detail > 1 || act());
  control.ariaPressed = pressed === undefined ? null : String(pressed);
  return control;
}

/** @param {Store} store @param {Slice} slice @param {number} index */
function chip(store, slice, index) {
  const { current, other } = store;
  const { slices } = store.state;
  /** @param {Partial<Slice>} changes @param {Slice} first @param {Slice} [second] */
  function edit(changes, first, second) {
    const edited = { ...slice, ...changes };
    const swap = (/** @type {Slice | undefined} */ each) => (each === slice ? edited : each);
    store.setSlices(slices.with(index, edited), swap(first), swap(second));
  }
  const included = { excluded: undefined };
  // To measure over the slice that is compared swaps the two.
  const name = control(
    slice.name,
    () => edit(included, slice, slice === other ? current : other),
    slice === current,
  );
  Object.assign(name, { className: "name", title: slice.name });
  const rename = control("rename", () => {
    const input = el("input", { value: slice.name, ariaLabel: "The slice's name" });
    const finish = (/** @type {string} */ text) => {
      input.onblur = null;
      edit(
        { name: unusedName(text.trim() || slice.name, slices.toSpliced(index, 1)) },
        current,
        other,
      );
    };
    // After the focus has arrived elsewhere, so that it is kept there.
    input.onblur = () => setTimeout(() => input.isConnected && finish(input.value));
    input.onkeydown = (event) => {
      if (!["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
      finish(event.key === "Enter" ? input.value : "");
    };
    name.replaceWith(input);
    input.focus();
    input.select();
  });
  const compare = control(
    "compare",
    () => edit(included, current, slice === other ? undefined : slice),
    slice === other,
  );
  const exclude = control(
    "exclude",
    () => edit({ excluded: !slice.excluded }, current, other),
    Boolean(slice.excluded),
  );
  const remove = control("×", () => store.setSlices(slices.toSpliced(index, 1), current, other));
  remove.ariaLabel = "Remove the slice";
  const own = index > 0 ? [exclude, rename, remove] : [];
  return keyed(
    slice.name,
    el(
      "span",
      slice.excluded ? "chip excluded" : "chip",
      name,
      slice !== current && compare,
      ...own,
    ),
  );
}

/** @param {Store} store @returns {View} */
export function slicesView(store) {
  const filter = filterView(store);
  const make = button("Make slice", () => store.slice(), "primary");
  make.title = "Measure everything over the selection";
  const callees = checkbox("with callees", (checked) => store.change({ callees: checked }));
  const chips = el("span", "chips");
  const summary = el("span", { id: "measured", className: "hint" });

  function update() {
    filter.update();
    // Unlike `disabled`, this leaves it the focus.
    make.ariaDisabled = String(!store.proposal());
    callees.input.checked = store.state.callees;
    fill(
      chips,
      store.state.slices.map((slice, index) => chip(store, slice, index)),
    );
    const why = store.measured.estimated ? ": the range has merged calls" : "";
    summary.textContent = sizeOf(store.trace, store.measured) + why;
  }

  const element = el(
    "div",
    { id: "slices" },
    el("div", "toolbar", el("h2", {}, "Select"), filter.element, make, callees.label),
    el("div", "toolbar", el("h2", {}, "Measure"), chips, summary),
  );
  return { element, update };
}
