// Sets of moments: what a slice of time holds of one lane.

/** From the first moment up to, but not with, the second. @typedef {[number, number]} Range */

export class TimeSet {
  /** @param {number[]} edges in order: where it begins, ends, begins again and so on */
  constructor(edges) {
    this.edges = edges;
    /** How much of the set lies before each edge. */
    this.before = new Float64Array(edges.length);
    for (let edge = 1; edge < edges.length; edge++) {
      this.before[edge] = this.before[edge - 1] + (edge % 2 ? edges[edge] - edges[edge - 1] : 0);
    }
  }

  /** @param {Range[]} ranges */
  static of(ranges) {
    /** @type {number[]} */
    const edges = [];
    for (const [from, to] of ranges.toSorted((a, b) => a[0] - b[0])) {
      const last = edges.length - 1;
      if (last > 0 && from <= edges[last]) edges[last] = Math.max(edges[last], to);
      else if (from < to) edges.push(from, to);
    }
    return new TimeSet(edges);
  }

  /** How many edges lie at or before a moment. @param {number} moment */
  rank(moment) {
    let [low, high] = [0, this.edges.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.edges[middle] > moment) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** @param {number} moment */
  has(moment) {
    return this.rank(moment) % 2 === 1;
  }

  /** @param {number} moment */
  upTo(moment) {
    const edge = this.rank(moment) - 1;
    return edge < 0 ? 0 : this.before[edge] + (edge % 2 ? 0 : moment - this.edges[edge]);
  }

  /** How much of a stretch is in the set. @param {number} start @param {number} time */
  overlap(start, time) {
    return this === ALWAYS ? time : this.upTo(start + time) - this.upTo(start);
  }

  /** @param {TimeSet} other @param {(here: boolean, there: boolean) => boolean} keeps */
  combine(other, keeps) {
    /** @type {number[]} */
    const edges = [];
    for (const edge of Float64Array.from([...this.edges, ...other.edges]).sort()) {
      if (keeps(this.has(edge), other.has(edge)) !== (edges.length % 2 === 1)) edges.push(edge);
    }
    return new TimeSet(edges);
  }

  /** @param {TimeSet} other */
  and(other) {
    return this.combine(other, (here, there) => here && there);
  }

  /** @param {TimeSet} other */
  without(other) {
    return this.combine(other, (here, there) => here && !there);
  }
}

export const ALWAYS = new TimeSet([0, Infinity]);
export const NEVER = new TimeSet([]);
