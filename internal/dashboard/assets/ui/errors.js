// Says what went wrong, and what to do about it.

import { ApiError } from "../lib/api.js";
import { h } from "../lib/dom.js";

/** @type {Record<string, [title: string, advice: string] | undefined>} */
const known = {
  UNREACHABLE: ["The broker does not answer.", "What you see may be out of date. The page keeps trying."],
  CLOSED: ["The broker closed the connection.", "It may be stopping."],
  LOADING: ["The broker is starting.", "The page goes on once the data is recovered."],
  BUSY: ["A script is keeping the broker busy.", "SCRIPT KILL or FUNCTION KILL ends one that has not written."],
  NOPERM: ["Your user may not do this.", "An administrator can allow it with ACL SETUSER."],
  READONLY: ["This broker is read-only.", "It follows another one: make the change on the leader."],
  NOSPACE: ["The broker is short of room.", "Consume or purge something, or free some of its disk."],
  OOM: ["The broker is at its memory limit.", "Consume or purge something, or raise maxmemory."],
  WRONGTYPE: ["This key holds another type.", ""],
  WRONGPASS: ["That user or password is wrong.", ""],
  THROTTLED: ["Too many attempts.", ""],
  DENIED: ["The broker serves only its own machine.", ""],
};

/** @param {unknown} error */
export function problem(error) {
  if (!(error instanceof ApiError)) return notice("bad", "The page has failed.", String(error));
  const [title, advice] = known[error.code] ?? ["The broker refused.", ""];
  return notice("bad", title, advice, error.status !== 0 && h("code", {}, error.message.slice(0, 500)));
}

/**
 * @param {"bad" | "warn" | "info"} tone
 * @param {string} title
 * @param {import("../lib/dom.js").Children} rest
 */
export const notice = (tone, title, ...rest) =>
  h("div", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" }, h("strong", {}, title), " ", rest);
