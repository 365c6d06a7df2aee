// A colour for each class, the same in every view.

/** @import { Calls } from "#page/model/calls.js" */
import { classOf } from "#page/format.js";

/** Neighbours differ most. Red is left to waits and exceptions. */
const HUES = [212, 36, 150, 272, 186, 322, 84, 236, 54, 168, 296, 18];

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

/** @type {Map<string, number>} */
const ranks = new Map();

/** Gives the most distinct colours to the classes that take most room. @param {Calls} calls */
export function rankClasses({ data }) {
  const byMethod = new Float64Array(data.methods.length);
  data.method.forEach((method, call) => (byMethod[method] += data.time[call]));
  /** @type {Map<string, number>} */
  const room = new Map();
  data.methods.forEach(({ name }, method) => {
    room.set(classOf(name), (room.get(classOf(name)) ?? 0) + byMethod[method]);
  });
  for (const [type] of [...room].sort((a, b) => b[1] - a[1])) classColour(type);
}

/** @param {string} type */
export function classColour(type) {
  const rank = ranks.get(type) ?? ranks.size;
  ranks.set(type, rank);
  const shade = [0, 7, -7][Math.floor(rank / HUES.length) % 3];
  const tone = darkScheme.matches ? `40% ${35 + shade / 2}%` : `66% ${77 + shade}%`;
  return `hsl(${HUES[rank % HUES.length]} ${tone})`;
}

/** The style sheet's colours, for a canvas. */
export function theme() {
  const style = getComputedStyle(document.documentElement);
  const [paper, panel, ink, faint, line, accent, alarm, pause] = [
    ...["paper", "panel", "ink", "faint", "line", "accent", "alarm", "pause"],
  ].map((name) => style.getPropertyValue(`--${name}`));
  return { paper, panel, ink, faint, line, accent, alarm, pause };
}

/** @param {() => void} listener */
export function onThemeChange(listener) {
  darkScheme.addEventListener("change", listener);
}
