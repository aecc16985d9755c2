// Asks before anything is changed, and says afterwards that it was.

import { fill, h } from "../lib/dom.js";
import { refresh } from "../lib/poll.js";
import { problem } from "./errors.js";
import { button } from "./parts.js";

/** @import { Attributes, Child, Children } from "../lib/dom.js" */

/**
 * @param {string} title
 * @param {Children} content
 */
export function openDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title, close: () => dialog.remove() }, h("h2", {}, title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * A form that shows its own errors, and cannot be sent twice at a time.
 * @param {(values: Record<string, string>) => Promise<void>} send
 * @param {Child} fields
 * @param {Children} buttons
 */
export function form(send, fields, ...buttons) {
  const errors = h("div", { class: "errors" });
  const element = h("form", {}, fields, errors, h("div", { class: "actions" }, buttons));
  element.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && element.requestSubmit());
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(errors);
    try {
      await send(Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, String(value)])));
    } catch (error) {
      fill(errors, problem(error));
    }
    element.ariaBusy = null;
  });
  return element;
}

/**
 * @param {object} options
 * @param {string} options.title
 * @param {Child} options.content
 * @param {string} options.verb the button that goes ahead
 * @param {boolean} [options.destructive] then a stray Enter cancels
 * @param {(values: Record<string, string>) => Promise<string>} options.run returns what to tell the user
 */
export function ask({ title, content, verb, destructive = false, run }) {
  const cancel = button("Cancel", () => dialog.close());
  cancel.autofocus = destructive;
  const send = async (/** @type {Record<string, string>} */ values) => {
    const outcome = await run(values);
    dialog.close();
    toast(outcome);
    refresh();
  };
  const dialog = openDialog(title, form(send, content, cancel, h("button", { class: destructive ? "danger solid" : "primary" }, verb)));
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export const labelled = (label, control, hint) => h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));

/**
 * @param {string} name
 * @param {Attributes} [attributes]
 */
export const input = (name, attributes) => h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });

/**
 * @param {string} name
 * @param {Attributes} [attributes]
 */
export const numberInput = (name, attributes) => input(name, { inputmode: "numeric", pattern: "[0-9]+", title: "A whole number", ...attributes });

/**
 * @param {Attributes} attributes
 * @param {[value: string, label: string][]} options
 * @param {string} [chosen]
 */
export const select = (attributes, options, chosen) =>
  h("select", attributes, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));

export const toasts = h("div", { class: "toasts", role: "status" });

/** @param {string} text */
export function toast(text) {
  const element = toasts.appendChild(h("p", {}, text));
  setTimeout(() => element.remove(), 5000);
}
