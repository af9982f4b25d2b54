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

/**
 * What the address cannot hold. It is kept with each step of the history, and so outlasts a reload.
 * @typedef {{scroll?: number, focus?: string, previous?: string, typedAt?: number}} Memory
 */

/** @returns {Memory} */
export const memory = () => history.state ?? {};

/** @param {Memory} changes */
export const remember = (changes) => history.replaceState({ ...memory(), ...changes }, "");

/** Notes how far the page is scrolled, and which result has the focus. */
export function rememberPosition() {
  const focused = document.activeElement;
  remember({ scroll: scrollY, focus: focused?.closest(".result") ? focused.id : "" });
}

/** @param {string} address @param {{replace?: boolean} & Memory} [how] */
export function go(address, { replace = false, ...kept } = {}) {
  if (replace) {
    history.replaceState({ previous: memory().previous, ...kept }, "", address);
  } else {
    rememberPosition();
    history.pushState({ previous: location.href, ...kept }, "", address);
  }
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Returns to `address`: by the history if that is the step before. @param {string} address */
export function goBack(address) {
  if (memory().previous === address) history.back();
  else go(address, { focus: `result-${here().get("plugin")}` });
}
