// What the page of all queues and that of all streams have in common.

import { fill } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { button, figure, heading, scanNote, tile, tiles } from "../ui/parts.js";
import { longTable } from "../ui/table.js";

/**
 * @template {{ name: string }} Row
 * @param {import("../ui/parts.js").Visit} visit
 * @param {object} options
 * @param {string} options.title
 * @param {boolean} options.stream
 * @param {import("../ui/table.js").Column<Row>[]} options.columns
 * @param {string} options.sort the first order
 * @param {Record<string, string>} options.totals the name of each figure that has a tile, by its label
 * @param {() => import("../lib/dom.js").Child} options.ifEmpty
 * @param {() => void} options.publish
 */
export function censusPage(visit, { title, stream, columns, sort, totals, ifEmpty, publish }) {
  const figures = tiles();
  const rows = longTable(visit, {
    endpoint: "queues",
    request: { stream },
    noun: title.toLowerCase(),
    columns,
    identify: (row) => row.name,
    sort,
    ifEmpty,
    loaded(answer) {
      const sums = Object.entries(totals).map(([label, field]) => tile(label, figure(answer.totals[field])));
      fill(figures, tile(title, count(answer.count)), ...sums, tile("Dead letters", figure(answer.totals.dead, "bad")));
      return scanNote(answer.scan);
    },
  });
  return [heading(title, {}, button("Publish a test message", () => publish(), "primary")), figures, rows];
}
