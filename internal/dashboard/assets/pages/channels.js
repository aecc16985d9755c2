import { act, literal } from "../lib/api.js";
import { fill } from "../lib/dom.js";
import { count, plural } from "../lib/format.js";
import { onStatus, status } from "../lib/status.js";
import { ask, input, labelled } from "../ui/dialog.js";
import { messageField } from "../ui/fields.js";
import { badge, button, empty, figure, heading, name, rowButton, tile, tiles } from "../ui/parts.js";
import { longTable } from "../ui/table.js";

/** @typedef {{ name: string, shard: boolean, subscribers: number }} Channel */

/** @param {Channel} [channel] if there is none, the user names one */
function publish(channel) {
  ask({
    title: "Publish a test message",
    verb: "Publish",
    content: [
      labelled("Channel", input("channel", { required: !channel, readonly: Boolean(channel), value: channel?.name, placeholder: "news" })),
      messageField("Only those who are subscribed now get it, unless a policy captures the channel."),
    ],
    async run(values) {
      const reached = await act(channel?.shard ? "SPUBLISH" : "PUBLISH", values.channel, literal(values.message));
      return `The message reached ${plural(reached, "subscriber")}.`;
    },
  });
}

/** @type {import("../ui/table.js").Column<Channel>[]} */
const columns = [
  { title: "Channel", sort: "name", cell: (c) => [name(c.name), c.shard && badge("shard", "info")] },
  { title: "Subscribers", sort: "subscribers", numeric: true, cell: (c) => figure(c.subscribers) },
  { title: "", cell: (c) => rowButton("Publish", `to ${c.name}`, () => publish(c)) },
];

const counters = { pubsub_channels: "Channels", pubsubshard_channels: "Shard channels", pubsub_patterns: "Patterns", pubsub_clients: "Subscribed clients" };

/** @type {import("../ui/parts.js").Page} */
export function channelsPage(visit) {
  const figures = tiles();
  onStatus(visit.signal, () => fill(figures, Object.entries(counters).map(([field, label]) => status.info[field] && tile(label, count(Number(status.info[field]))))));
  return [
    heading("Channels", {}, button("Publish a test message", () => publish(), "primary")),
    figures,
    longTable(visit, {
      endpoint: "channels",
      noun: "channels",
      columns,
      identify: (c) => `${c.shard} ${c.name}`,
      sort: "subscribers",
      ifEmpty: () => empty("No channels yet", "A channel shows here while somebody is subscribed to it by name.", "SUBSCRIBE news"),
    }),
  ];
}
