// A script's cloud or graph, whose words and boxes select what they name.

/** @import { Store, View } from "#page/store.js" */
import { choice, el, fill, reveal } from "#page/dom.js";

const SIZES = ["Fit", "Full size"];

/** A word or a box says in its tooltip which name it stands for. @param {Element} part */
function nameOf(part) {
  return (
    part.getAttribute("xlink:title") ?? part.firstChild?.textContent?.replace(/: \S+$/, "") ?? ""
  );
}

/** @param {Store} store @param {string} svg @returns {View} */
export function pictureView(store, svg) {
  const root = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  const frame = el("div", "scroll picture", root);
  const toolbar = el("div", "toolbar");
  const parts = /** @type {SVGElement[]} */ ([
    ...frame.querySelectorAll(".node a, g:not([id]):has(> title + text)"),
  ]);
  parts.forEach((part, index) => {
    const select = () => store.select({ name: nameOf(part) });
    part.classList.add("part");
    // The Tab key stops at one of them, and the arrow keys lead to the others.
    Object.assign(part, { role: "button", tabIndex: index > 0 ? -1 : 0, onclick: select });
    part.onkeydown = (event) => {
      const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
      if (step) parts[index + step]?.focus();
      else if (["Enter", " "].includes(event.key)) select();
      else return;
      event.preventDefault();
    };
  });

  /** @type {unknown} */
  let revealed = null;
  function update() {
    const { selection, search } = store;
    const isLit = selection ? (/** @type {string} */ name) => store.isNamed(name) : search;
    const lit = parts.filter((part) => isLit?.(nameOf(part)) ?? true);
    for (const part of parts) part.classList.toggle("paled", !lit.includes(part));
    const size = store.chosen("size", SIZES);
    frame.classList.toggle("fit", size === "Fit");
    fill(toolbar, [
      choice(SIZES, size, (chosen) => store.choose("size", chosen)),
      isLit && lit.length === 0 && el("span", "note", "Not in the picture."),
    ]);
    if (isLit && revealed !== (selection ?? search)) reveal(frame, lit);
    revealed = selection ?? search;
  }
  return { element: el("div", "stack", toolbar, frame), update };
}
