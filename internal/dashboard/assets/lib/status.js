// Samples INFO once a second, for the charts and the frame around every page.

import { call } from "./api.js";
import { poll } from "./poll.js";

/** @typedef {Record<string, string | undefined>} Info */
/** @typedef {{ at: number, info: Info }} Sample the time is the broker's, in Unix milliseconds */

export const historyMs = 5 * 60_000;

export const status = {
  user: "",
  /** @type {Info} */
  info: {},
  /** Why INFO is empty, if the user may not run it. */
  refusal: "",
  /** @type {unknown} why the last request failed, if it did */
  error: undefined,
  /** @type {Sample[]} */
  history: [],
};

const samples = new EventTarget();

/**
 * @param {AbortSignal} signal
 * @param {() => void} listener is called now, and after each sample
 */
export function onStatus(signal, listener) {
  samples.addEventListener("sample", listener, { signal });
  listener();
}

/** The broker's time, which the browser's clock may not agree with. */
export const now = () => status.history.at(-1)?.at ?? Date.now();

export function forgetStatus() {
  Object.assign(status, { user: "", info: {}, refusal: "", error: undefined, history: [] });
}

/** @param {AbortSignal} signal */
export function sampleStatus(signal) {
  poll(signal, 1000, async () => {
    try {
      const fresh = await call("status", {}, { db: 0, signal: AbortSignal.any([signal, AbortSignal.timeout(10_000)]) });
      Object.assign(status, fresh, { error: undefined });
      const at = Number(status.info.server_time_usec) / 1000;
      // A sample that an action asked for comes too soon after the last to give a rate.
      if (at && Math.abs(at - (status.history.at(-1)?.at ?? 0)) > 500) {
        status.history = [...status.history.filter((old) => old.at < at && old.at > at - historyMs), { at, info: status.info }];
      }
    } catch (error) {
      if (signal.aborted) return;
      status.error = error;
    }
    samples.dispatchEvent(new Event("sample"));
  });
}
