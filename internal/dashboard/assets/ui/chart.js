// A line chart of the last minutes of INFO. The pointer or the arrow keys read earlier values.

import { fill, h, svg } from "../lib/dom.js";
import { clock, duration } from "../lib/format.js";
import { historyMs, onStatus, status } from "../lib/status.js";

/** @import { Sample } from "../lib/status.js" */
/** @typedef {(sample: Sample, before: Sample) => number} Measure NaN where there is no value */

const [width, height] = [1000, 100];
const shortestSpan = 30_000;
/** Samples further apart than this were taken around a time when nobody looked, or nothing answered. */
const longestStep = 8000;

/** @type {(field: string) => Measure} */
export const level = (field) => (sample) => Number(sample.info[field]);

/** @type {(field: string) => Measure} */
export const increase = (field) => (sample, before) => {
  const by = Number(sample.info[field]) - Number(before.info[field]);
  return by >= 0 && sample.info.run_id === before.info.run_id ? by : NaN;
};

/** @type {(field: string) => Measure} */
export const rate = (field) => (sample, before) => (1000 * increase(field)(sample, before)) / (sample.at - before.at);

/**
 * Rounds up to a value whose half is round too.
 * @param {number} most
 * @param {number} base the step between units
 */
function ceiling(most, base) {
  const unit = base ** Math.floor(Math.log(most) / Math.log(base));
  return unit * ([1, 2, 4, 6, 8, 10, 20, 40, 60, 80, 100, 200, 400, 600, 800].find((n) => n * unit >= most) ?? base);
}

/**
 * @param {AbortSignal} signal
 * @param {string} title
 * @param {{ format: (value: number) => string, base?: number }} scale
 * @param {Record<string, Measure>} series by label
 */
export function chart(signal, title, { format, base = 1000 }, series) {
  const labels = Object.keys(series);
  const legend = h("ul", { class: "legend" });
  const ticks = h("div", { class: "ticks", "aria-hidden": "true" });
  const times = h("div", { class: "times", "aria-hidden": "true" });
  const plot = svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", tabindex: 0, role: "img", "aria-label": `${title} over time` });
  /** @type {number | undefined} the time that the user points at */
  let pointed;
  let [end, span] = [0, shortestSpan];

  function draw() {
    const { history } = status;
    end = history.at(-1)?.at ?? 0;
    span = Math.min(Math.max(end - (history[1]?.at ?? end), shortestSpan), historyMs);
    const x = (/** @type {number} */ at) => (width * (1 - (end - at) / span)).toFixed(1);
    const lines = Object.values(series).map((measure) =>
      history.map((sample, i) => (i === 0 || sample.at - history[i - 1].at > longestStep ? NaN : measure(sample, history[i - 1]))),
    );
    const top = ceiling(1.05 * Math.max(...lines.flat().filter(Number.isFinite), 0) || 2, base);
    const after = history.findIndex(({ at }) => at >= (pointed ?? end));
    const shown = after < 0 ? history.length - 1 : after;

    const paths = lines.map((values, n) => {
      /** @type {string[][][]} runs of points without a gap */
      const runs = [[]];
      values.forEach((value, i) => (Number.isFinite(value) ? runs[runs.length - 1].push([x(history[i].at), (height * (1 - value / top)).toFixed(1)]) : runs.push([])));
      const drawn = runs.filter((run) => run.length > 0);
      return svg(
        "g",
        { "data-series": labels[n] },
        svg("path", { class: "area", d: drawn.map((run) => `M${run[0][0]},${height}L${run.join("L")}V${height}Z`).join("") }),
        svg("path", { class: "line", d: drawn.map((run) => `M${run[0]}L${run.join("L")}`).join("") }),
      );
    });
    const cursor = pointed !== undefined && shown >= 0 && svg("path", { class: "cursor", d: `M${x(history[shown].at)},0V${height}` });
    fill(plot, svg("path", { class: "grid", d: [0, height / 2, height].map((y) => `M0,${y}H${width}`).join("") }), paths, cursor);
    fill(ticks, [top, top / 2].map((value) => h("span", {}, format(value))), h("span", {}, "0"));
    fill(times, h("span", {}, `${duration(span)} ago`), h("span", {}, cursor ? clock(history[shown].at) : "now"));
    const reading = (/** @type {number} */ value) => h("b", {}, Number.isFinite(value) ? format(value) : "–");
    fill(legend, labels.map((label, n) => h("li", { "data-series": label }, label, reading(lines[n][shown]))));
  }

  /** @param {number | undefined} at */
  function point(at) {
    pointed = at === undefined || at >= end ? undefined : Math.max(at, end - span);
    draw();
  }
  plot.addEventListener("pointermove", ({ clientX }) => {
    const box = plot.getBoundingClientRect();
    point(end - (span * (box.right - clientX)) / box.width);
  });
  plot.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight") point((pointed ?? end) + (key === "ArrowLeft" ? -1 : 1) * Math.max(span / 60, 1000));
  });
  for (const event of ["pointerleave", "blur"]) plot.addEventListener(event, () => point(undefined));
  onStatus(signal, draw);
  return h("figure", { class: "card chart", "aria-label": title }, h("figcaption", {}, h("h2", {}, title), legend), ticks, plot, times);
}
