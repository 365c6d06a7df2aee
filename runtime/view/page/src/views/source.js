// The selected method's source, with the figures that the results have for each line.

/** @import { SourceData } from "#page/data.js" */
/** @import { Store, View } from "#page/store.js" */
import { el, fill } from "#page/dom.js";
import { classOf, formatValue, shortName } from "#page/format.js";
import { remembered } from "#page/remembered.js";

/** How many lines are left in view above the one that is meant. */
const CONTEXT = 3;

/** A class that was not traced tells no lines, so this looks for a declaration.
 * @param {string[]} lines @param {string} name of a method or a class */
function declarationOf(lines, name) {
  const parts = name.replace(/\.<(cl)?init>$/, "").split(/[.$]/);
  const word = parts.findLast((part) => /^[^\W\d]\w*$/.test(part));
  const declares = new RegExp(
    `^\\s*(?!return\\b|throw\\b|else\\b|new\\b)[\\w@<][^=(;"]*(?<!\\bnew)\\s${word}\\b\\s*([({<:]|extends|implements)`,
  );
  // A nested class's method comes after that class's heading.
  const outer = classOf(name).split("$").slice(1).at(-1);
  const heading = new RegExp(
    `\\b(class|interface|enum|record|object)\\s+${outer?.replace(/\W/g, "")}\\b`,
  );
  const from = outer ? lines.findIndex((line) => heading.test(line)) : 0;
  return lines.findIndex((line, index) => index >= from && declares.test(line)) + 1;
}

/** @param {SourceData} source @param {number} file */
function listing({ files, figures }, file) {
  const columns = figures.flatMap(({ heading, unit, values }) => {
    const byLine = new Map(values.filter(([at]) => at === file).map(([, line, it]) => [line, it]));
    const most = [...byLine.values()].reduce(
      (/** @type {number} */ a, b) => Math.max(a, Number(b)),
      0,
    );
    return byLine.size > 0 ? [{ heading, unit, byLine, most }] : [];
  });
  const body = el("tbody");
  files[file].lines.forEach((text, index) => {
    const cells = columns.map(({ unit, byLine, most }) => {
      const value = byLine.get(index + 1);
      const style = `--share: ${(100 * Number(value)) / most}%`;
      return value === undefined
        ? el("td")
        : el("td", { className: "share", style }, formatValue(value, unit));
    });
    body.append(el("tr", {}, ...cells, el("td", "line", `${index + 1}`), el("td", "code", text)));
  });
  const headings = columns.map(({ heading }) => el("th", "figure", heading));
  const head =
    columns.length > 0 && el("thead", {}, el("tr", {}, ...headings, el("th", { colSpan: 2 })));
  const last = columns
    .flatMap(({ byLine }) => [...byLine.keys()])
    .reduce((a, b) => Math.max(a, b), 0);
  return { table: el("table", {}, head, body), rows: body.rows, last };
}

/** @param {Store} store @param {SourceData} source @returns {View} */
export function sourceView(store, source) {
  /** @type {Map<string, {file: number, line: number | null}>} */
  const places = new Map();
  for (const [name, file, line] of source.methods) {
    places.set(classOf(name), { file, line: null }).set(name, { file, line });
  }
  const heading = el("div", "toolbar");
  const frame = el("div", { className: "scroll", tabIndex: 0, ariaLabel: "Source" });
  const element = el("section", { id: "source", className: "stack" }, heading, frame);
  const listingOf = remembered((/** @type {number} */ file) => listing(source, file));

  const show = remembered((/** @type {string=} */ name, /** @type {number=} */ wanted) => {
    const place = name === undefined ? undefined : places.get(name);
    element.classList.toggle("vacant", !place);
    if (name === undefined || !place) {
      const why = name
        ? `--source has no file for ${shortName(name)}.`
        : "Select a method to see its source.";
      fill(heading, [el("span", "faint", why)]);
      return fill(frame, []);
    }
    const { path, lines } = source.files[place.file];
    const { table, rows, last } = listingOf(place.file);
    const known = wanted ?? place.line;
    const line = known ?? declarationOf(lines, name);
    const isOther = Math.max(line, last) > lines.length;
    fill(heading, [
      el("h2", {}, line ? `${path}:${line}` : path),
      !known && line > 0 && el("span", "faint", "found by its name"),
      isOther && el("span", "worse", "This is not the source that ran: it has too few lines."),
    ]);
    if (frame.firstChild !== table) fill(frame, [table]);
    table.querySelector(".selected")?.classList.remove("selected");
    rows[line - 1]?.classList.add("selected");
    const top = rows[Math.max(0, line - 1 - CONTEXT)];
    frame.scrollTo(0, (top?.offsetTop ?? 0) - (table.tHead?.offsetHeight ?? 0));
  });

  return {
    element,
    update: () => show(store.selection?.place?.name, store.selection?.place?.line),
  };
}
