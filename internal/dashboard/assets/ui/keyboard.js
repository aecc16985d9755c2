// Shortcuts. Everything that they do can also be reached with Tab.

import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { sections } from "../pages/index.js";
import { openDialog } from "./dialog.js";
import { button } from "./parts.js";
import { toggleTheme } from "./theme.js";

/** @param {number} step */
function moveInRows(step) {
  const rows = [...document.querySelectorAll("main tbody tr, main .message")].filter((row) => row.querySelector("a, button"));
  const next = rows[rows.findIndex((row) => row.contains(document.activeElement)) + step]?.querySelector("a, button");
  if (next instanceof HTMLElement) next.focus();
}

/** @type {Record<string, [description: string, run: () => void] | undefined>} */
const shortcuts = {
  "/": ["Search", () => document.querySelector("main")?.querySelector("input")?.focus()],
  j: ["Next row", () => moveInRows(1)],
  k: ["Previous row", () => moveInRows(-1)],
  t: ["Light or dark", toggleTheme],
  "?": ["This list", showShortcuts],
};

export function showShortcuts() {
  /** @param {string[]} keys @param {string | undefined} description */
  const line = (keys, description) => h("div", {}, h("dt", {}, description), h("dd", {}, keys.map((key) => h("kbd", {}, key))));
  const dialog = openDialog(
    "Keyboard shortcuts",
    h(
      "dl",
      { class: "shortcuts" },
      sections.map(({ letter, title }) => line(["g", letter], title())),
      Object.entries(shortcuts).map(([key, shortcut]) => line([key], shortcut?.[0])),
      line(["←", "→"], "Read a chart"),
      line(["Ctrl", "Enter"], "Send a form"),
      line(["Esc"], "Close"),
    ),
    h("div", { class: "actions" }, button("Close", () => dialog.close())),
  );
}

/** @param {AbortSignal} signal */
export function listenForShortcuts(signal) {
  let going = false;
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const typing = event.target instanceof HTMLElement && event.target.closest("input, textarea, select, dialog");
    if (typing instanceof HTMLInputElement && event.key === "ArrowDown" && typing.type === "search") {
      event.preventDefault();
      moveInRows(1);
    }
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const section = going && sections.find(({ letter }) => letter === event.key);
    going = !section && event.key === "g";
    if (section) location.hash = href(section.path);
    else if (shortcuts[event.key]) {
      event.preventDefault();
      shortcuts[event.key]?.[1]();
    }
  }
  document.addEventListener("keydown", onKey, { signal });
}
