// The biggest and the hottest keys.

import { act, call, read } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, count, duration } from "../lib/format.js";
import { refresh } from "../lib/poll.js";
import { keyHref } from "../lib/route.js";
import { problem } from "../ui/errors.js";
import { button, card, empty, heading, live, name, none, scanNote } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** @typedef {{ name: string, type: string, bytes: number, length: number, share: number }} Big */
/** @typedef {{ name: string, cpu?: number, net?: number, share: number }} Hot */

const measuredSeconds = 10;

/** @param {number} share from 0 to 1 */
function bar(share) {
  const element = h("span", { class: "share" });
  element.style.setProperty("--share", `${Math.round(100 * share)}%`);
  return element;
}

/** @type {import("../ui/table.js").Column<Big>[]} */
const bigColumns = [
  { title: "Key", cell: (k) => name(k.name, k.type === "list" || k.type === "stream" ? keyHref(k.type, k.name) : undefined) },
  { title: "Type", cell: ({ type, length }) => h("span", { class: "muted" }, type, length > 0 && ` of ${count(length)}`) },
  { title: "Size", numeric: true, cell: (k) => [bytes(k.bytes), bar(k.share)] },
];

/** @type {import("../ui/table.js").Column<Hot>[]} */
const hotColumns = [
  { title: "Key", cell: (k) => name(k.name) },
  { title: "Network", numeric: true, cell: (k) => (k.net === undefined ? none() : bytes(k.net)) },
  { title: "CPU time", numeric: true, cell: (k) => [k.cpu === undefined ? none() : duration(k.cpu / 1000), bar(k.share)] },
];

/** @param {AbortSignal} signal */
function biggest(signal) {
  const [rows, note] = [table(bigColumns, (k) => k.name), h("div")];
  async function load() {
    /** @type {{ rows: Big[], scan: Parameters<typeof scanNote>[0] }} */
    const { rows: keys, scan } = await call("biggest", {}, { signal });
    rows.show(keys.map((k) => ({ ...k, share: k.bytes / keys[0].bytes })), empty(scan.partial ? "Scanning…" : "The database is empty"));
    fill(note, scanNote(scan) || h("span", { class: "muted" }, "In memory or on disk"));
  }
  return card("Biggest keys", note, live(signal, load).errors, rows.element);
}

/**
 * @param {Record<string, (string | number)[] | undefined>} result of HOTKEYS GET
 * @returns {Hot[]}
 */
function rank(result) {
  /** @type {Map<string, Omit<Hot, "share">>} */
  const keys = new Map();
  for (const [measure, list = []] of Object.entries({ cpu: result["by-cpu-time-us"], net: result["by-net-bytes"] })) {
    for (let i = 0; i < list.length; i += 2) keys.set(String(list[i]), { ...keys.get(String(list[i])), name: String(list[i]), [measure]: list[i + 1] });
  }
  const [first] = keys.values();
  return [...keys.values()].map((k) => ({ ...k, share: (k.cpu ?? 0) / (first.cpu || 1) }));
}

/** @param {AbortSignal} signal */
function hottest(signal) {
  const [rows, controls, refusal] = [table(hotColumns, (k) => k.name), h("span", { class: "muted" }), h("div", { class: "errors" })];
  let active = false;
  const toggle = button("Measure", async () => {
    fill(refusal);
    const start = ["START", "METRICS", 2, "CPU", "NET", "COUNT", 20, "DURATION", measuredSeconds];
    await act("HOTKEYS", ...(active ? ["STOP"] : start)).then(refresh, (error) => fill(refusal, problem(error)));
  });
  async function load() {
    const [result] = (await read("HOTKEYS", "GET")) ?? [];
    active = Boolean(result?.["tracking-active"]);
    fill(toggle, active ? "Stop" : `Measure for ${measuredSeconds} s`);
    fill(controls, result && `${active ? "Measuring for" : "Measured over"} ${duration(result["collection-duration-ms"])}`);
    rows.show(rank(result ?? {}), result ? empty("No key was used") : empty("Not measured yet", "Measuring costs a little for every command, so it runs only when you ask."));
  }
  return card("Hottest keys", [controls, toggle], refusal, live(signal, load, 1000).errors, rows.element);
}

/** @type {import("../ui/parts.js").Page} */
export const keysPage = ({ signal }) => [heading("Keys", {}), h("div", { class: "columns" }, biggest(signal), hottest(signal))];
