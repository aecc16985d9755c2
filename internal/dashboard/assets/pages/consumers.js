// One consumer group: its consumers, and the entries that they have not acknowledged.

import { act, read } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { href, keyHref } from "../lib/route.js";
import { ask, input, labelled } from "../ui/dialog.js";
import { openEntry } from "../ui/message.js";
import { card, empty, figure, heading, live, name, none, rowButton, tile, tiles } from "../ui/parts.js";
import { cursorPager, slicePager, table } from "../ui/table.js";

/** @typedef {{ name: string, pending: number, idle: number, inactive: number }} Consumer */
/** @typedef {[id: string, consumer: string, idle: number, deliveries: number]} Pending released ones have been idle for -1 */

const pageSize = 20;
/** XINFO CONSUMERS cannot be paged, and would hold the broker up with many more than this. */
const mostConsumers = 2000;

/** @type {import("../ui/table.js").Column<Consumer>[]} */
const consumerColumns = [
  { title: "Consumer", cell: (c) => name(c.name) },
  { title: "Pending", numeric: true, cell: (c) => figure(c.pending) },
  { title: "Last seen", numeric: true, cell: (c) => `${duration(c.idle)} ago` },
  { title: "Last given an entry", numeric: true, cell: (c) => (c.inactive < 0 ? none() : `${duration(c.inactive)} ago`) },
];

/** @type {import("../ui/parts.js").Page} */
export function consumersPage({ params, signal }) {
  const [key, group] = [params.get("key") ?? "", params.get("group") ?? ""];
  /** @type {Consumer[]} */
  let known = [];

  /** @param {string} id */
  const acknowledge = (id) =>
    ask({
      title: `Acknowledge ${id}?`,
      content: h("p", {}, "The group ", name(group), " counts it as done, and no consumer gets it again."),
      verb: "Acknowledge",
      destructive: true,
      run: async () => ((await act("XACK", key, group, id)) ? `${id} was acknowledged.` : `${id} was no longer pending.`),
    });

  /** @param {string} id */
  const claim = (id) =>
    ask({
      title: `Claim ${id}`,
      content: [
        labelled("For consumer", input("consumer", { required: true, list: "consumers" }), "The entry becomes pending for this one, which reads it with the ID 0."),
        h("datalist", { id: "consumers" }, known.map((c) => h("option", { value: c.name }))),
      ],
      verb: "Claim",
      run: async ({ consumer }) => ((await act("XCLAIM", key, group, consumer, 0, id, "JUSTID")).length > 0 ? `${id} was claimed.` : `${id} was no longer there.`),
    });

  /** @type {import("../ui/table.js").Column<Pending>[]} */
  const pendingColumns = [
    { title: "Entry", cell: ([id]) => h("button", { class: "link", click: () => openEntry(key, id) }, id) },
    { title: "Consumer", cell: ([, consumer, idle]) => (idle < 0 ? h("span", { class: "muted" }, "released") : name(consumer)) },
    { title: "Idle", numeric: true, cell: ([, , idle]) => (idle < 0 ? none() : duration(idle)) },
    { title: "Deliveries", numeric: true, cell: ([, , , deliveries]) => figure(deliveries, deliveries > 1 ? "warn" : "") },
    { title: "", cell: ([id]) => [rowButton("Acknowledge", id, () => acknowledge(id)), rowButton("Claim", id, () => claim(id))] },
  ];
  const figures = tiles();
  const consumers = table(consumerColumns, (c) => c.name);
  const pending = table(pendingColumns, ([id]) => id);
  const pages = cursorPager("-", () => reload());
  const consumerPages = slicePager(pageSize, () => reload());

  const { errors, reload } = live(signal, async () => {
    /** @type {Pending[]} */
    const entries = await read("XPENDING", key, group, pages.from(), "+", pageSize + 1);
    pending.show(entries.slice(0, pageSize), empty("Nothing is pending"));
    pages.show(entries[pageSize]?.[0] ?? "");

    /** @type {{ groups?: import("./stream.js").Group[] }} */
    const { groups = [] } = await read("QINFO", key);
    const about = groups.find((g) => g.name === group);
    if (!about) return;
    fill(
      figures,
      tile("Lag", figure(about.lag), "not yet delivered"),
      tile("Pending", figure(about.pending), "not acknowledged"),
      tile("Oldest pending", about.pending > 0 ? duration(about["oldest-pending-age"]) : none(), "since it was added"),
      tile("Consumers", count(about.consumers)),
      tile("Redeliveries", figure(about.redeliveries)),
      tile("Dead letters", figure(about["dead-letters"], "bad"), "sent so far"),
    );
    const tooMany = about.consumers > mostConsumers;
    known = tooMany ? [] : await read("XINFO", "CONSUMERS", key, group);
    known.sort((a, b) => b.pending - a.pending);
    consumers.show(
      consumerPages.slice(known),
      tooMany ? empty("Too many consumers to list", "The policy CONSUMER-IDLE removes those that are gone.") : empty("No consumers"),
    );
  });

  return [
    heading(name(group), { trail: [["Streams", href("streams")], [name(key), keyHref("stream", key)]] }),
    errors,
    figures,
    card("Consumers", null, consumers.element, consumerPages.element),
    card("Pending entries", null, pending.element, pages.element),
  ];
}
