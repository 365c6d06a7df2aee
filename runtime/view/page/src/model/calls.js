// The calls of a trace or of a tree, in columns: there may be half a million.

/** @import { CallsData } from "#page/data.js" */
/** @import { Range } from "#page/model/times.js" */

/**
 * Where calls lie in time. `rows[lane][depth]` lists them from left to right.
 * @typedef {{start: ArrayLike<number>, time: ArrayLike<number>, rows: number[][][]}} Layout
 */

export class Calls {
  /** @param {CallsData} data @param {number[]} laneSizes */
  constructor(data, laneSizes = [data.depth.length]) {
    this.data = data;
    this.length = data.depth.length;
    this.laneCount = laneSizes.length;
    this.lane = new Int32Array(this.length);
    /** -1 for an outermost call. */
    this.parent = new Int32Array(this.length);
    /** One past the last call that a call makes, directly or not. */
    this.end = Int32Array.from(data.depth, (_, call) => call + 1);

    let first = 0;
    laneSizes.forEach((size, lane) => this.lane.fill(lane, first, (first += size)));
    /** @type {number[]} */
    const open = [];
    data.depth.forEach((depth, call) => {
      open[depth] = call;
      this.parent[call] = depth > 0 ? open[depth - 1] : -1;
    });
    for (let call = this.length - 1; call >= 0; call--) {
      const parent = this.parent[call];
      if (parent >= 0) this.end[parent] = Math.max(this.end[parent], this.end[call]);
    }
    this.layout = this.arrange(data.gap, data.time);
  }

  /** @param {number} call */
  method(call) {
    return this.data.methods[this.data.method[call]];
  }

  /** How many calls an entry stands for. @param {number} call */
  count(call) {
    return this.data.merged[call] || 1;
  }

  /** @param {number} call */
  children(call) {
    const children = [];
    for (let child = call + 1; child < this.end[call]; child = this.end[child])
      children.push(child);
    return children;
  }

  /**
   * @param {ArrayLike<number>} gap @param {ArrayLike<number>} time @param {Uint8Array} [hidden]
   * @returns {Layout}
   */
  arrange(gap, time, hidden) {
    const start = new Float64Array(this.length);
    /** @type {number[][][]} */
    const rows = Array.from({ length: this.laneCount }, () => []);
    const cursor = [0];
    for (let call = 0; call < this.length; call++) {
      if (this.lane[call] !== this.lane[call - 1]) cursor[0] = 0;
      if (hidden?.[call]) continue;
      const depth = this.data.depth[call];
      start[call] = cursor[depth + 1] = cursor[depth] + gap[call];
      cursor[depth] = start[call] + time[call];
      (rows[this.lane[call]][depth] ??= []).push(call);
    }
    return { start, time, rows };
  }

  /** @param {(call: number) => unknown} test */
  mask(test) {
    const mask = new Uint8Array(this.length);
    for (let call = 0; call < this.length; call++) if (test(call)) mask[call] = 1;
    return mask;
  }

  /** @param {(name: string) => boolean} test */
  named(test) {
    const fits = this.data.methods.map(({ name }) => test(name));
    return this.mask((call) => fits[this.data.method[call]]);
  }

  /** @param {Uint8Array} mask */
  withCallees(mask) {
    const wider = mask.slice();
    for (let call = 0; call < this.length; call++) {
      if (this.parent[call] >= 0) wider[call] |= wider[this.parent[call]];
    }
    return wider;
  }
}

/** @param {Omit<Layout, "rows">} layout @param {number} stripe @returns {Range} */
export function rangeIn({ start, time }, stripe) {
  return [start[stripe], start[stripe] + time[stripe]];
}

/**
 * The first position in `row`, from `low` on, whose stripe ends after `moment`.
 * @param {Omit<Layout, "rows">} layout @param {number[]} row @param {number} moment
 */
export function firstEndingAfter({ start, time }, row, moment, low = 0) {
  let high = row.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (start[row[middle]] + time[row[middle]] > moment) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * The stripe of `row` that is within `slack` of `moment`, or -1.
 * @param {Omit<Layout, "rows">} layout @param {number[] | undefined} row @param {number} moment
 */
export function stripeAt(layout, row = [], moment, slack = 0) {
  for (const reach of [0, slack]) {
    const stripe = row[firstEndingAfter(layout, row, moment - reach)];
    if (stripe !== undefined && layout.start[stripe] <= moment + reach) return stripe;
  }
  return -1;
}
