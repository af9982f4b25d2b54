// Where the reader is. All of it lives in the address, so any view can be shared.

/** @typedef {Record<string, string | string[] | null>} Changes */

/** @returns {URLSearchParams} */
export const here = () => new URLSearchParams(location.search);

/** This address with some parameters replaced. @param {Changes} changes @returns {string} */
export function link(changes) {
  const place = here();
  for (const [name, values] of Object.entries(changes)) {
    place.delete(name);
    for (const value of [values].flat()) if (value) place.append(name, value);
  }
  return place.size ? `?${place}` : "./";
}

/** The first page of results, with some parameters replaced. @param {Changes} changes */
export const resultsLink = (changes) => link({ plugin: null, view: null, page: null, ...changes });

/** @param {string} address @param {{replace?: boolean}} [how] */
export function go(address, { replace = false } = {}) {
  history.replaceState({ scroll: scrollY }, "");
  if (replace) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}
