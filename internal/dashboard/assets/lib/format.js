// Numbers and times as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} n */
export const count = (n) => whole.format(n);

/** @param {number} n */
export const compact = (n) => brief.format(n);

/**
 * @param {number} n
 * @param {string} one
 */
export const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;

/** @param {number} n */
const threeDigits = (n) => String(Number(n.toPrecision(n >= 1000 ? 4 : 3)));

/** @param {number} n */
export function bytes(n) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  return `${unit === 0 ? Math.round(n) : threeDigits(n / 1024 ** unit)} ${["B", "KB", "MB", "GB", "TB"][unit]}`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms === 0) return "0 s";
  if (ms < 1) return `${threeDigits(ms * 1000)} µs`;
  if (ms < 1000) return `${threeDigits(ms)} ms`;
  const s = Math.floor(ms / 1000);
  if (s < 60) return `${s < 10 ? Math.floor(ms / 100) / 10 : s} s`;
  /** @type {[number, string, number, string]} */
  const [large, largeUnit, small, smallUnit] = s < 3600 ? [60, "min", 1, "s"] : s < 86400 ? [3600, "h", 60, "min"] : [86400, "d", 3600, "h"];
  const rest = Math.floor((s % large) / small);
  return `${count(Math.floor(s / large))} ${largeUnit}${rest ? ` ${rest} ${smallUnit}` : ""}`;
}

/** @param {number} unixMs */
export const clock = (unixMs) => new Date(unixMs).toLocaleTimeString("sv");

/** @param {number} unixMs */
export const moment = (unixMs) => new Date(unixMs).toLocaleString("sv"); // which writes dates as ISO 8601 does

/**
 * Reads "a=1,b=2", as some fields of INFO are.
 * @param {string | undefined} text
 * @returns {Record<string, string>}
 */
export const pairs = (text = "") => Object.fromEntries([...text.matchAll(/([^,=]+)=([^,]*)/g)].map(([, name, value]) => [name, value]));
