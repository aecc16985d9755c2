import { act, literal } from "../lib/api.js";
import { keyHref } from "../lib/route.js";
import { ask, input, labelled } from "../ui/dialog.js";
import { delayField, messageField } from "../ui/fields.js";
import { badge, empty, figure, name } from "../ui/parts.js";
import { censusPage } from "./census.js";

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
export const queuesPage = (visit) =>
  censusPage(visit, {
    title: "Queues",
    stream: false,
    columns: queueColumns,
    sort: "ready",
    totals: { Ready: "ready", Delayed: "delayed", Leased: "leased" },
    ifEmpty: () => empty("No queues yet", "Every list is a queue. It shows here while it has jobs, dead letters or waiting workers.", "LPUSH jobs hello"),
    publish: pushMessage,
  });
