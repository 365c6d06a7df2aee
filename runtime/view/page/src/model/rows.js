// The rows of a script's aggregation.

/** @import { TableData } from "#page/data.js" */
/** @import { Search } from "#page/model/search.js" */

/** `a.Shop.add:42` is a line of a method. @param {string} text */
function placeOf(text) {
  const [, name, line] = /^(\S+\.[^\s.:]+):(\d+)$/.exec(text) ?? [];
  return name ? { name, line: Number(line) } : { name: text };
}

export class Rows {
  /** @type {{search: Search | null, rows: number[]} | undefined} */
  #found;

  /** @param {TableData} data */
  constructor(data) {
    this.data = data;
    this.all = [...data.numbers[0].values.keys()];
  }

  /** A key; of a path, its innermost name. @param {number} key @param {number} row */
  name(key, row) {
    const { keys, nodes, names } = this.data;
    return names[nodes.name[keys[key].values[row]]];
  }

  /** A key's names, outermost first. @param {number} key @param {number} row */
  path(key, row) {
    const { keys, nodes, names } = this.data;
    const path = [];
    for (let node = keys[key].values[row]; node >= 0; node = nodes.parent[node]) {
      path.push(names[nodes.name[node]]);
    }
    return path.reverse();
  }

  /** What a key names, and at which line. @param {number} key @param {number} row */
  place(key, row) {
    const [method, line] = this.data.place ?? [-1, -1];
    if (key !== method && key !== line) return placeOf(this.name(key, row));
    return { name: this.name(method, row), line: Number(this.name(line, row)) || undefined };
  }

  /** The rows with a key that fits, anywhere in a path. @param {Search | null} search */
  matching(search) {
    if (!search) return this.all;
    if (this.#found?.search !== search) {
      const { keys, nodes, names } = this.data;
      const named = names.map(search);
      /** @type {boolean[]} */
      const fits = [];
      nodes.name.forEach((name, node) => fits.push(named[name] || fits[nodes.parent[node]]));
      const rows = this.all.filter((row) => keys.some(({ values }) => fits[values[row]]));
      this.#found = { search, rows };
    }
    return this.#found.rows;
  }

  /** The rows that name a method; only those at the line, if there are any.
   * @param {string} name @param {number} [line] */
  at(name, line) {
    const named = this.all.filter(this.naming((each) => each === name));
    const isAtLine = (/** @type {number} */ row) =>
      this.data.keys.some((_, key) => {
        const place = this.place(key, row);
        return place.name === name && place.line === line;
      });
    const atLine = line === undefined ? [] : named.filter(isAtLine);
    return { rows: atLine.length > 0 ? atLine : named, isOfLine: atLine.length > 0 };
  }

  /** A test for rows with a key that names such a thing. @param {(name: string) => boolean} fits */
  naming(fits) {
    const { keys, nodes, names } = this.data;
    const named = names.map((name) => fits(placeOf(name).name));
    return (/** @type {number} */ row) => keys.some(({ values }) => named[nodes.name[values[row]]]);
  }
}
