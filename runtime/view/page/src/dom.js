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
  for (const child of children) if (child) element.append(child);
  return element;
}

/** Marks what stands for the same thing each time that it is built.
 * @template {HTMLElement} Kind @param {string | number} key @param {Kind} element */
export function keyed(key, element) {
  element.dataset.key = String(key);
  return element;
}

/** @param {Element} element */
function identity(element) {
  const label = element.matches("[data-key]") ? "" : (element.ariaLabel ?? element.textContent);
  return `${element.closest("[data-key]")?.getAttribute("data-key")} ${label}`;
}

/** @param {Element} element @returns {HTMLElement[]} */
function focusable(element) {
  return [...element.querySelectorAll(/** @type {"button"} */ ("button, input, [tabindex]"))];
}

/** Replaces an element's children. The focus goes to what takes the place of that which had it.
 * @param {HTMLElement} element @param {Child[]} children */
export function fill(element, children) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const place = element.contains(focused) ? focusable(element).indexOf(focused) : -1;
  const before = place >= 0 && identity(focused);
  element.replaceChildren();
  for (const child of children) if (child) element.append(child);
  if (!before) return;
  const all = focusable(element);
  const heir = all.find((each) => identity(each) === before) ?? all[place] ?? all.at(-1);
  if (!heir) element.tabIndex = -1;
  (heir ?? element).focus({ preventScroll: true });
}

/** Leaves `child` as the only one. @param {HTMLElement} element @param {HTMLElement} child */
export function showOnly(element, child) {
  if (element.firstChild !== child) fill(element, [child]);
}

/** Scrolls to the first of `parts`, unless one can be seen.
 * @param {HTMLElement} scroller @param {Element[]} parts */
export function reveal(scroller, parts) {
  const frame = scroller.getBoundingClientRect();
  const top = frame.top + (scroller.querySelector("thead")?.offsetHeight ?? 0);
  const isSeen = (/** @type {Element} */ part) => {
    const box = part.getBoundingClientRect();
    const middle = (box.top + box.bottom) / 2;
    return (
      top < middle && middle < frame.bottom && box.right > frame.left && box.left < frame.right
    );
  };
  if (!parts.some(isSeen)) parts[0]?.scrollIntoView({ block: "center", inline: "nearest" });
}

/** @param {string} label @param {(event: MouseEvent) => void} onclick */
export function button(label, onclick, className = "") {
  return el("button", { type: "button", className, onclick }, label);
}

/** @param {string} text @param {(checked: boolean) => void} onChange */
export function checkbox(text, onChange) {
  const input = el("input", { type: "checkbox", onchange: () => onChange(input.checked) });
  return { input, label: el("label", {}, input, text) };
}

/**
 * A row of buttons of which one is pressed.
 * @template {string} Choice
 * @param {Choice[]} choices @param {Choice} pressed @param {(choice: Choice) => void} onChoose
 */
export function choice(choices, pressed, onChoose) {
  const buttons = choices.map((label) =>
    Object.assign(
      button(label, () => onChoose(label)),
      { ariaPressed: String(label === pressed) },
    ),
  );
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
