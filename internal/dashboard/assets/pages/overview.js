import { call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, compact, duration, plural } from "../lib/format.js";
import { href } from "../lib/route.js";
import { onStatus, status } from "../lib/status.js";
import { chart, increase, level, rate } from "../ui/chart.js";
import { notice } from "../ui/errors.js";
import { button, card, empty, figure, heading, live, scanNote, tile, tiles } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { pushMessage, queueColumns } from "./queues.js";
import { streamColumns } from "./streams.js";

/** @type {import("../ui/chart.js").Measure} */
const syncTime = (...samples) => increase("journal_write_usec")(...samples) / increase("journal_batches")(...samples) / 1000;

/** @param {AbortSignal} signal */
function charts(signal) {
  const [numbers, sizes] = [{ format: compact }, { format: bytes, base: 1024 }];
  return h(
    "div",
    { class: "charts" },
    chart(signal, "Messages per second", numbers, { In: rate("total_messages_in"), Out: rate("total_messages_out") }),
    chart(signal, "Commands per second", numbers, { All: rate("total_commands_processed"), Errors: rate("total_error_replies") }),
    chart(signal, "Network per second", sizes, { In: rate("total_net_input_bytes"), Out: rate("total_net_output_bytes") }),
    chart(signal, "Sync latency", { format: duration }, { Mean: syncTime }),
    chart(signal, "Memory", sizes, { Process: level("used_memory_rss_anon"), Keys: level("used_memory") }),
    chart(signal, "Disk", sizes, { Store: level("store_bytes"), Journal: level("journal_bytes") }),
  );
}

/** @type {import("../ui/parts.js").Page} */
export function overviewPage({ signal }) {
  const about = h("span", {}, "\u00a0");
  const [figures, welcome, refusal, note] = [tiles(), h("div", { class: "stack" }), h("div", { class: "errors" }), h("div")];
  const queues = table(queueColumns.slice(0, 5), (row) => row.name);
  const streams = table(streamColumns.filter(({ sort }) => sort !== "groups" && sort !== "oldestPending"), (row) => row.name);
  const graphs = charts(signal);
  const tables = h(
    "div",
    { class: "columns" },
    card("Deepest queues", h("a", { href: href("queues") }, "All queues"), queues.element),
    card("Streams most behind", h("a", { href: href("streams") }, "All streams"), streams.element),
  );

  onStatus(signal, () => {
    const { broker_version: version, uptime_in_seconds: uptime } = status.info;
    const { disk_shortage: shortage = "none", disk_free_bytes: free } = status.info;
    if (version) fill(about, `Version ${version} · up ${duration(1000 * Number(uptime))}`, free && ` · ${bytes(Number(free))} free on disk`);
    fill(
      refusal,
      status.refusal && notice("info", "The charts need the right to run INFO.", h("code", {}, status.refusal)),
      shortage !== "none" && notice("bad", `The broker is short of ${shortage}.`, "New messages are refused until there is room again. Consuming and purging still work."),
    );
    graphs.hidden = status.refusal !== "";
  });

  const { errors } = live(signal, async () => {
    const [lists, logs] = await Promise.all([
      call("queues", { sort: "ready", limit: 5 }, { signal }),
      call("queues", { stream: true, sort: "lag", limit: 5 }, { signal }),
    ]);
    const unfinished = lists.scan.partial ? lists.scan : logs.scan;
    const isEmpty = lists.count + logs.count === 0 && !unfinished.partial;
    tables.hidden = figures.hidden = isEmpty;
    fill(note, scanNote(unfinished));
    fill(welcome, isEmpty && h("section", { class: "card" }, firstSteps()));
    fill(
      figures,
      tile("Ready", figure(lists.totals.ready), `in ${plural(lists.count, "queue")}`),
      tile("Delayed", figure(lists.totals.delayed + logs.totals.delayed), "not yet due"),
      tile("Leased", figure(lists.totals.leased), "to workers"),
      tile("Stream lag", figure(logs.totals.lag), `in ${plural(logs.count, "stream")}`),
      tile("Pending", figure(logs.totals.pending), "not acknowledged"),
      tile("Dead letters", figure(lists.totals.dead + logs.totals.dead, "bad"), "out of retries"),
    );
    queues.show(lists.rows, empty("No queues"));
    streams.show(logs.rows, empty("No streams"));
  });

  return [heading("Overview", { about }, note), errors, welcome, figures, refusal, graphs, tables];
}

function firstSteps() {
  const steps = empty(
    "No queues or streams yet",
    "Any Redis client works. Type one of these, and it shows here within seconds.",
    "LPUSH jobs hello",
    "XADD events '*' greeting hello",
  );
  steps.append(button("Or publish a test message here", () => pushMessage()));
  return steps;
}
