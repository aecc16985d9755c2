import { act, read } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { duration, moment } from "../lib/format.js";
import { ask } from "../ui/dialog.js";
import { button, card, empty, heading, live, name } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @typedef {[id: number, unixSeconds: number, microseconds: number, words: string[], addr: string, client: string]} Slow */

const setting = "slowlog-log-slower-than";

/** @type {import("../ui/table.js").Column<Slow>[]} */
const columns = [
  { title: "When", cell: ([, at]) => moment(1000 * at) },
  { title: "Took", numeric: true, cell: ([, , took]) => h("b", {}, duration(took / 1000)) },
  { title: "Command", cell: ([, , , words]) => name(words.join(" ")) },
  { title: "Client", cell: ([, , , , addr, client]) => name(client || addr) },
];

function clear() {
  ask({
    title: "Clear the slow log?",
    content: h("p", {}, "Its entries are gone for everybody."),
    verb: "Clear",
    destructive: true,
    run: () => act("SLOWLOG", "RESET").then(() => "The slow log was cleared."),
  });
}

/** @type {import("../ui/parts.js").Page} */
export function slowlogPage({ signal }) {
  const [rows, threshold] = [table(columns, ([id]) => String(id)), h("span", { class: "muted" })];
  const { errors } = live(signal, async () => {
    rows.show(await read("SLOWLOG", "GET", 128), empty("No command was slow"));
    const from = Number((await read("CONFIG", "GET", setting).catch(() => ({})))[setting]); // which takes another right
    fill(threshold, from < 0 ? `Off: ${setting} is ${from}` : from >= 0 && `Commands that took ${duration(from / 1000)} or more`);
  });
  return [heading("Slow log", {}, button("Clear", clear, "danger")), card("Newest first", threshold, errors, rows.element)];
}
