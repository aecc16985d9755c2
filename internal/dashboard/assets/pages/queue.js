// One list.

import { act, read } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { href, keyHref } from "../lib/route.js";
import { now } from "../lib/status.js";
import { ask } from "../ui/dialog.js";
import { messagesCard } from "../ui/messages.js";
import { button, figure, heading, live, name, tile, tiles } from "../ui/parts.js";
import { deadTile, redriveButton, sizeTile } from "./key.js";
import { policyCard } from "./policies.js";
import { pushMessage } from "./queues.js";

/** @type {import("../ui/parts.js").Page} */
export function queuePage(visit) {
  const key = visit.params.get("key") ?? "";
  const [figures, redrive, losses] = [tiles(), redriveButton(key), h("span")];
  const messages = messagesCard(visit, { key, stream: false });

  const purge = () =>
    ask({
      title: "Purge this queue?",
      content: [h("p", {}, "Every job in ", name(key), " is deleted", losses, ". This cannot be undone."), h("p", { class: "muted" }, "Its dead-letter key and its policy stay.")],
      verb: "Purge",
      destructive: true,
      run: () => act("UNLINK", key).then(() => "The queue was purged."),
    });

  const { errors } = live(visit.signal, async () => {
    const info = await read("QINFO", key);
    if (info.type === "stream") return location.replace(keyHref("stream", key));
    redrive.update(info);
    messages.classList.toggle("has-stuck", info["dead-stuck"] > 0);
    fill(losses, `: ${count(info.ready)} ready, ${count(info.delayed)} delayed and ${count(info.leased)} leased`, info["dead-stuck"] > 0 && `, and ${count(info["dead-stuck"])} stuck`);
    fill(
      figures,
      tile("Ready", figure(info.ready)),
      tile("Delayed", figure(info.delayed), info.delayed > 0 && `next in ${duration(Math.max(info["next-due"] - now(), 0))}`),
      tile("Leased", figure(info.leased), info.leased > 0 && `oldest for ${duration(info["oldest-lease-age"])}`),
      deadTile(info),
      tile("Waiting workers", figure(info.waiting)),
      await sizeTile(key),
    );
  }, 1000);

  return [
    heading(name(key), { trail: [["Queues", href("queues")]] }, redrive.element, button("Purge", purge, "danger"), button("Publish a test message", () => pushMessage(key), "primary")),
    errors,
    figures,
    policyCard(visit.signal, key),
    messages,
  ];
}
