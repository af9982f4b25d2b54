// What the first page shows above its list.

import { find } from "./api.js";
import { h } from "./dom.js";
import { monogram, pluginLink, searchLink } from "./listing.js";
import { here, link } from "./place.js";
import { label } from "./words.js";

const EXAMPLES = ["browser automation", "code review", "postgres", "pdf", "slack", "memory"];
const AGENTS = ["claude", "codex", "gemini", "copilot", "cursor", "opencode"];
/** How many official plugins are shown, from how many of the most downloaded. */
const FEATURED = 6;
const CONSIDERED = 200;

/** Whether nothing is chosen yet but an agent. */
export const isHome = () => [...here().keys()].every((name) => name === "agent");

/** @param {string} agent */
function agentLink(agent) {
  const isChosen = here().getAll("agent").includes(agent);
  const properties = {
    id: `for-${agent}`,
    className: isChosen ? "badge good" : "badge",
    href: link({ agent: isChosen ? null : agent }),
    ariaCurrent: String(isChosen),
  };
  return h("a", properties, label(agent));
}

/** @param {import("./api.js").Listing} plugin */
const card = (plugin) =>
  h(
    "a",
    { className: "card", href: pluginLink(plugin) },
    monogram(plugin),
    h("strong", "", plugin.name),
    h("span", "hint", plugin.description),
  );

/** @param {URLSearchParams} query @param {AbortSignal} signal */
export async function welcome(query, signal) {
  const { results } = await find(new URLSearchParams(`${query}&limit=${CONSIDERED}`), signal);
  const official = results.filter(
    (plugin) => plugin.official && !plugin.deprecated && !plugin.unavailable,
  );
  return h(
    "section",
    "card stack panel welcome",
    h("p", "lead", "Find plugins, skills and MCP servers for your coding agent."),
    h("div", "row", h("span", "quiet", "For"), ...AGENTS.map(agentLink)),
    h("div", "row", h("span", "quiet", "Try"), ...EXAMPLES.map(searchLink)),
    official.length > 0 && h("h2", "label", "Official and popular"),
    official.length > 0 && h("div", "featured", ...official.slice(0, FEATURED).map(card)),
  );
}
