// What a plugin runs and needs, and where it is from.

import { h, outsideLink } from "./dom.js";

/** @typedef {import("./api.js").Detail} Detail */

/** How many lines under one label are shown before the rest is folded. */
const UNFOLDED = 8;
const COMMANDS = ["Runs", "Hooks", "Scripts"];

/** The repository that it claims, as a link behind its mark. @param {Detail} plugin */
function claim({ repository = "", repositoryMatches }) {
  const mark =
    repositoryMatches === undefined
      ? h("span", "badge", "Claimed, not checked")
      : !repositoryMatches && h("span", "badge bad", "Not its source");
  return h("div", "row", mark, outsideLink(repository));
}

/** @param {Detail} plugin */
export function behaviour(plugin) {
  let above = "";
  const groups = Map.groupBy(plugin.facts, ([name]) => {
    above = name || above;
    return above;
  });
  const pairs = [...groups].flatMap(([name, facts]) => {
    const lines = facts.map(([, text]) => h("p", COMMANDS.includes(name) ? "runs" : "", text));
    const rest = lines.splice(UNFOLDED);
    const more = h("details", "", h("summary", "", `and ${rest.length} more`), ...rest);
    const value = name === "Repository" ? [claim(plugin)] : [...lines, rest.length > 0 && more];
    return [h("dt", "quiet", name), h("dd", "", ...value)];
  });
  return h(
    "section",
    "card stack panel",
    h("h2", "label", "What it runs and needs"),
    h("dl", "behaviour", ...pairs),
  );
}
