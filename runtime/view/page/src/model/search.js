// Matches what a person types against names, as the page shows them or in full.

import { shortName } from "#page/format.js";

/** @typedef {(text: string) => boolean} Search */

/** A regular expression in which only `*` is special. @param {string} text */
export function wildcards(text) {
  return text.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*");
}

/** A constructor is shown as `new Shop$Cart` and as `new Cart`. @param {string} name */
export function spellings(name) {
  if (!name.endsWith(".<init>")) return [name];
  const short = shortName(name);
  return [name, short, short.replace(/ \S*\$(?=.)/, " ")];
}

/** Finds `text` anywhere, in any case. Null if it is blank.
 * @param {string} text @returns {Search | null} */
export function searchFor(text) {
  const parts = text.trim().toLowerCase().split("*");
  if (!text.trim()) return null;
  const holds = (/** @type {string} */ spelling) => {
    const lower = spelling.toLowerCase();
    let from = 0;
    return parts.every((part) => {
      const at = lower.indexOf(part, from);
      from = at + part.length;
      return at >= 0;
    });
  };
  return (name) => spellings(name).some(holds);
}
