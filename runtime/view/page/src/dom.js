// Building the page. Strings only ever become text nodes.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "style"> & {style: string}> | string} properties
 *   or just the class
 * @param {Child[]} children
 */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, children) {
  element.replaceChildren();
  for (const child of children) if (child) element.append(child);
}

/** @param {string} label @param {(event: MouseEvent) => void} onclick */
export function button(label, onclick, className = "") {
  return el("button", { type: "button", className, onclick }, label);
}

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} onChange */
export function checkbox(label, checked, onChange) {
  const input = el("input", { type: "checkbox", checked, onchange: () => onChange(input.checked) });
  return el("label", {}, input, label);
}

/**
 * A row of buttons of which one is pressed, at first the first.
 * @template {string} Choice
 * @param {Choice[]} choices @param {(choice: Choice) => void} onChoose
 */
export function choice(choices, onChoose, pressed = choices[0]) {
  const buttons = choices.map((label) =>
    button(label, (event) => {
      for (const other of buttons) other.ariaPressed = String(other === event.currentTarget);
      onChoose(label);
    }),
  );
  buttons.forEach((each, index) => (each.ariaPressed = String(choices[index] === pressed)));
  return el("span", "choice", ...buttons);
}

/** @param {[string, Child][]} facts those without a value are left out */
export function factList(facts) {
  const known = facts.filter(([, value]) => value);
  return el(
    "dl",
    {},
    ...known.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

/** @param {string} colour */
export function swatch(colour) {
  return el("i", { className: "swatch", style: `background: ${colour}` });
}

const tooltip = el("div", { id: "tooltip", role: "tooltip", hidden: true });

export function hideTooltip() {
  tooltip.hidden = true;
}

/** Shows `children` beside the pointer; with none, hides the tooltip.
 * @param {MouseEvent} event @param {Child[]} children */
export function showTooltip(event, children) {
  fill(tooltip, children);
  tooltip.hidden = children.length === 0;
  document.body.append(tooltip);
  const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  const below = event.clientY + 18;
  const fits = below + tooltip.offsetHeight < innerHeight;
  const top = fits ? below : event.clientY - tooltip.offsetHeight - 10;
  tooltip.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
}
