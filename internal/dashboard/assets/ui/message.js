// Shows one message in a dialog.

import { ApiError, call, callForBytes } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, plural } from "../lib/format.js";
import { openDialog, select } from "./dialog.js";
import { notice, problem } from "./errors.js";
import { badge, button, name } from "./parts.js";
import { decodePreview, inFull, interpret } from "./payload.js";

/** @typedef {{ key: string, stream: boolean, state?: string, from?: string, position?: number }} Source as messages.go has it */
/** @typedef {{ name: string, value: { head: string, size: number } }} Field */
/** @typedef {{ id: string, fields: Field[], moreFields: number, due: number, deliveries: number }} Message */

/** More than this is offered only as a file. */
const mostShown = 256 << 10;

/**
 * Fetches more of a field. A list's elements move as it is used, so it checks that this is still the same.
 * @param {Source} source
 * @param {Message} message
 * @param {number} field
 * @param {number} limit 0 for all
 */
async function fetchField(source, message, field, limit) {
  const preview = decodePreview(message.fields[field].value);
  if (preview.bytes.length === preview.size) return preview.bytes;
  const fetched = await callForBytes("payload", { ...source, id: message.id, field, limit });
  if (fetched.length !== Math.min(limit || Infinity, preview.size) || preview.bytes.some((b, i) => b !== fetched[i])) {
    throw new ApiError("GONE The message has moved, or was taken. Refresh the list.", 410);
  }
  return fetched;
}

/**
 * @param {Source} source
 * @param {Message} message
 * @param {number} field
 */
function fieldView(source, message, field) {
  let payload = decodePreview(message.fields[field].value);
  const { format } = interpret(payload);
  const [errors, content, extent] = [h("div", { class: "errors" }), h("div"), h("span", { class: "muted" })];
  const fail = (/** @type {unknown} */ error) => fill(errors, problem(error));
  /** @type {[string, string][]} */
  const views = [["formatted", "Formatted"], ["raw", "As it is"], ["hex", "Hex"]];
  const view = select({ "aria-label": "View", hidden: format === "binary", change: show }, views.slice(format === "JSON" ? 0 : 1));

  function show() {
    fill(extent, payload.bytes.length < payload.size ? `first ${bytes(payload.bytes.length)} of ${bytes(payload.size)}` : bytes(payload.size));
    fill(content, inFull(payload, view.value));
  }
  async function download() {
    const url = URL.createObjectURL(new Blob([await fetchField(source, message, field, 0)], { type: "application/octet-stream" }));
    h("a", { href: url, download: `message${message.id}.${{ JSON: "json", text: "txt", binary: "bin" }[format]}` }).click();
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  }

  show();
  if (payload.bytes.length < payload.size) {
    fetchField(source, message, field, mostShown).then((fetched) => {
      payload = { ...payload, bytes: fetched };
      show();
    }, fail);
  }
  const actions = h("div", { class: "actions" }, view, button("Download", () => download().catch(fail), "small"));
  return h("section", { class: "message-field" }, h("header", {}, source.stream && name(message.fields[field].name), badge(format), extent, actions), errors, content);
}

/**
 * @param {Source} source
 * @param {Message} message
 */
export function openMessage(source, message) {
  const close = button("Close", () => dialog.close());
  close.autofocus = true;
  const dialog = openDialog(
    source.state ? `Job ${message.id}` : source.stream ? `Entry ${message.id}` : `Message at index ${message.id}`,
    h(
      "div",
      { class: "message-fields" },
      message.fields.map((_, field) => fieldView(source, message, field)),
      message.moreFields > 0 && notice("info", "", `The entry has ${plural(message.moreFields, "more field")}, which XRANGE shows.`),
    ),
    h("div", { class: "actions" }, close),
  );
  dialog.classList.add("wide");
}

/**
 * @param {string} key
 * @param {string} id
 */
export async function openEntry(key, id) {
  const source = { key, stream: true };
  /** @param {import("../lib/dom.js").Child} why */
  const fail = (why) => {
    const dialog = openDialog(`Entry ${id}`, why, h("div", { class: "actions" }, button("Close", () => dialog.close())));
  };
  try {
    const [message] = (await call("messages", { ...source, from: id, single: true })).messages;
    if (message?.id === id) openMessage(source, message);
    else fail(notice("info", "This entry is no longer in the stream.", "It was deleted or trimmed."));
  } catch (error) {
    fail(problem(error));
  }
}
