// The filters beside the results.

import { find } from "./api.js";
import { h } from "./dom.js";
import { go, here, resultsLink } from "./place.js";
import { grouped, label } from "./words.js";

/** @typedef {{name: string, facet: import("./api.js").Facet, many?: boolean}} Filter */

/** @type {Filter[]} */
export const FILTERS = [
  { name: "agent", facet: "agents", many: true },
  { name: "format", facet: "formats", many: true },
  { name: "category", facet: "categories" },
  { name: "registry", facet: "registries" },
];

const narrow = matchMedia("(width < 50rem)");

/** @param {Filter} filter @returns {string[]} */
export const chosen = ({ name }) =>
  here()
    .getAll(name)
    .flatMap((values) => values.toLowerCase().split(","))
    .filter(Boolean);

/** @param {Filter} filter @param {string} value */
export const optionLabel = ({ name }, value) => (name === "registry" ? value : label(value));

/** The results with one value switched on or off. @param {Filter} filter @param {string} value */
export function toggled(filter, value) {
  const values = chosen(filter);
  const others = filter.many ? values.filter((other) => other !== value) : [];
  return resultsLink({ [filter.name]: values.includes(value) ? others : [...others, value] });
}

/**
 * A filter in use is counted without itself, so that its other values stay on offer.
 * @param {Filter} filter @param {URLSearchParams} query
 * @param {Promise<import("./api.js").Page>} page @param {AbortSignal} signal
 */
async function counts(filter, query, page, signal) {
  const wider = new URLSearchParams(query);
  wider.delete(filter.name);
  wider.set("limit", "1");
  return (await (query.has(filter.name) ? find(wider, signal) : page)).facets[filter.facet];
}

/** @param {Filter} filter @param {Record<string, number>} counts */
function group(filter, counts) {
  const values = chosen(filter);
  const offered = { ...Object.fromEntries(values.map((value) => [value, 0])), ...counts };
  // In order of name, so that the options stay put while one types.
  const options = Object.entries(offered)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([value, count]) => {
      const box = h("input", {
        id: `${filter.name}-${value}`,
        type: filter.many ? "checkbox" : "radio",
        name: filter.name,
        checked: values.includes(value),
        // A click, since a radio button that is already on does not change.
        onclick: () => go(toggled(filter, value)),
      });
      const number = h("span", "count", grouped(count));
      return h("label", "option", box, optionLabel(filter, value), number);
    });
  return (
    options.length > 0 &&
    h("section", "", h("h2", "label", filter.name), h("div", "options", ...options))
  );
}

/**
 * @param {URLSearchParams} query @param {Promise<import("./api.js").Page>} page
 * @param {AbortSignal} signal
 */
export async function filters(query, page, signal) {
  const groups = await Promise.all(
    FILTERS.map(async (filter) => group(filter, await counts(filter, query, page, signal))),
  );
  const open = !narrow.matches || document.querySelector(".filters[open]") !== null;
  return h("details", { className: "filters", open }, h("summary", "button", "Filters"), ...groups);
}

narrow.addEventListener("change", () => {
  document.querySelector(".filters")?.toggleAttribute("open", !narrow.matches);
});
