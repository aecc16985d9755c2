// Tables that change under the reader's eyes without losing the focus or a selection.

import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { remember } from "../lib/route.js";
import { button, empty, live } from "./parts.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title empty for a column of buttons
 * @property {(row: Row) => Child} cell
 * @property {boolean} [numeric]
 * @property {string} [sort] the column's name for the broker, if it can sort by it
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {(row: Row) => string} identify
 * @param {(column: Column<Row>) => Child} [title]
 */
export function table(columns, identify, title = (column) => column.title) {
  const look = (/** @type {Column<Row>} */ column) => (column.title === "" ? "buttons" : column.numeric ? "numeric" : undefined);
  const heads = columns.map((column) => h("th", { scope: "col", class: look(column) }, title(column) || h("span", { class: "unseen" }, "Actions")));
  const body = h("tbody");
  const grid = h("table", { hidden: true }, h("thead", {}, h("tr", {}, heads)), body);
  const otherwise = h("div", {}, h("p", { class: "empty muted loading" }, "Loading…"));
  /** @type {Map<string, HTMLTableRowElement>} */
  let shown = new Map();

  /**
   * @param {Row[]} rows
   * @param {Child} ifEmpty
   */
  function show(rows, ifEmpty) {
    const focused = document.activeElement;
    const fresh = new Map();
    for (const row of rows) {
      const tr = shown.get(identify(row)) ?? h("tr", {}, columns.map((column) => h("td", { class: look(column) })));
      columns.forEach((column, i) => fill(tr.cells[i], column.cell(row)));
      fresh.set(identify(row), tr);
    }
    for (const [id, tr] of shown) if (!fresh.has(id)) tr.remove();
    [...fresh.values()].forEach((tr, i) => body.rows[i] === tr || body.insertBefore(tr, body.rows[i] ?? null));
    if (focused instanceof HTMLElement && body.contains(focused)) focused.focus({ preventScroll: true });
    shown = fresh;
    grid.hidden = rows.length === 0;
    fill(otherwise, grid.hidden && ifEmpty);
  }

  return { element: h("div", { class: "table" }, grid, otherwise), heads, show };
}

/** The buttons under a table. They stay focusable at either end, so that the keyboard keeps its place. */
function pager() {
  /** @type {(undefined | false | (() => void))[]} */
  let turns = [];
  const label = h("span", { class: "muted" });
  const buttons = ["Previous", "Next"].map((text, i) => button(text, () => turns[i] && turns[i](), "small"));
  const element = h("footer", { class: "pager", hidden: true }, label, buttons);

  /**
   * @param {string} text
   * @param {typeof turns} previousAndNext
   */
  function show(text, ...previousAndNext) {
    turns = previousAndNext;
    fill(label, text);
    buttons.forEach((b, i) => b.setAttribute("aria-disabled", String(!turns[i])));
    element.hidden = !turns.some(Boolean);
  }
  return { element, show };
}

/**
 * Pages through something that can only say where its next page starts.
 * @param {string} first
 * @param {() => void} reload
 */
export function cursorPager(first, reload) {
  const { element, show } = pager();
  let starts = [first];
  /** @param {string[]} trail */
  const go = (trail) => {
    starts = trail;
    reload();
  };
  return {
    element,
    from: () => starts[starts.length - 1],
    restart: (from = first) => go([from]),
    /** @param {string} next empty on the last page */
    show(next) {
      const at = starts;
      show(`Page ${count(at.length)}`, at.length > 1 && (() => go(at.slice(0, -1))), next !== "" && (() => go([...at, next])));
    },
  };
}

/**
 * Pages through rows that are all here.
 * @param {number} size
 * @param {() => void} reload
 */
export function slicePager(size, reload) {
  const { element, from, restart, show } = cursorPager("0", reload);
  /**
   * @template Row
   * @param {Row[]} rows
   */
  function slice(rows) {
    const start = Number(from());
    if (start > 0 && start >= rows.length) restart();
    show(start + size < rows.length ? String(start + size) : "");
    return rows.slice(start, start + size);
  }
  return { element, restart, slice };
}

const pageSize = 50;

/**
 * A table that the broker searches, sorts and pages. Its state is kept in the URL.
 * @template Row
 * @param {import("./parts.js").Visit} visit
 * @param {object} options
 * @param {string} options.endpoint
 * @param {object} [options.request]
 * @param {string} options.noun what the rows are
 * @param {Column<Row>[]} options.columns
 * @param {(row: Row) => string} options.identify
 * @param {string} options.sort the first order
 * @param {() => Child} options.ifEmpty
 * @param {(answer: any) => Child} [options.loaded] may return a note
 */
export function longTable({ params, signal }, { endpoint, request, noun, columns, identify, sort, ifEmpty, loaded }) {
  const startsAscending = (/** @type {string} */ by) => !columns.find((column) => column.sort === by)?.numeric;
  const by = params.get("sort") ?? sort;
  let query = {
    search: params.get("search") ?? "",
    sort: by,
    ascending: params.has("order") ? params.get("order") === "up" : startsAscending(by),
    offset: Math.trunc(Number(params.get("offset"))) || 0,
  };

  /** @param {Partial<typeof query>} changes */
  function change(changes) {
    query = { ...query, offset: 0, ...changes };
    remember({ search: query.search, sort: query.sort, order: query.ascending ? "up" : "down", offset: String(query.offset || "") });
    reload();
  }

  const rows = table(columns, identify, ({ title, sort }) => {
    if (!sort) return title;
    return button(title, () => change({ sort, ascending: sort === query.sort ? !query.ascending : startsAscending(sort) }));
  });
  const pages = pager();
  const note = h("div", { class: "actions" });
  const label = `Search ${noun}`;
  const search = h("input", { type: "search", value: query.search, placeholder: label, "aria-label": label, spellcheck: "false" });
  search.addEventListener("input", () => change({ search: search.value }));

  const { errors, reload } = live(signal, async () => {
    const asked = query;
    const answer = await call(endpoint, { ...request, ...asked, limit: pageSize }, { signal });
    const { offset, matches } = answer;
    const end = offset + answer.rows.length;
    columns.forEach(({ sort }, i) => (rows.heads[i].ariaSort = sort !== asked.sort ? null : asked.ascending ? "ascending" : "descending"));
    rows.show(answer.rows, answer.scan?.partial ? empty("Scanning…") : asked.search ? empty(`No ${noun} match`, "Try fewer or shorter words.") : ifEmpty());
    pages.show(
      `${count(offset + 1)}–${count(end)} of ${count(matches)}`,
      offset > 0 && (() => change({ offset: offset - pageSize })),
      end < matches && (() => change({ offset: end })),
    );
    fill(note, answer.truncated && h("span", { class: "warn" }, `There are too many ${noun} to list them all.`), loaded?.(answer));
  });
  return h("section", { class: "card", "aria-label": noun }, h("header", {}, search, note), errors, rows.element, pages.element);
}
