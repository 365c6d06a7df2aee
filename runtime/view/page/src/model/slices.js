// The list of slices as the page's address holds it, and what each of them measures.

/** @import { Measure, Region } from "#page/model/measure.js" */
/** @import { Query } from "#page/model/selection.js" */
/** @import { Trace } from "#page/model/trace.js" */
import { intersect, measure } from "#page/model/measure.js";
import { resolve } from "#page/model/selection.js";
import { ALWAYS, TimeSet } from "#page/model/times.js";

/**
 * A slice is what all of its parts have in common.
 * @typedef {{query: Query, callees: boolean}} Part
 * @typedef {{name: string, parts: Part[], excluded?: boolean}} Slice
 */

/** @type {Slice} */
export const EVERYTHING = { name: "Everything", parts: [] };

const MEASURES_KEPT = 6;

/** `name`, with a number after it if a slice has it already.
 * @param {string} name @param {Slice[]} slices */
export function unusedName(name, slices) {
  const names = new Set(slices.map((slice) => slice.name));
  let unused = name;
  for (let number = 2; names.has(unused); number++) unused = `${name} (${number})`;
  return unused;
}

/** The times that a slice's ranges leave of the plain or the folded layout.
 * @param {Slice} slice @param {Slice[]} slices @param {boolean} folded */
export function windowOf(slice, slices, folded) {
  const setsOf = (/** @type {Slice} */ { parts }) =>
    parts.map(({ query }) =>
      "range" in query && Boolean(query.folded) === folded ? TimeSet.of([query.range]) : null,
    );
  const common = (/** @type {(TimeSet | null)[]} */ sets) =>
    sets.reduce((/** @type {TimeSet} */ all, set) => (set ? all.and(set) : all), ALWAYS);
  const holes = slices.filter(({ excluded }) => excluded).map(setsOf);
  return holes
    .filter((sets) => sets.every(Boolean))
    .reduce((rest, sets) => rest.without(common(sets)), common(setsOf(slice)));
}

/** Gives the same measure for the same slices, so that views can tell when nothing has changed. */
export class Measures {
  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    /** The one used last comes last. @type {Map<string, Measure>} */
    this.kept = new Map();
  }

  /** @param {Part[]} parts */
  region(parts) {
    const regions = parts.map(({ query, callees }) => {
      const { mask, times } = resolve(this.trace, query);
      return times ? { times } : { mask: callees ? this.trace.calls.withCallees(mask) : mask };
    });
    return regions.reduce(intersect, /** @type {Region} */ ({}));
  }

  /** @param {Part[]} parts @param {Slice[]} slices of which the excluded ones are taken out */
  of(parts, slices) {
    const holes = slices.filter(({ excluded }) => excluded).map((slice) => slice.parts);
    const key = JSON.stringify([parts, holes]);
    const measured =
      this.kept.get(key) ??
      measure(
        this.trace.calls,
        this.region(parts),
        holes.map((hole) => this.region(hole)),
      );
    this.kept.delete(key);
    this.kept.set(key, measured);
    if (this.kept.size > MEASURES_KEPT) this.kept.delete([...this.kept.keys()][0]);
    return measured;
  }
}
