// The view that searches and browses.

import { find, qualified, status } from "./api.js";
import { h, message } from "./dom.js";
import { chosen, FILTERS, filters, optionLabel, toggled } from "./filters.js";
import { badges, monogram, pluginLink, searchLink } from "./listing.js";
import { go, here, link, resultsLink } from "./place.js";
import { ago, counted, downloads, grouped, label, stars } from "./words.js";

const PAGE_SIZE = 25;
const EXAMPLES = ["browser automation", "code review", "postgres", "pdf", "slack", "memory"];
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

const welcome = () =>
  h(
    "div",
    "card stack panel welcome",
    h("p", "lead", "Find plugins, skills and MCP servers for your coding agent."),
    h("div", "row", h("span", "quiet", "Try"), ...EXAMPLES.map(searchLink)),
  );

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

/** @param {string} typed */
function nothing(typed) {
  if (here().has("page") || FILTERS.some((filter) => chosen(filter).length)) {
    const cleared = resultsLink(Object.fromEntries(FILTERS.map(({ name }) => [name, null])));
    return message(
      "No match",
      "Nothing fits these filters.",
      h("a", { className: "button", href: cleared }, "Clear filters"),
    );
  }
  if (typed) return message("No match", "Try fewer words, or say what the plugin should do.");
  return message("Nothing here yet", "No registry has given this server a listing.");
}

/**
 * Says when results may be missing, so that old or absent data never passes for no match.
 * @param {import("./api.js").Page} page @param {AbortSignal} signal
 */
async function caveat({ results, index }, signal) {
  const more = h("a", { href: "?view=registries" }, "See the registries.");
  if (results.length) {
    const starter = "This is the built-in starter catalogue: no registry has been read yet. ";
    return !index.builtAt && h("p", "notice", starter, more);
  }
  const behind = (await status(signal)).registries.filter(({ state }) => state !== "ok");
  const names = behind.map(({ name }) => name).join(", ");
  return names && h("p", "notice warn", `Listings may be old or missing for ${names}. `, more);
}

/** @param {AbortSignal} signal @returns {Promise<import("./dom.js").View>} */
export async function resultsView(signal) {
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
  const [page, side] = await Promise.all([asked, filters(query, asked, signal)]);

  const heading = counted(page.total, typed ? "result" : "plugin");
  const rows = page.results.map((plugin) =>
    result(plugin, typed, page.lookalikes?.[qualified(plugin)] !== undefined),
  );
  const list = rows.length ? h("ol", "card results", ...rows) : nothing(typed);
  const found = h(
    "div",
    "stack",
    !place.size && page.total > PAGE_SIZE && welcome(),
    toolbar(heading, typed),
    await caveat(page, signal),
    list,
    pager(number, page.total),
  );
  return {
    title: typed ? `${heading} for ${typed}` : heading,
    content: h("div", "finder", side, found),
  };
}
