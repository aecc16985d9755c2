// The place in the dashboard is in the URL's fragment, such as #/queue?key=jobs&db=1.

export function currentRoute() {
  const [, page = "", query = ""] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page, params: new URLSearchParams(query) };
}

export const currentDB = () => Number(currentRoute().params.get("db")) || 0;

/**
 * @param {string} page
 * @param {Record<string, string>} [params]
 */
export function href(page, params = {}, db = currentDB()) {
  const query = String(new URLSearchParams({ ...params, ...(db !== 0 && { db: String(db) }) }));
  return `#/${page}${query && "?"}${query}`;
}

/**
 * Notes a page's state in the URL, so that going back or reloading finds it again.
 * @param {Record<string, string>} changes an empty value removes its parameter
 */
export function remember(changes) {
  const { page, params } = currentRoute();
  for (const [name, value] of Object.entries(changes)) {
    if (value === "") params.delete(name);
    else params.set(name, value);
  }
  history.replaceState(null, "", href(page, Object.fromEntries(params)));
}

/**
 * @param {string} type as TYPE tells it
 * @param {string} key
 */
export const keyHref = (type, key) => href(type === "stream" ? "stream" : "queue", { key });
