// The view of each registry's health, and of how to connect to this server.

import { keepToken, token } from "./api.js";
import { byId, copyable, h } from "./dom.js";
import { go, link } from "./place.js";
import { ago, counted, grouped } from "./words.js";

const STATES = {
  ok: { tone: "good", text: "Fresh" },
  partial: { tone: "warn", text: "Partial" },
  stale: { tone: "warn", text: "Stale" },
  failed: { tone: "bad", text: "Failed" },
  never: { tone: "warn", text: "Not read yet" },
};

/**
 * Colours the dot in the page's header by the worst state.
 * @param {import("./api.js").Status | null} health null if the server does not answer
 */
export function showHealth(health) {
  const tones = health?.registries.map(({ state }) => STATES[state].tone) ?? ["bad"];
  const worst = ["bad", "warn"].find((tone) => tones.includes(tone)) ?? "good";
  const fresh = tones.filter((tone) => tone === "good").length;
  byId("health-dot").className = `dot ${worst}`;
  byId("health-link").title = health ? `${fresh} of ${tones.length} fresh` : "No answer";
}

/** A registry's figures, and under them what went wrong. @param {import("./api.js").Registry} registry */
function rows({ name, kind, state, listings, skipped, skippedRows = [], lastSuccess, error }) {
  const { tone, text } = STATES[state];
  const figures = h(
    "tr",
    "",
    h("th", { scope: "row" }, name),
    h("td", "quiet optional", kind),
    h("td", "", h("span", `badge ${tone}`, text)),
    h("td", "number", grouped(listings)),
    h("td", { title: lastSuccess ?? "" }, lastSuccess ? ago(lastSuccess) : "never"),
  );
  const reasons = skippedRows.map(({ id, reason }) => h("p", "", h("code", "", id), `: ${reason}`));
  const faults = [
    error && h("p", `fault ${tone}`, error),
    skipped > 0 &&
      h("details", "", h("summary", "", `${counted(skipped, "row")} skipped`), ...reasons),
  ].filter(Boolean);
  const below = h("tr", "faults hint", h("td", { colSpan: figures.cells.length }, ...faults));
  return h("tbody", "", figures, faults.length > 0 && below);
}

function connecting() {
  const root = new URL(".", location.href).href;
  const server = `server = "${root.replace(/\/$/, "")}"`;
  const forget = h("button", { className: "button", type: "button" }, "Forget my token");
  forget.addEventListener("click", () => {
    keepToken(null);
    go("./");
  });
  return h(
    "section",
    "card stack panel",
    h("h2", "label", "Use this server"),
    h("p", "", "From the command line: put this at the top of ~/.config/amux/config.toml."),
    copyable(token() ? `${server}\nserver-token-env = "AMUX_TOKEN"` : server),
    h("p", "", "From an agent: add this address as an MCP server."),
    copyable(`${root}mcp`),
    token() && h("p", "hint", "Both need your token: in AMUX_TOKEN, or as a bearer token."),
    token() && h("div", "", forget),
  );
}

/** @param {Promise<import("./api.js").Status>} asked @returns {Promise<import("./dom.js").View>} */
export async function registriesView(asked) {
  const health = await asked;
  const columns = Object.entries({
    Registry: "",
    Kind: "optional",
    State: "",
    Listings: "number",
    "Last read": "",
  }).map(([name, classes]) => h("th", `label ${classes}`, name));
  const head = h("thead", "", h("tr", "", ...columns));
  const table = h("table", "registries", head, ...health.registries.map(rows));
  const built = health.builtAt ? `indexed ${ago(health.builtAt)}` : "not yet refreshed";
  const content = h(
    "div",
    "stack",
    h("a", { className: "back", href: link({ view: null }) }, "← Results"),
    h("h1", "", "Registries"),
    h("p", "quiet", `${counted(health.listings, "listing")}, ${built}.`),
    h("div", "card scrolls", table),
    connecting(),
  );
  const known = JSON.stringify(health);
  return { title: "Registries", content, isOutdated: (now) => JSON.stringify(now) !== known };
}
