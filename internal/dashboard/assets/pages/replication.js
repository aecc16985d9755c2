// The group that this broker is a member of, the server that it follows, and those that follow it.

import { fill, h } from "../lib/dom.js";
import { bytes, count, duration, pairs } from "../lib/format.js";
import { href } from "../lib/route.js";
import { onStatus, status } from "../lib/status.js";
import { notice } from "../ui/errors.js";
import { badge, card, empty, figure, heading, name, none, tile, tiles } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @typedef {Record<string, string>} Peer */

export const isInGroup = () => status.info.group_members !== undefined;
const followsMaster = () => !isInGroup() && status.info.master_host !== undefined;
export const isReplicating = () => isInGroup() || followsMaster() || Number(status.info.connected_slaves) > 0;

const master = () => `${status.info.master_host}:${status.info.master_port}`;

/** @param {string} prefix of INFO's numbered lines */
function peers(prefix) {
  const found = [];
  for (let line; (line = status.info[prefix + found.length]); ) found.push(pairs(line));
  return found;
}

/** Stands above every page while changes would be refused here. */
export function followingNotice() {
  const { group_node: node, group_leader: leader } = status.info;
  const details = h("a", { href: href("group") }, "Details");
  if (followsMaster()) return notice("info", "Read-only.", `This broker follows ${master()}. `, details);
  if (!isInGroup() || node === leader) return null;
  if (!leader) return notice("warn", "The group has no leader.", "Nothing can be changed until it elects one. ", details);
  return notice("info", "This is a follower.", `Make changes on the leader, ${leader}. `, details);
}

/** @param {string | undefined} state */
const stateBadge = (state) => (state ? badge(state, state === "online" ? "good" : state === "offline" ? "bad" : "warn") : none());

/** @type {import("../ui/table.js").Column<Peer>[]} */
const memberColumns = [
  { title: "Member", cell: (m) => [name(m.name), m.name === status.info.group_node && badge("this one")] },
  { title: "Role", cell: (m) => badge(m.role, m.role === "leader" ? "info" : "") },
  { title: "State", cell: (m) => stateBadge(m.state) },
  { title: "Clients connect to", cell: (m) => name(m.address) },
  { title: "Members connect to", cell: (m) => name(m.peer) },
  { title: "Entries behind", numeric: true, cell: (m) => (Number(m.lag) >= 0 ? figure(Number(m.lag), "warn") : none()) },
];

/** @type {import("../ui/table.js").Column<Peer>[]} */
const replicaColumns = [
  { title: "Replica", cell: (r) => name(`${r.ip}:${r.port}`) },
  { title: "State", cell: (r) => stateBadge(r.state) },
  { title: "Behind by", numeric: true, cell: (r) => bytes(Math.max(Number(status.info.master_repl_offset) - Number(r.offset), 0)) },
  { title: "Last heard", numeric: true, cell: (r) => `${duration(1000 * Number(r.lag))} ago` },
];

/** @param {Peer[]} members */
function groupTiles(members) {
  const { info } = status;
  const online = members.filter(({ state }) => state === "online").length;
  return [
    tile("Leader", info.group_leader || h("span", { class: "bad" }, "none"), `this one is ${info.group_node}`),
    tile("Online", h("span", { class: online < members.length && "warn" }, `${online} of ${members.length}`)),
    tile("Term", count(Number(info.group_term))),
    tile("Committed", count(Number(info.group_commit_index)), "entries"),
    tile("Applied here", count(Number(info.group_applied_index)), "entries"),
  ];
}

function masterTiles() {
  const { info } = status;
  const [syncing, up] = [info.master_sync_in_progress === "1", info.master_link_status === "up"];
  const [total, heard] = [Number(info.master_sync_total_bytes), Number(info.master_last_io_seconds_ago)];
  const downFor = Number(info.master_link_down_since_seconds);
  return [
    tile("Follows", name(master())),
    tile("Link", h("span", { class: up ? "good" : syncing ? "warn" : "bad" }, syncing ? "syncing" : up ? "up" : "down"), !up && downFor > 0 && `for ${duration(1000 * downFor)}`),
    syncing && tile("Received", bytes(Number(info.master_sync_read_bytes ?? 0)), total > 0 && `of ${bytes(total)}`),
    syncing && info.master_sync_loaded_keys && tile("Loaded", count(Number(info.master_sync_loaded_keys)), "keys"),
    tile("Last heard", heard >= 0 ? `${duration(1000 * heard)} ago` : none()),
    tile("Offset", count(Number(info.slave_repl_offset ?? 0)), "bytes of commands"),
  ];
}

/** @type {import("../ui/parts.js").Page} */
export function replicationPage({ signal }) {
  const [title, figures, trouble] = [h("span"), tiles(), h("div", { class: "errors" })];
  const [members, replicas] = [table(memberColumns, (m) => m.name), table(replicaColumns, (r) => `${r.ip}:${r.port}`)];
  const [membersCard, replicasCard] = [card("Members", null, members.element), card("Replicas", null, replicas.element)];
  const alone = h("section", { class: "card" }, empty("This broker runs alone", "It is in no group, follows no server, and has no replicas."));
  onStatus(signal, () => {
    fill(title, isInGroup() ? "Group" : "Replication");
    fill(figures, isInGroup() ? groupTiles(peers("member")) : followsMaster() && masterTiles());
    fill(trouble, status.info.master_link_error && notice("bad", "The link has failed.", h("code", {}, status.info.master_link_error)));
    members.show(peers("member"), null);
    replicas.show(peers("slave"), null);
    membersCard.hidden = !isInGroup();
    replicasCard.hidden = peers("slave").length === 0;
    alone.hidden = isReplicating() || status.history.length === 0;
  });
  return [heading(title, {}), trouble, figures, membersCard, replicasCard, alone];
}
