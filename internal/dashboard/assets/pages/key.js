// What a queue's page and a stream's have in common: their dead letters, and their size.

import { call, read } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, duration, plural } from "../lib/format.js";
import { currentDB, keyHref } from "../lib/route.js";
import { ask } from "../ui/dialog.js";
import { button, figure, name, tile } from "../ui/parts.js";

/** @typedef {{ type: string, dead: number, "dead-letter-key": string }} Counts part of QINFO */

const lettersAtATime = 1000;

/** @param {Counts} info */
export const deadTile = (info) =>
  tile("Dead letters", figure(info.dead, "bad"), info.dead > 0 && name(info["dead-letter-key"], keyHref(info.type, info["dead-letter-key"])));

/** @param {string} key */
export async function sizeTile(key) {
  const [size, ttl] = await Promise.all([read("MEMORY", "USAGE", key), read("PTTL", key)]).catch(() => []); // which take other rights
  return size !== undefined && tile("Size", bytes(size ?? 0), ttl >= 0 ? `expires in ${duration(ttl)}` : size === null && "no such key now");
}

/**
 * @param {string} key
 * @returns the button, and a way to tell it what QINFO says
 */
export function redriveButton(key) {
  let dead = 0;
  const element = button("Send dead letters back", () =>
    ask({
      title: "Send the dead letters back?",
      content: h("p", {}, `Up to ${plural(dead, "dead letter")} ${dead === 1 ? "returns" : "return"} to `, name(key), ", with the count of deliveries at zero."),
      verb: "Send back",
      async run() {
        // No more than there were, or letters that die again at once would go round for ever.
        const [most, db] = [dead, currentDB()];
        let sent = 0;
        for (let more = true; more && sent < most; ) {
          const batch = await call("act", { words: ["QREDRIVE", key, "COUNT", String(Math.min(most - sent, lettersAtATime))] }, { db });
          sent += batch;
          more = batch > 0;
        }
        return `${plural(sent, "dead letter was", "dead letters were")} sent back.`;
      },
    }),
  );
  element.hidden = true;
  return { element, update: (/** @type {Counts} */ info) => (element.hidden = (dead = info.dead) === 0) };
}
