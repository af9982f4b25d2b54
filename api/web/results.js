// The view that searches and browses.

import { find, qualified } from "./api.js";
import { h, message } from "./dom.js";
import { chosen, FILTERS, filters, optionLabel, toggled } from "./filters.js";
import { isHome, welcome } from "./home.js";
import { badges, monogram, pluginLink } from "./listing.js";
import { go, here, link, resultsLink } from "./place.js";
import { ago, counted, downloads, grouped, label, stars } from "./words.js";

const PAGE_SIZE = 25;
const SORTS = [
  ["downloads", "Most downloaded"],
  ["updated", "Recently updated"],
  ["name", "Name"],
];

/**
 * Marks the words that begin as a typed one does. A short one must be the whole word.
 * @param {string} text @param {string} typed @returns {import("./dom.js").Child[]}
 */
function highlighted(text, typed) {
  const words = typed.match(/[\p{L}\p{N}]{2,40}/gu)?.slice(0, 8);
  if (!words) return [text];
  const patterns = words.map((word) => word + (word.length > 3 ? "[a-z]*" : "(?![a-z])"));
  const parts = text.split(new RegExp(`(?<![a-z0-9])(${patterns.join("|")})`, "iu"));
  return parts.map((part, at) => (at % 2 ? h("mark", "", part) : part));
}

/** @param {import("./api.js").Listing} plugin @param {string} typed @param {boolean} isLookalike */
function result(plugin, typed, isLookalike) {
  const { agents, author, registry, updatedAt } = plugin;
  const opener = { id: `result-${qualified(plugin)}`, href: pluginLink(plugin) };
  const formats = plugin.formats.map((format) => (format.startsWith("skill") ? "skill" : format));
  const about = [
    author && `by ${author}`,
    `in ${registry}`,
    `for ${agents.length > 3 ? counted(agents.length, "agent") : agents.map(label).join(", ")}`,
    updatedAt && `updated ${ago(updatedAt)}`,
  ];
  return h(
    "li",
    "result",
    monogram(plugin),
    h(
      "div",
      "row",
      h("h2", "", h("a", opener, ...highlighted(plugin.name, typed))),
      plugin.pluginId !== plugin.name && h("code", "quiet", plugin.pluginId),
      ...badges(plugin),
      isLookalike && h("span", "badge bad", "Look-alike name"),
    ),
    h("span", "count", downloads(plugin) ? `↓ ${downloads(plugin)}` : stars(plugin)),
    plugin.description && h("p", "", ...highlighted(plugin.description, typed)),
    h(
      "div",
      "meta",
      ...[...new Set(formats)].map((format) => h("span", "badge", label(format))),
      about.filter(Boolean).join(" · "),
    ),
  );
}

/** @param {string} heading @param {string} typed */
function toolbar(heading, typed) {
  const sorts = typed ? [["", "Best match"], ...SORTS] : SORTS;
  const options = sorts.map(([value, text]) =>
    h("option", { value, selected: value === here().get("sort") }, text),
  );
  const sort = h("select", { id: "sort" }, ...options);
  sort.addEventListener("change", () => go(resultsLink({ sort: sort.value })));
  const inUse = FILTERS.flatMap((filter) =>
    chosen(filter).map((value) => {
      const name = optionLabel(filter, value);
      const chip = { href: toggled(filter, value), ariaLabel: `Remove the filter ${name}` };
      return h("a", { ...chip, className: "badge good" }, `${name} ×`);
    }),
  );
  const order = h("label", "", h("span", "unseen", "Sort by"), sort);
  return h("div", "row toolbar", h("h1", "", heading), ...inUse, order);
}

/** @param {number} number @param {number} total */
function pager(number, total) {
  const last = Math.ceil(total / PAGE_SIZE);
  /** @param {string} text @param {number} to */
  const step = (text, to) =>
    h("a", { className: "button", href: link({ page: to > 1 ? String(to) : null }) }, text);
  return h(
    "nav",
    { className: "row pager", ariaLabel: "Pages" },
    number > 1 && step("Previous", number - 1),
    last > 1 && h("span", "quiet", `Page ${grouped(number)} of ${grouped(last)}`),
    number < last && step("Next", number + 1),
  );
}

/**
 * Says why a page has no results.
 * @param {string} typed @param {number} total @param {AbortSignal} signal
 */
async function nothing(typed, total, signal) {
  /** @param {string} text @param {string} href */
  const button = (text, href) => h("a", { className: "button", href }, text);
  if (total) {
    const text = `The results end on page ${grouped(Math.ceil(total / PAGE_SIZE))}.`;
    return message("No such page", text, button("First page", resultsLink({})));
  }
  if (FILTERS.some((filter) => chosen(filter).length)) {
    const unfiltered = new URLSearchParams({ limit: "1", ...(typed && { q: typed }) });
    const { total } = await find(unfiltered, signal);
    const cleared = resultsLink(Object.fromEntries(FILTERS.map(({ name }) => [name, null])));
    const text = `These filters hide ${counted(total, typed ? "result" : "plugin")}.`;
    if (total) return message("No match", text, button("Clear filters", cleared));
  }
  if (typed) return message("No match", "Try other words, or say what the plugin should do.");
  return message("Nothing here yet", "No registry has given this server a listing.");
}

/** @param {import("./api.js").Status} health @param {(state: string) => boolean} fits */
const namesOf = ({ registries }, fits) =>
  registries.flatMap(({ name, state }) => (fits(state) ? name : [])).join(", ");

/** @param {import("./api.js").Status} health */
const unread = (health) => namesOf(health, (state) => state === "never");

/**
 * Says when results may be missing, so that old or absent data never passes for all there is.
 * @param {import("./api.js").Page} page @param {import("./api.js").Status} health
 */
function caveat({ results, index }, health) {
  /** @param {string} tone @param {string} text */
  const notice = (tone, text) =>
    h("p", `notice ${tone}`, text, h("a", { href: "?view=registries" }, "See the registries."));
  const [missing, behind] = [unread(health), namesOf(health, (state) => state !== "ok")];
  if (missing) return notice("warn", `These results are partial. Not read yet: ${missing}. `);
  if (!results.length) {
    return behind && notice("warn", `Listings may be old or missing for ${behind}. `);
  }
  return !index.builtAt && notice("", "This is the built-in starter catalogue. ");
}

/**
 * @param {Promise<import("./api.js").Status>} askedHealth @param {AbortSignal} signal
 * @returns {Promise<import("./dom.js").View>}
 */
export async function resultsView(askedHealth, signal) {
  const place = here();
  const typed = place.get("q")?.trim() ?? "";
  const number = Math.max(1, Number.parseInt(place.get("page") ?? "", 10) || 1);
  const parameters = [
    ["q", typed],
    ["sort", place.get("sort") ?? ""],
    ...FILTERS.map((filter) => [filter.name, chosen(filter).join(",")]),
  ];
  const query = new URLSearchParams(parameters.filter(([, value]) => value));
  const paging = `limit=${PAGE_SIZE}&offset=${(number - 1) * PAGE_SIZE}&lookalikes=true`;
  const asked = find(new URLSearchParams(`${query}&${paging}`), signal);
  const [page, side, health, greeting] = await Promise.all([
    asked,
    filters(query, asked, signal),
    askedHealth,
    isHome() && welcome(query, signal),
  ]);

  const heading = counted(page.total, typed ? "result" : "plugin");
  const rows = page.results.map((plugin) =>
    result(plugin, typed, page.lookalikes?.[qualified(plugin)] !== undefined),
  );
  const list = rows.length
    ? h("ol", "card results", ...rows)
    : await nothing(typed, page.total, signal);
  const found = h(
    "div",
    "stack",
    greeting,
    toolbar(heading, typed),
    caveat(page, health),
    list,
    pager(number, page.total),
  );
  const isIncomplete = unread(health) !== "" || health.builtAt !== page.index.builtAt;
  return {
    title: typed ? `${heading} for ${typed}` : heading,
    content: h("div", "finder", side, found),
    // A later refresh leaves the list as it is, so that it does not move under the reader.
    isOutdated: (now) =>
      isIncomplete && (now.builtAt !== page.index.builtAt || unread(now) !== unread(health)),
  };
}
