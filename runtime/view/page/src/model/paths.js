// The calling-context tree: calls grouped by the names that lead to them.

/** @import { Calls } from "#page/model/calls.js" */
/** @import { Measure } from "#page/model/measure.js" */

/** @typedef {Pick<Measure, "calls" | "self" | "total">} Totals by path */

/**
 * A line of a call tree. It sums up the paths in `origins`. Going bottom-up, `cursors` has for each
 * of them the caller that the line names.
 * @typedef {{key: string, name: string, origins: number[], cursors: number[]}} Branch
 */

export class Paths {
  /** Path 0 is the empty one. @param {Calls} calls */
  constructor(calls) {
    this.name = [""];
    this.parent = [-1];
    /** @type {Map<string, number>[]} */
    this.children = [new Map()];
    this.ofCall = new Int32Array(calls.length);
    for (let call = 0; call < calls.length; call++) {
      const parent = calls.parent[call] < 0 ? 0 : this.ofCall[calls.parent[call]];
      const { name } = calls.method(call);
      let path = this.children[parent].get(name);
      if (path === undefined) {
        path = this.name.push(name) - 1;
        this.parent.push(parent);
        this.children.push(new Map());
        this.children[parent].set(name, path);
      }
      this.ofCall[call] = path;
    }
  }

  /** @param {Measure} measured @returns {Totals} */
  totals(measured) {
    const [calls, self, total] = [0, 1, 2].map(() => new Float64Array(this.name.length));
    this.ofCall.forEach((path, call) => {
      calls[path] += measured.calls[call];
      self[path] += measured.self[call];
    });
    for (let path = this.name.length - 1; path > 0; path--) {
      total[path] += self[path];
      total[this.parent[path]] += total[path];
    }
    return { calls, self, total };
  }

  /** Some paths, and all that lead to them or from them. @param {Uint8Array} some */
  through(some) {
    const marked = some.slice();
    for (let path = 1; path < marked.length; path++) marked[path] |= marked[this.parent[path]];
    for (let path = marked.length - 1; path > 0; path--) marked[this.parent[path]] |= marked[path];
    return marked;
  }

  /** The paths that some of these calls lie on, and all that lead to them. @param {Uint8Array} mask */
  leadingTo(mask) {
    const marked = this.marked(mask);
    for (let path = marked.length - 1; path > 0; path--) marked[this.parent[path]] |= marked[path];
    return marked;
  }

  /** The paths that some of these calls lie on. @param {Uint8Array} mask */
  marked(mask) {
    const marked = new Uint8Array(this.name.length);
    this.ofCall.forEach((path, call) => (marked[path] |= mask[call]));
    return marked;
  }

  /** @param {Branch | null} branch @param {Uint8Array} shown @returns {Branch[]} */
  callees(branch, shown) {
    return [...this.children[branch?.origins[0] ?? 0]]
      .filter(([, path]) => shown[path])
      .map(([name, path]) => ({ key: `${path}`, name, origins: [path], cursors: [path] }));
  }

  /** With no branch, every method. @param {Branch | null} branch @param {Uint8Array} shown */
  callers(branch, shown) {
    /** @type {Map<string, Branch>} */
    const byName = new Map();
    const origins = branch?.origins ?? [...this.name.keys()].filter((path) => shown[path]);
    origins.forEach((origin, index) => {
      const cursor = branch ? this.parent[branch.cursors[index]] : origin;
      if (cursor <= 0) return;
      const name = this.name[cursor];
      const key = `${branch?.key}\n${name}`;
      const caller = byName.get(name) ?? { key, name, origins: [], cursors: [] };
      caller.origins.push(origin);
      caller.cursors.push(cursor);
      byName.set(name, caller);
    });
    return [...byName.values()];
  }

  /** Recursion adds no total time. @param {Branch} branch @param {Totals} totals */
  sum({ origins }, totals) {
    const all = new Set(origins);
    const sum = { calls: 0, self: 0, total: 0 };
    for (const path of origins) {
      sum.calls += totals.calls[path];
      sum.self += totals.self[path];
      let outer = origins.length > 1 ? this.parent[path] : 0;
      while (outer > 0 && !all.has(outer)) outer = this.parent[outer];
      if (outer <= 0) sum.total += totals.total[path];
    }
    return sum;
  }
}
