// Repeats requests for as long as somebody can see their results.

const changes = new EventTarget();

/** Has everything on the page loaded again now, as after an action. */
export const refresh = () => changes.dispatchEvent(new Event("change"));

/**
 * Calls load until the signal aborts: never twice at a time, more rarely if it is slow, and not at all
 * while the tab is hidden.
 * @param {AbortSignal} signal
 * @param {number} interval in milliseconds; with Infinity it waits to be asked
 * @param {() => Promise<void>} load must not reject
 * @returns {() => void} asks for another call now
 */
export function poll(signal, interval, load) {
  let timer = 0;
  let loading = false;
  let asked = false;

  async function run() {
    clearTimeout(timer);
    asked = loading;
    if (loading || signal.aborted || document.hidden) return;
    const began = performance.now();
    loading = true;
    await load();
    loading = false;
    if (asked) run();
    else if (interval < Infinity) timer = window.setTimeout(run, Math.max(interval, Math.min(3 * (performance.now() - began), 5000)));
  }

  changes.addEventListener("change", run, { signal });
  document.addEventListener("visibilitychange", run, { signal });
  queueMicrotask(run);
  return run;
}
