// Numbers and names as a person reads them.

/** @import { Figure, Unit } from "#page/data.js" */

const TIME_UNITS = ["ns", "µs", "ms", "s"];
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const LARGE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let unit = 0;
  for (; Math.round(Math.abs(value)) >= step && unit + 1 < units.length; unit++) value /= step;
  const size = Math.abs(value);
  return `${value.toFixed(unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

/** @param {number} nanos */
export function formatTime(nanos) {
  return scaled(nanos, 1000, TIME_UNITS);
}

/** @param {number} bytes */
export function formatSize(bytes) {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

/** @param {number} count */
export function formatCount(count) {
  return WHOLE.format(count);
}

/** @param {number} value */
function formatPlain(value) {
  return Math.abs(value) >= 1 ? LARGE.format(value) : String(Number(value.toPrecision(3)));
}

/** @param {Figure} value @param {Unit} unit */
export function formatValue(value, unit) {
  if (typeof value === "string") return value;
  return { ns: formatTime, bytes: formatSize, count: formatPlain }[unit](value);
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/** A moment, with enough digits to tell it from one that is `step` away.
 * @param {number} nanos @param {number} step */
export function formatMoment(nanos, step) {
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(Math.abs(nanos), step, 1)) / 3));
  const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(Math.max(step, 1))));
  return `${(nanos / 1000 ** unit).toFixed(decimals)} ${TIME_UNITS[unit]}`;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  const ending = Math.round(count) === 1 ? "" : /(s|ch)$/.test(noun) ? "es" : "s";
  return `${formatCount(count)} ${noun}${ending}`;
}

/** `a.b.Shop` of `a.b.Shop.add`. @param {string} method */
export function classOf(method) {
  return method.slice(0, Math.max(0, method.lastIndexOf(".")));
}

/** `Shop` of `a.b.Shop`. @param {string} type */
export function shortType(type) {
  return type.replace(/^([a-z][\w]*\.)+(?=[^.])/, "");
}

/** `Shop.add` of `a.b.Shop.add`, and `new Shop` for its constructor. @param {string} method */
export function shortMethod(method) {
  const type = classOf(method);
  const member = method.slice(type.length);
  return member === ".<init>" ? `new ${shortType(type)}` : shortType(type) + member;
}

/** `a.b` of a method or a class in it. Other text has none. @param {string} name */
export function packageOf(name) {
  return /^([a-z]\w*\.)+(?=[A-Z$])/.exec(name)?.[0].slice(0, -1) ?? "";
}

/** For what may be a method, a class or any other text. @param {string} name */
export function shortName(name) {
  const prefix = packageOf(name);
  return name.slice(prefix ? prefix.length + 1 : 0).replace(/^(\S+)\.<init>$/, "new $1");
}
