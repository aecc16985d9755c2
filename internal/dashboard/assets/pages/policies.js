import { ApiError, act, read } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, count, duration } from "../lib/format.js";
import { ask, input, labelled, numberInput, select } from "../ui/dialog.js";
import { problem } from "../ui/errors.js";
import { button, empty, heading, live, name, rowButton } from "../ui/parts.js";
import { slicePager, table } from "../ui/table.js";

/** @typedef {Record<string, string | number>} Options */
/** @typedef {"ms" | "bytes" | "number" | "key" | "flag"} Kind */

/** @type {Record<string, Record<string, [Kind, hint: string]>>} */
const topics = {
  "Retries and dead letters": {
    "ack-wait": ["ms", "Redeliver a pending entry after this."],
    backoff: ["ms", "The first wait before a redelivery."],
    "max-backoff": ["ms", "The wait doubles up to this."],
    "max-deliveries": ["number", "Then it is a dead letter."],
    "dead-letter": ["key", "The key that gets dead letters."],
  },
  Limits: {
    "max-len": ["number", "Refuse messages beyond this many."],
    "max-age": ["ms", "Trim a stream's older entries."],
    "max-bytes": ["bytes", "Trim a stream to this size."],
    "trim-unacked": ["flag", "Also trim what groups still need."],
    "consumer-idle": ["ms", "Remove consumers silent this long."],
  },
  Channels: {
    capture: ["key", "Also add messages to this stream."],
    "capture-db": ["number", "That stream's database."],
  },
};

/** @type {Record<string, [Kind, string] | undefined>} */
const described = Object.assign({}, ...Object.values(topics));

/** @param {Options} options */
function optionBadges(options) {
  /** @param {string} option @param {string | number} value */
  function show(option, value) {
    if (typeof value === "string") return value === "" ? "off" : value;
    const kind = described[option]?.[0];
    return value === 0 && option !== "capture-db" ? "off" : kind === "ms" ? duration(value) : kind === "bytes" ? bytes(value) : count(value);
  }
  const order = Object.keys(described);
  return h(
    "div",
    { class: "options" },
    Object.entries(options)
      .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
      .map(([option, value]) => h("span", { class: "badge", title: String(value) }, h("span", { class: "muted" }, `${option} `), show(option, value))),
  );
}

/**
 * @param {string} option
 * @param {[Kind, string]} description
 * @param {string | number | undefined} value
 */
function optionField(option, [kind, hint], value) {
  const control =
    kind === "flag"
      ? select({ name: option }, [["", ""], ["yes", "yes"], ["no", "no"]], String(value))
      : (kind === "key" ? input : numberInput)(option, { value });
  return labelled(`${option.toUpperCase()}${kind === "ms" ? " in ms" : ""}`, control, hint);
}

/**
 * Sends only what the user changed, and so keeps what somebody else has changed meanwhile.
 * @param {string} pattern
 * @param {Options} [before] none for a new policy
 */
function edit(pattern, before) {
  ask({
    title: before ? "Edit the policy" : "New policy",
    verb: "Save",
    content: [
      labelled(
        "Pattern",
        input("pattern", { required: true, value: pattern, readonly: Boolean(before), placeholder: "jobs:*" }),
        "Keys and channels, as for KEYS. An empty option is left to more general patterns, and 0 turns it off.",
      ),
      Object.entries(topics).map(([topic, options]) =>
        h("fieldset", {}, h("legend", {}, topic), Object.entries(options).map(([option, description]) => optionField(option, description, before?.[option]))),
      ),
    ],
    async run({ pattern, ...values }) {
      const changed = Object.keys(values).filter((option) => values[option] !== String(before?.[option] ?? ""));
      const set = changed.filter((option) => values[option] !== "");
      const cleared = changed.filter((option) => values[option] === "" && (option !== "capture-db" || !values.capture));
      if (set.includes("capture") && values["capture-db"] && !set.includes("capture-db")) set.push("capture-db"); // or it would be reset
      if (!before && set.length === 0) throw new ApiError("ERR A policy needs at least one option", 400);
      if (set.length > 0) await act("POLICY", "SET", pattern, ...set.flatMap((option) => [option, values[option]]));
      if (cleared.length > 0) await act("POLICY", "DEL", pattern, ...cleared);
      return "The policy was saved.";
    },
  });
}

/** @param {string} pattern */
function remove(pattern) {
  ask({
    title: "Delete the policy?",
    content: h("p", {}, "Keys and channels that match ", name(pattern), " lose its options at once."),
    verb: "Delete",
    destructive: true,
    run: () => act("POLICY", "DEL", pattern).then(() => "The policy was deleted."),
  });
}

/**
 * What applies to one key, with a way to change that for the key alone.
 * @param {AbortSignal} signal
 * @param {string} key
 */
export function policyCard(signal, key) {
  const [options, refusal] = [h("div", { class: "options" }), h("div", { class: "errors" })];
  const { errors } = live(signal, async () => {
    const applying = await read("POLICY", "GET", key);
    fill(options, Object.keys(applying).length > 0 ? [...optionBadges(applying).children] : h("span", { class: "muted" }, "None applies, so the key behaves as in Redis."));
  });
  // A backslash is itself written twice in a name.
  const pattern = key.replace(/\\\\|[*?[]/g, (special) => `\\\\${special}`);
  const editOwn = () =>
    read("POLICY", "LIST").then(
      (all) => edit(pattern, Object.hasOwn(all, pattern) ? all[pattern] : undefined),
      (error) => fill(refusal, problem(error)),
    );
  const header = h("header", {}, h("h2", {}, "Policy"), options, button("Edit for this key", editOwn, "small"));
  return h("section", { class: "card", "aria-label": "Policy" }, header, errors, refusal);
}

/** @type {import("../ui/parts.js").Page} */
export function policiesPage({ signal }) {
  /** @type {Record<string, Options>} */
  let all = {};
  /** @type {import("../ui/table.js").Column<string>[]} */
  const columns = [
    { title: "Pattern", cell: (pattern) => name(pattern) },
    { title: "Options", cell: (pattern) => optionBadges(all[pattern]) },
    { title: "", cell: (pattern) => [rowButton("Edit", pattern, () => edit(pattern, all[pattern])), rowButton("Delete", pattern, () => remove(pattern))] },
  ];
  const rows = table(columns, (pattern) => pattern);
  const pages = slicePager(50, () => reload());
  const search = input("search", { type: "search", placeholder: "Search patterns", "aria-label": "Search patterns", input: () => pages.restart() });
  async function load() {
    all = await read("POLICY", "LIST");
    rows.show(
      pages.slice(Object.keys(all).filter((pattern) => pattern.includes(search.value)).sort()),
      search.value
        ? empty("No patterns match")
        : empty("No policies yet", "A policy gives retries, dead letters and limits to the names that match, with no change to clients.", "POLICY SET 'jobs:*' MAX-DELIVERIES 5"),
    );
  }
  const { errors, reload } = live(signal, load, 5000);
  return [
    heading("Policies", {}, button("New policy", () => edit(""), "primary")),
    h("section", { class: "card", "aria-label": "policies" }, h("header", {}, search), errors, rows.element, pages.element),
  ];
}
