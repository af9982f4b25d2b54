// The view of one plugin.

import { detail, qualified } from "./api.js";
import { behaviour } from "./behaviour.js";
import { copyable, h, outsideLink } from "./dom.js";
import { badges, monogram, pluginLink, searchLink } from "./listing.js";
import { here, link } from "./place.js";
import { ago, downloads, label, shellWord, stars } from "./words.js";

/** @typedef {import("./api.js").Detail} Detail */
/** @typedef {import("./dom.js").Child} Child */

const LAST_AGENT = "amux-agent";

/** @param {import("./api.js").PluginRef} plugin */
const reference = (plugin) => h("a", { href: pluginLink(plugin) }, qualified(plugin));

/** @param {Detail} plugin */
function warnings({ verdict, unavailable, lookalike, deprecated, notices = [] }) {
  const judged = verdict?.blocked ? "blocks it" : "finds it suspicious";
  return [
    verdict && h("p", "notice bad", `Its registry ${judged}: ${verdict.reason}`),
    unavailable === "withdrawn" && h("p", "notice bad", "It can no longer be installed."),
    lookalike &&
      h("p", "notice bad", "Its name resembles a better-known plugin: ", reference(lookalike)),
    typeof deprecated === "string" && h("p", "notice warn", `Deprecated: ${deprecated}`),
    ...notices.map((notice) => h("p", "notice", notice)),
  ];
}

/** @param {Detail} plugin */
function install(plugin) {
  const preferred = [...here().getAll("agent"), localStorage.getItem(LAST_AGENT) ?? ""];
  const first = preferred.find((agent) => plugin.agents.includes(agent)) ?? "";
  /** Without an agent, amux finds the user's own. @param {string} agent */
  const command = (agent) =>
    copyable(`amux install ${agent && `${agent} `}${shellWord(qualified(plugin))}`);
  const shown = h("div", { id: "install" }, command(first));
  const choices = ["", ...plugin.agents].map((agent) => {
    const radio = h("input", { type: "radio", name: "agent", checked: agent === first });
    radio.addEventListener("change", () => {
      localStorage.setItem(LAST_AGENT, agent);
      shown.replaceChildren(command(agent));
    });
    return h("label", "choice", radio, agent ? label(agent) : "My agents");
  });
  return h(
    "section",
    "card stack panel",
    h("h2", "label", "Install"),
    h("div", { className: "row", role: "radiogroup", ariaLabel: "Agent" }, ...choices),
    shown,
    h(
      "p",
      "hint",
      "First time? ",
      h("a", { href: "?view=registries" }, "Point amux at this server."),
    ),
  );
}

/** The one place where markup is taken in; the server has sanitised it. @param {string} html */
const prose = (html) => h("div", { className: "prose", innerHTML: html });

/** @param {Detail} plugin */
function facts(plugin) {
  /** @param {string[] | undefined} names @param {number} most */
  const some = (names = [], most = 12) => {
    const [first, rest] = [names.slice(0, most), names.slice(most)];
    const more = h("details", "", h("summary", "", `and ${rest.length} more`), rest.join(", "));
    return first.length > 0 && h("div", "", first.join(", "), rest.length > 0 && more);
  };
  /** @param {Child[]} items */
  const row = (items) => items.length > 0 && h("div", "row", ...items);
  /** @type {Record<string, Child>} */
  const all = {
    Publisher: plugin.author,
    Registry: plugin.registry,
    Format: plugin.formats.map(label).join(", "),
    Category: plugin.category && label(plugin.category),
    Downloads: downloads(plugin),
    Stars: stars(plugin),
    Updated: plugin.updatedAt && ago(plugin.updatedAt),
    Licence: plugin.license,
    "Home page": plugin.url !== plugin.repository && outsideLink(plugin.url),
    Provides: some(plugin.provides),
    Dependencies: some(plugin.dependencies),
    Versions: plugin.versions.length > 1 && some(plugin.versions, 6),
    "Also in": row((plugin.alsoIn ?? []).map(reference)),
    Tags: row(plugin.tags.slice(0, 30).map(searchLink)),
  };
  const known = Object.entries(all).filter(([, value]) => value);
  const pairs = known.flatMap(([name, value]) => [h("dt", "label", name), h("dd", "", value)]);
  return h("dl", "facts", ...pairs);
}

/** @param {string} id @param {AbortSignal} signal @returns {Promise<import("./dom.js").View>} */
export async function detailView(id, signal) {
  const plugin = await detail(id, signal);
  const { name, readmeHtml, changelogHtml } = plugin;
  const title = h("div", "row", h("h1", "", name), ...badges(plugin));
  const readme = readmeHtml ? prose(readmeHtml) : h("p", "quiet", "This listing has no readme.");
  const reading = h(
    "div",
    "stack",
    !plugin.unavailable && install(plugin),
    behaviour(plugin),
    h("section", "card stack panel", h("h2", "label", "Readme"), readme),
    changelogHtml &&
      h("details", "card panel", h("summary", "label", "Changelog"), prose(changelogHtml)),
  );
  const content = h(
    "article",
    "stack",
    h("a", { className: "back", href: link({ plugin: null }) }, "← Results"),
    h(
      "div",
      "heading",
      monogram(plugin),
      h("div", "names", title, h("code", "quiet", plugin.pluginId)),
    ),
    plugin.description && h("p", "lead", plugin.description),
    ...warnings(plugin),
    h("div", "columns", reading, facts(plugin)),
  );
  return { title: name, content };
}
