// Talks to the broker. Keys and other names are always in the escaped form that text.go defines.

import { currentDB } from "./route.js";

// Unlike a cookie, this storage is not shared with other ports of the host.
const tokenKey = "broker-session";

export class ApiError extends Error {
  /**
   * @param {string} message begins with a code, such as NOPERM
   * @param {number} status HTTP's, or 0 if the broker did not answer
   */
  constructor(message, status) {
    super(message);
    this.status = status;
    this.code = message.split(" ", 1)[0];
  }
}

/** @type {(reason?: string) => void} */
let signedOut = () => {};

/** @param {typeof signedOut} listener is called when the broker wants a password */
export function onSignedOut(listener) {
  signedOut = listener;
}

export const hasSession = () => sessionStorage.getItem(tokenKey) !== null;

/** @typedef {{ db?: number, signal?: AbortSignal }} Options */

/**
 * @param {string} endpoint
 * @param {object} request
 * @param {Options} options
 */
async function post(endpoint, request, { db = currentDB(), signal }) {
  const token = sessionStorage.getItem(tokenKey);
  const response = await fetch(`api/${endpoint}?db=${db}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(request),
    signal,
  }).catch(() => {
    throw new ApiError("UNREACHABLE", 0);
  });
  if (response.ok) return response;

  const isOurs = response.headers.get("Content-Type") === "application/json";
  if (!isOurs && response.status >= 500) throw new ApiError("UNREACHABLE", 0); // says a proxy
  const error = new ApiError(isOurs ? (await response.json()).error : await response.text(), response.status);
  if (error.status === 401 && endpoint !== "sign-in" && token === sessionStorage.getItem(tokenKey)) {
    sessionStorage.removeItem(tokenKey);
    signedOut(token ? "Your session has ended. The password may have changed, or the broker has restarted." : undefined);
  }
  throw error;
}

/**
 * @param {string} endpoint
 * @param {object} request
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export const call = async (endpoint, request, options = {}) => (await post(endpoint, request, options)).json();

/**
 * @param {string} endpoint
 * @param {object} request
 */
export const callForBytes = async (endpoint, request) => new Uint8Array(await (await post(endpoint, request, {})).arrayBuffer());

/** @typedef {(string | number)[]} Command */

/** @param {Command} words a command that changes nothing */
export const read = (...words) => call("read", { words: words.map(String) });

/** @param {Command} words */
export const act = (...words) => call("act", { words: words.map(String) });

/**
 * Makes a word of a command that means exactly this text, backslashes included.
 * @param {string} text
 */
export const literal = (text) => text.replaceAll("\\", "\\\\");

/**
 * @param {string} user
 * @param {string} password
 */
export async function signIn(user, password) {
  sessionStorage.setItem(tokenKey, await call("sign-in", { user, password }));
}

export async function signOut() {
  await call("sign-out", {}).catch(() => {}); // a broker that is down has no sessions
  sessionStorage.removeItem(tokenKey);
}
