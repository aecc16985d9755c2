// Every page, under the section of the navigation that it belongs to.

import { empty, heading } from "../ui/parts.js";
import { channelsPage } from "./channels.js";
import { clientsPage } from "./clients.js";
import { consumersPage } from "./consumers.js";
import { keysPage } from "./keys.js";
import { overviewPage } from "./overview.js";
import { policiesPage } from "./policies.js";
import { queuePage } from "./queue.js";
import { queuesPage } from "./queues.js";
import { isInGroup, isReplicating, replicationPage } from "./replication.js";
import { slowlogPage } from "./slowlog.js";
import { streamPage } from "./stream.js";
import { streamsPage } from "./streams.js";

/**
 * @typedef {object} Section
 * @property {string} path
 * @property {() => string} title
 * @property {string} letter what follows g as its shortcut
 * @property {string} icon a path, 20 units square
 * @property {Record<string, import("../ui/parts.js").Page>} pages by path
 * @property {() => boolean} [applies]
 */

/** @type {Section[]} */
export const sections = [
  { path: "", title: () => "Overview", letter: "o", icon: "M2 11h3.5l2.5-7 4 12 2.5-5H18", pages: { "": overviewPage } },
  { path: "queues", title: () => "Queues", letter: "q", icon: "M3.5 5v10M8 5v10M12.5 5l4.5 5-4.5 5", pages: { queues: queuesPage, queue: queuePage } },
  {
    path: "streams", title: () => "Streams", letter: "s", icon: "M3 5h9M7 10h10M3 15h11M15.5 5H17M3 10h.5",
    pages: { streams: streamsPage, stream: streamPage, consumers: consumersPage },
  },
  {
    path: "channels", title: () => "Channels", letter: "h", pages: { channels: channelsPage },
    icon: "M10 9.5v1M7 7a4.5 4.5 0 0 0 0 6M13 7a4.5 4.5 0 0 1 0 6M4.5 4.5a8 8 0 0 0 0 11M15.5 4.5a8 8 0 0 1 0 11",
  },
  { path: "policies", title: () => "Policies", letter: "p", icon: "M3 6h14M3 14h14M13 3.5v5M7 11.5v5", pages: { policies: policiesPage } },
  { path: "clients", title: () => "Clients", letter: "c", icon: "M3 4h14v9H3zM7 17h6M10 13v4", pages: { clients: clientsPage } },
  { path: "keys", title: () => "Keys", letter: "k", icon: "M9 11a3.5 3.5 0 1 0-5 5 3.5 3.5 0 0 0 5-5l7.5-7.5M14 6l2.5 2.5", pages: { keys: keysPage } },
  { path: "slowlog", title: () => "Slow log", letter: "l", icon: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14M10 6.5V10l2.5 2", pages: { slowlog: slowlogPage } },
  {
    path: "group", title: () => (isReplicating() && !isInGroup() ? "Replication" : "Group"), letter: "g", applies: isReplicating,
    icon: "M7.5 2.5h5v5h-5zM2.5 12.5h5v5h-5zM12.5 12.5h5v5h-5zM10 7.5V10M5 12.5V10h10v2.5", pages: { group: replicationPage },
  },
];

/** @param {string} path */
export function findPage(path) {
  const section = sections.find(({ pages }) => Object.hasOwn(pages, path));
  if (section) return { section, render: section.pages[path] };
  return { section: sections[0], render: () => [heading("Not found", {}), empty("There is no such page")] };
}
