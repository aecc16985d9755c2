import { act } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, duration, plural } from "../lib/format.js";
import { ask } from "../ui/dialog.js";
import { badge, empty, figure, heading, name, none, rowButton } from "../ui/parts.js";
import { longTable } from "../ui/table.js";

/** @typedef {Record<string, string>} Client the fields of CLIENT LIST */

/** @param {Client} client */
function disconnect({ id, addr }) {
  ask({
    title: `Disconnect client ${id}?`,
    content: h("p", {}, "Its connection from ", name(addr), " is closed. Most clients then connect again."),
    verb: "Disconnect",
    destructive: true,
    run: async () => ((await act("CLIENT", "KILL", "ID", id)) ? "The client was disconnected." : "The client had already gone."),
  });
}

/** @param {Client} c */
function state(c) {
  const subscriptions = Number(c.sub) + Number(c.psub) + Number(c.ssub);
  return [
    c.flags.includes("b") && badge("waiting", "good"),
    subscriptions > 0 && badge(plural(subscriptions, "subscription"), "info"),
    c.flags.includes("x") && badge("in MULTI"),
    c.flags.includes("O") && badge("monitor", "warn"),
    c.flags.includes("S") && badge("replica"),
  ];
}

/** @type {import("../ui/table.js").Column<Client>[]} */
const columns = [
  { title: "Client", sort: "name", cell: (c) => [c.name ? name(c.name) : h("span", { class: "faint" }, `#${c.id}`), c["lib-name"] && badge(c["lib-name"].slice(0, 24), "")] },
  { title: "Address", sort: "addr", cell: (c) => h("code", {}, c.addr) },
  { title: "User", sort: "user", cell: (c) => c.user },
  { title: "Last command", sort: "cmd", cell: (c) => (c.cmd === "NULL" ? none() : h("code", {}, c.cmd.replace("|", " ").toUpperCase())) },
  { title: "State", cell: state },
  { title: "Commands", sort: "tot-cmds", numeric: true, cell: (c) => figure(Number(c["tot-cmds"])) },
  { title: "Buffers", sort: "tot-mem", numeric: true, cell: (c) => bytes(Number(c["tot-mem"])) },
  { title: "Idle", sort: "idle", numeric: true, cell: (c) => duration(1000 * Number(c.idle)) },
  { title: "Age", sort: "age", numeric: true, cell: (c) => duration(1000 * Number(c.age)) },
  { title: "", cell: (c) => rowButton("Disconnect", `client ${c.id}`, () => disconnect(c)) },
];

/** @type {import("../ui/parts.js").Page} */
export const clientsPage = (visit) => [
  heading("Clients", {}),
  longTable(visit, {
    endpoint: "clients",
    noun: "clients",
    columns,
    identify: (c) => c.id,
    sort: "age",
    ifEmpty: () => empty("No client is connected", "This worker connects, and waits for a job.", "BRPOP jobs 0"),
    loaded: ({ matches }) => h("span", { class: "muted" }, plural(matches, "client")),
  }),
];
