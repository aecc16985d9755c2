// The small pieces from which pages are made.

import { ApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { poll } from "../lib/poll.js";
import { status } from "../lib/status.js";
import { problem } from "./errors.js";

/** @import { Child, Children } from "../lib/dom.js" */
/** @typedef {{ params: URLSearchParams, signal: AbortSignal }} Visit the signal aborts when the user leaves */
/** @typedef {(visit: Visit) => Children} Page */

/**
 * Keeps a part of a page up to date.
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} load
 * @returns the place where its errors appear, and a way to load again now
 */
export function live(signal, load, interval = 2000) {
  const errors = h("div", { class: "errors" });
  const reload = poll(signal, interval, async () => {
    try {
      await load();
      fill(errors);
    } catch (error) {
      const shownAbove = error instanceof ApiError && (error.status === 0 || error.status === 503) && status.error && interval < Infinity;
      fill(errors, !shownAbove && problem(error));
    }
  });
  return { errors, reload };
}

/**
 * @param {Child} title
 * @param {{ trail?: [label: Child, href: string][], about?: Child }} options
 * @param {Children} actions
 */
export const heading = (title, { trail = [], about }, ...actions) =>
  h(
    "header",
    { class: "heading" },
    h(
      "div",
      {},
      trail.length > 0 && h("nav", { class: "trail", "aria-label": "Breadcrumb" }, trail.map(([label, href]) => h("a", { href }, label))),
      h("h1", { tabindex: -1 }, title),
      about && h("p", { class: "muted" }, about),
    ),
    h("div", { class: "actions" }, actions),
  );

/**
 * @param {string} title
 * @param {Child} actions
 * @param {Children} content
 */
export const card = (title, actions, ...content) =>
  h("section", { class: "card", "aria-label": title }, h("header", {}, h("h2", {}, title), h("div", { class: "actions" }, actions)), content);

/**
 * @param {string} label
 * @param {() => void} click
 * @param {"" | "primary" | "danger" | "small"} look
 */
export const button = (label, click, look = "") => h("button", { type: "button", class: look, click }, label);

/**
 * A button in a table's row.
 * @param {string} label
 * @param {string} subject what it acts on, for those who do not see the row
 * @param {() => void} click
 */
export const rowButton = (label, subject, click) =>
  h("button", { type: "button", class: "small", "aria-label": `${label} ${subject}`, click }, label);

const longestName = 300;

/**
 * Shows a key or any other name that a user chose.
 * @param {string} text
 * @param {string} [href]
 */
export function name(text, href) {
  const shown = text === "" ? h("em", {}, "empty name") : text.length > longestName ? `${text.slice(0, longestName)}…` : text;
  return h(href ? "a" : "span", { class: "name", href }, shown);
}

/**
 * @param {number} n
 * @param {"" | "bad" | "warn"} tone for when it is not 0
 */
export const figure = (n, tone = "") => h("span", { class: n === 0 ? "faint" : tone }, count(n));

export const none = () => h("span", { class: "faint" }, "–");

/**
 * @param {string} text
 * @param {"" | "good" | "warn" | "bad" | "info"} tone
 */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/**
 * One of a row of large figures, which goes into {@link tiles}.
 * @param {string} label
 * @param {Child} value
 * @param {Child} [detail]
 */
export const tile = (label, value, detail) => h("div", {}, h("dt", {}, label), h("dd", {}, value), h("dd", { class: "detail" }, detail));

export const tiles = () => h("dl", { class: "tiles" });

/**
 * @param {string} title
 * @param {Child} [advice]
 * @param {string[]} commands for redis-cli
 */
export function empty(title, advice, ...commands) {
  const { tcp_port: port = "6379" } = status.info;
  const host = /^(localhost|127\.0\.0\.1)$/.test(location.hostname) ? "" : ` -h ${location.hostname.replace(/[[\]]/g, "")}`;
  const cli = `redis-cli${host}${port === "0" ? " --tls" : port === "6379" ? "" : ` -p ${port}`}`;
  return h(
    "div",
    { class: "empty" },
    h("h3", {}, title),
    advice && h("p", { class: "muted" }, advice),
    commands.length > 0 && h("pre", {}, commands.map((command) => h("code", {}, `${cli} ${command}`))),
  );
}

/**
 * Tells how far the scan behind a table has come.
 * @param {{ partial: boolean, progress: number, age: number }} scan
 */
export function scanNote({ partial, progress, age }) {
  if (partial) return h("span", { class: "muted scan" }, h("progress", { value: progress, "aria-label": "Scan" }), "Still scanning");
  return age > 5000 && h("span", { class: "muted scan" }, `Totals and order as of ${Math.round(age / 1000)} s ago`);
}
