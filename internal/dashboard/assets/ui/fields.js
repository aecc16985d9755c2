// The fields that the forms for test messages share.

import { h } from "../lib/dom.js";
import { labelled, numberInput } from "./dialog.js";

/** @param {string} hint */
export const messageField = (hint) => labelled("Message", h("textarea", { name: "message", spellcheck: "false" }, '{"test": true}'), hint);

export const delayField = () => labelled("Delay in seconds", numberInput("delay", { placeholder: "none" }));
