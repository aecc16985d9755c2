// Pages through the messages of a list or a stream, without taking any.

import { act, call } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, duration, moment, plural } from "../lib/format.js";
import { remember } from "../lib/route.js";
import { now } from "../lib/status.js";
import { ask, input, select } from "./dialog.js";
import { openMessage } from "./message.js";
import { button, empty, live, rowButton } from "./parts.js";
import { decodePreview, oneLine } from "./payload.js";
import { cursorPager } from "./table.js";

/** @import { Message, Source } from "./message.js" */

/** What can be done to a job, by its state. */
const jobActions = {
  LEASED: [
    { verb: "Acknowledge", command: "QACK", effect: "It counts as done and is deleted, whatever its worker does.", done: "acknowledged" },
    { verb: "Release", command: "QNACK", effect: "It counts as failed. Another worker gets it, unless that was its last delivery.", done: "released" },
  ],
  DELAYED: [{ verb: "Withdraw", command: "QCANCEL", effect: "It is deleted, and never delivered.", done: "withdrawn" }],
};

/**
 * @param {Source} source
 * @param {Message} job
 */
function jobButtons({ key, state }, { id }) {
  const actions = id && (state === "LEASED" || state === "DELAYED") ? jobActions[state] : [];
  return actions.map(({ verb, command, effect, done }) =>
    rowButton(verb, id, () =>
      ask({
        title: `${verb} this job?`,
        content: h("p", {}, effect),
        verb,
        destructive: true,
        run: async () => ((await act(command, key, id)) ? `The job was ${done}.` : "The job had already moved on."),
      }),
    ),
  );
}

/**
 * @param {Source} source
 * @param {Message} message
 */
function timing({ state, stream }, { id, due, deliveries }) {
  const left = duration(Math.max(due - now(), 0));
  if (state === "DELAYED") return `due in ${left}`;
  if (state) return `${plural(deliveries, "delivery", "deliveries")}${due ? ` · ${left} left` : ""}`;
  const added = stream ? parseInt(id) : 0;
  return added > 1e12 && added < 1e13 && moment(added); // an ID need not be a time
}

/**
 * @param {Source} source
 * @param {Message} message
 */
const row = (source, message) =>
  h(
    "li",
    { class: "message" },
    h(
      "button",
      { type: "button", class: "open", click: () => openMessage(source, message) },
      !source.state && h("span", { class: "id" }, message.id),
      h("span", { class: "preview" }, message.fields.slice(0, 8).map((f) => [source.stream && h("b", {}, f.name.slice(0, 40)), oneLine(decodePreview(f.value))])),
      h("span", { class: "muted when" }, timing(source, message)),
      h("span", { class: "muted size" }, bytes(message.fields.reduce((sum, { value }) => sum + value.size, 0))),
    ),
    jobButtons(source, message),
  );

/**
 * The messages hold still while they are read: they load again when asked to, after an action, or while there are none.
 * @param {import("./parts.js").Visit} visit
 * @param {{ key: string, stream: boolean }} of
 */
export function messagesCard({ params, signal }, of) {
  const states = of.stream ? { "": "Entries", DELAYED: "Delayed" } : { "": "Ready", DELAYED: "Delayed", LEASED: "Leased", DEAD: "Stuck" };
  let state = Object.keys(states).find((known) => known === params.get("state")) ?? "";
  const restart = () => pages.restart((start.value = ""));
  const tabs = Object.entries(states).map(([value, label]) => {
    const choose = () => {
      remember({ state: (state = value) });
      restart();
    };
    return h("button", { type: "button", value, click: choose }, label);
  });
  const order = select(
    { "aria-label": "Order", change: restart },
    of.stream ? [["back", "Newest first"], ["forth", "Oldest first"]] : [["back", "From the right (next for BRPOP)"], ["forth", "From the left (next for BLPOP)"]],
  );
  const label = of.stream ? "Start at ID" : "Start at index";
  const start = input("start", { placeholder: label, "aria-label": label, change: () => pages.restart(start.value.trim()) });
  const [list, otherwise] = [h("ol", { class: "messages" }), h("div")];
  const pages = cursorPager("", () => reload());
  let retry = 0;

  async function load() {
    const source = { ...of, state, from: pages.from() };
    for (const tab of tabs) tab.ariaPressed = String(tab.value === state);
    start.hidden = order.hidden = state !== "";
    /** @type {{ messages: Message[], next: string }} */
    const { messages, next } = await call("messages", { ...source, backwards: order.value === "back" }, { signal });
    list.replaceChildren(...messages.map((message, position) => row({ ...source, position }, message)));
    const advice = state === "DEAD" && "A dead letter is stuck here while its dead-letter key has another type, or policies would pass it in a circle.";
    fill(otherwise, messages.length === 0 && empty(source.from ? "No messages from here on" : "No messages", advice));
    pages.show(next);
    clearTimeout(retry);
    if (messages.length === 0) retry = setTimeout(reload, 2000);
  }
  const { errors, reload } = live(signal, load, Infinity);
  return h(
    "section",
    { class: "card", "aria-label": "Messages" },
    h("header", {}, h("div", { class: "actions" }, h("h2", {}, "Messages"), h("div", { class: "tabs" }, tabs)), h("div", { class: "actions" }, start, order, button("Refresh", () => reload()))),
    errors,
    list,
    otherwise,
    pages.element,
  );
}
