import { act, literal } from "../lib/api.js";
import { fill } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { keyHref } from "../lib/route.js";
import { ask, input, labelled } from "../ui/dialog.js";
import { delayField, messageField } from "../ui/fields.js";
import { badge, button, empty, figure, heading, name, scanNote, tile, tiles } from "../ui/parts.js";
import { longTable } from "../ui/table.js";

/** @typedef {{ name: string, ready: number, delayed: number, leased: number, dead: number, waiting: number, holdsDeadLetters: boolean }} Queue */

/** @type {import("../ui/table.js").Column<Queue>[]} */
export const queueColumns = [
  { title: "Queue", sort: "name", cell: (q) => [name(q.name, keyHref("list", q.name)), q.holdsDeadLetters && badge("dead letters", "bad")] },
  { title: "Ready", sort: "ready", numeric: true, cell: (q) => figure(q.ready) },
  { title: "Delayed", sort: "delayed", numeric: true, cell: (q) => figure(q.delayed) },
  { title: "Leased", sort: "leased", numeric: true, cell: (q) => figure(q.leased) },
  { title: "Dead", sort: "dead", numeric: true, cell: (q) => figure(q.dead, "bad") },
  { title: "Waiting workers", sort: "waiting", numeric: true, cell: (q) => figure(q.waiting) },
];

/** @param {string} [key] if there is none, the user names one */
export function pushMessage(key) {
  ask({
    title: "Publish a test message",
    verb: "Publish",
    content: [
      key === undefined && labelled("Queue", input("key", { required: true, placeholder: "jobs" }), "It is made if it does not exist."),
      messageField("It is pushed on the left, and workers take it like any other."),
      delayField(),
    ],
    async run({ key: typed, message, delay }) {
      if (delay) await act("QPUSH", key ?? typed, literal(message), "DELAY", 1000 * Number(delay));
      else await act("LPUSH", key ?? typed, literal(message));
      return delay ? "The message is delayed." : "The message was published.";
    },
  });
}

/** @type {import("../ui/parts.js").Page} */
export function queuesPage(visit) {
  const figures = tiles();
  const queues = longTable(visit, {
    endpoint: "queues",
    noun: "queues",
    columns: queueColumns,
    identify: (q) => q.name,
    sort: "ready",
    ifEmpty: () => empty("No queues yet", "Every list is a queue. It shows here while it has jobs, dead letters or waiting workers.", "LPUSH jobs hello"),
    loaded({ count: queueCount, totals, scan }) {
      fill(
        figures,
        tile("Queues", count(queueCount)),
        tile("Ready", figure(totals.ready)),
        tile("Delayed", figure(totals.delayed)),
        tile("Leased", figure(totals.leased)),
        tile("Dead letters", figure(totals.dead, "bad")),
      );
      return scanNote(scan);
    },
  });
  return [heading("Queues", {}, button("Publish a test message", () => pushMessage(), "primary")), figures, queues];
}
