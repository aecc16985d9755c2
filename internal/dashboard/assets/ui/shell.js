// The frame around the pages: navigation, the database, the user, and whether the broker answers.

import { hasSession, signOut } from "../lib/api.js";
import { fill, h, svg } from "../lib/dom.js";
import { compact, pairs } from "../lib/format.js";
import { currentDB, currentRoute, href } from "../lib/route.js";
import { onStatus, sampleStatus, status } from "../lib/status.js";
import { findPage, sections } from "../pages/index.js";
import { followingNotice } from "../pages/replication.js";
import { closeDialogs, select, toasts } from "./dialog.js";
import { problem } from "./errors.js";
import { listenForShortcuts, showShortcuts } from "./keyboard.js";
import { button, name } from "./parts.js";
import { toggleTheme } from "./theme.js";

const databases = 16;

/**
 * @param {AbortSignal} signal
 * @param {{ restart: () => void, askToSignIn: () => void }} session
 */
export function showShell(signal, { restart, askToSignIn }) {
  const links = h("nav", { "aria-label": "Pages" });
  const who = h("p", { class: "who" });
  const banner = h("div", { class: "errors" });
  const content = h("div", { class: "page" });
  const database = select({ "aria-label": "Database" }, Array.from({ length: databases }, (_, i) => [String(i), ""]));
  database.addEventListener("change", () => (location.hash = href(findPage(currentRoute().page).section.path, {}, Number(database.value))));
  const focusPage = () => content.querySelector("h1")?.focus({ preventScroll: true });

  document.body.replaceChildren(
    h("button", { class: "skip", click: focusPage }, "Skip to the page"),
    h(
      "aside",
      {},
      h("a", { class: "brand", href: "#/" }, h("img", { src: "assets/icon.svg", alt: "" }), "broker"),
      links,
      h(
        "footer",
        {},
        database,
        who,
        h(
          "div",
          { class: "actions" },
          button("Theme", toggleTheme, "small"),
          button("Shortcuts", showShortcuts, "small"),
          hasSession() ? button("Sign out", () => signOut().then(restart), "small") : button("Sign in", askToSignIn, "small"),
        ),
      ),
    ),
    h("main", {}, banner, content),
    toasts,
  );

  function showFrame() {
    const { section: current } = findPage(currentRoute().page);
    fill(
      links,
      sections
        .filter((section) => section === current || (section.applies?.() ?? true))
        .map((section) =>
          h(
            "a",
            { href: href(section.path), "aria-current": section === current && "page" },
            svg("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: section.icon })),
            section.title(),
          ),
        ),
    );
    for (const [i, option] of [...database.options].entries()) {
      const { keys } = pairs(status.info[`db${i}`]);
      fill(option, `Database ${i}${keys ? ` · ${compact(Number(keys))} ${keys === "1" ? "key" : "keys"}` : ""}`);
    }
    fill(who, h("span", { class: `dot ${status.error ? "bad" : "good"}` }), status.error ? "Not connected" : status.user && ["Connected as ", name(status.user)]);
    fill(banner, status.error ? problem(status.error) : followingNotice());
  }

  let visit = new AbortController();
  function showPage() {
    visit.abort();
    visit = new AbortController();
    closeDialogs();
    const { page, params } = currentRoute();
    content.replaceChildren(...h("div", {}, findPage(page).render({ params, signal: AbortSignal.any([signal, visit.signal]) })).childNodes);
    database.value = String(currentDB());
    document.title = `${content.querySelector("h1")?.textContent} · broker`;
    showFrame();
  }

  function navigate() {
    showPage();
    scrollTo(0, 0);
    if (document.activeElement !== database) focusPage();
  }

  addEventListener("hashchange", navigate, { signal });
  listenForShortcuts(signal);
  sampleStatus(signal);
  onStatus(signal, showFrame);
  showPage();
}
