// Shows a message's bytes as JSON, as text or as a hex dump, whichever they are.

import { h } from "../lib/dom.js";
import { isJSON, layOut } from "../lib/json.js";

/** @typedef {{ bytes: Uint8Array, size: number }} Payload the bytes may be only the beginning */

/** More pieces than this are shown without colours, which would take seconds. */
const mostColoured = 20_000;
const longestLine = 400;

/** @param {{ head: string, size: number }} preview as the broker sends it */
export const decodePreview = ({ head, size }) => ({ bytes: Uint8Array.from(atob(head), (c) => c.charCodeAt(0)), size });

/**
 * @param {Payload} payload
 * @returns {{ format: "JSON" | "text" | "binary", text: string }}
 */
export function interpret({ bytes, size }) {
  const clipped = bytes.length < size;
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes, { stream: clipped });
    if (!/[\0-\x08\v\f\x0e-\x1f\x7f-\x9f]/.test(text)) {
      // These would reorder what follows them.
      const safe = text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (c) => `\\u${c.charCodeAt(0).toString(16)}`);
      return { format: isJSON(text, clipped) ? "JSON" : "text", text: safe };
    }
  } catch {
    // It is not UTF-8.
  }
  return { format: "binary", text: "" };
}

/** @param {Uint8Array} bytes */
const hex = (bytes) => Array.from(bytes, (b) => b.toString(16).padStart(2, "0")).join(" ");

/** @param {Uint8Array} bytes */
function hexDump(bytes) {
  const lines = [];
  for (let at = 0; at < bytes.length; at += 16) {
    const row = bytes.subarray(at, at + 16);
    const printable = String.fromCharCode(...row).replace(/[^ -~]/g, "·");
    lines.push(`${at.toString(16).padStart(6, "0")}  ${hex(row).padEnd(47)}  ${printable}`);
  }
  return lines.join("\n");
}

/** @param {import("../lib/json.js").Piece[]} pieces */
function colour(pieces) {
  if (pieces.length > mostColoured) return pieces.map(({ text }) => text).join("");
  return pieces.map(({ text, kind }) => (kind ? h("span", { class: `json-${kind}` }, text) : text));
}

/** @param {Payload} payload */
export function oneLine(payload) {
  const { format, text } = interpret(payload);
  if (payload.size === 0) return h("em", { class: "faint" }, "empty");
  if (format === "binary") return h("span", { class: "muted" }, hex(payload.bytes.subarray(0, longestLine / 3)));
  return format === "JSON" ? colour(layOut(text.slice(0, longestLine), false)) : text.slice(0, longestLine);
}

/**
 * @param {Payload} payload
 * @param {string} view "formatted", "raw" or "hex"
 */
export function inFull(payload, view) {
  const { format, text } = interpret(payload);
  if (format === "binary" || view === "hex") return h("pre", { class: "payload hex", tabindex: 0 }, hexDump(payload.bytes));
  return h("pre", { class: "payload", tabindex: 0 }, format === "JSON" && view === "formatted" ? colour(layOut(text, true)) : text);
}
