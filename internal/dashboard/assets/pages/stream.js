// One stream, with its groups.

import { act, read } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { duration, plural } from "../lib/format.js";
import { href } from "../lib/route.js";
import { ask } from "../ui/dialog.js";
import { messagesCard } from "../ui/messages.js";
import { button, card, empty, figure, heading, live, name, none, tile, tiles } from "../ui/parts.js";
import { slicePager, table } from "../ui/table.js";
import { deadTile, redriveButton, sizeTile } from "./key.js";
import { policyCard } from "./policies.js";
import { addEntry } from "./streams.js";

/**
 * @typedef {{ name: string, lag: number, pending: number, "oldest-pending-age": number, consumers: number,
 *   redeliveries: number, "dead-letters": number }} Group as QINFO has it
 */

/** @type {import("../ui/parts.js").Page} */
export function streamPage(visit) {
  const key = visit.params.get("key") ?? "";
  /** @type {import("../ui/table.js").Column<Group>[]} */
  const columns = [
    { title: "Group", cell: (g) => name(g.name, href("consumers", { key, group: g.name })) },
    { title: "Consumers", numeric: true, cell: (g) => figure(g.consumers) },
    { title: "Lag", numeric: true, cell: (g) => figure(g.lag) },
    { title: "Pending", numeric: true, cell: (g) => figure(g.pending) },
    { title: "Oldest pending", numeric: true, cell: (g) => (g.pending > 0 ? duration(g["oldest-pending-age"]) : none()) },
    { title: "Redeliveries", numeric: true, cell: (g) => figure(g.redeliveries) },
  ];
  const [figures, redrive, losses, groups] = [tiles(), redriveButton(key), h("span"), table(columns, (g) => g.name)];
  const pages = slicePager(20, () => reload());

  const purge = () =>
    ask({
      title: "Purge this stream?",
      content: [
        h("p", {}, "Every entry of ", name(key), " is deleted", losses, ", read or not. This cannot be undone."),
        h("p", { class: "muted" }, "Its groups stay, with nothing pending. So do delayed entries, dead letters and its policy."),
      ],
      verb: "Purge",
      destructive: true,
      run: async () => `${plural(await act("XTRIM", key, "MAXLEN", 0, "DELREF"), "entry was", "entries were")} purged.`,
    });

  const { errors, reload } = live(visit.signal, async () => {
    const { length = 0, groups: all = [], ...info } = await read("QINFO", key);
    redrive.update(info);
    fill(losses, ` (${plural(length, "entry", "entries")})`);
    groups.show(pages.slice(all), empty("No groups", "XGROUP CREATE makes one, so that workers can share the entries."));
    fill(figures, tile("Entries", figure(length)), tile("Delayed", figure(info.delayed)), deadTile(info), tile("Waiting readers", figure(info.waiting)), await sizeTile(key));
  }, 1000);

  return [
    heading(name(key), { trail: [["Streams", href("streams")]] }, redrive.element, button("Purge", purge, "danger"), button("Publish a test message", () => addEntry(key), "primary")),
    errors,
    figures,
    policyCard(visit.signal, key),
    card("Groups", null, groups.element, pages.element),
    messagesCard(visit, { key, stream: true }),
  ];
}
