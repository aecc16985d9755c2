import { act, literal } from "../lib/api.js";
import { duration } from "../lib/format.js";
import { keyHref } from "../lib/route.js";
import { ask, input, labelled } from "../ui/dialog.js";
import { delayField, messageField } from "../ui/fields.js";
import { badge, empty, figure, name, none } from "../ui/parts.js";
import { censusPage } from "./census.js";

/**
 * The lag and the pending entries are those of all groups together.
 * @typedef {{ name: string, length: number, groups: number, lag: number, pending: number, oldestPending: number, dead: number, holdsDeadLetters: boolean }} Stream
 */

/** @type {import("../ui/table.js").Column<Stream>[]} */
export const streamColumns = [
  { title: "Stream", sort: "name", cell: (s) => [name(s.name, keyHref("stream", s.name)), s.holdsDeadLetters && badge("dead letters", "bad")] },
  { title: "Entries", sort: "length", numeric: true, cell: (s) => figure(s.length) },
  { title: "Groups", sort: "groups", numeric: true, cell: (s) => figure(s.groups) },
  { title: "Lag", sort: "lag", numeric: true, cell: (s) => figure(s.lag) },
  { title: "Pending", sort: "pending", numeric: true, cell: (s) => figure(s.pending) },
  { title: "Oldest pending", sort: "oldestPending", numeric: true, cell: (s) => (s.pending > 0 ? duration(s.oldestPending) : none()) },
  { title: "Dead", sort: "dead", numeric: true, cell: (s) => figure(s.dead, "bad") },
];

/** @param {string} [key] if there is none, the user names one */
export function addEntry(key) {
  ask({
    title: "Publish a test message",
    verb: "Publish",
    content: [
      key === undefined && labelled("Stream", input("key", { required: true, placeholder: "events" }), "It is made if it does not exist."),
      labelled("Field", input("field", { value: "message" })),
      messageField("Every group gets it like any other entry."),
      delayField(),
    ],
    async run({ key: typed, field, message, delay }) {
      if (!delay) return `The message was published as ${await act("XADD", key ?? typed, "*", field, literal(message))}.`;
      await act("XDELAY", key ?? typed, "DELAY", 1000 * Number(delay), field, literal(message));
      return "The message is delayed.";
    },
  });
}

/** @type {import("../ui/parts.js").Page} */
export const streamsPage = (visit) =>
  censusPage(visit, {
    title: "Streams",
    stream: true,
    columns: streamColumns,
    sort: "lag",
    totals: { Entries: "length", Lag: "lag", Pending: "pending" },
    ifEmpty: () => empty("No streams yet", "Add an entry, and then a group of workers to read it.", "XADD events '*' greeting hello", "XGROUP CREATE events workers 0"),
    publish: addEntry,
  });
