// The parts of a listing that both the results and the detail view show.

import { qualified } from "./api.js";
import { h } from "./dom.js";
import { link } from "./place.js";
import { label } from "./words.js";

/** @param {import("./api.js").PluginRef} plugin */
export const pluginLink = (plugin) => link({ plugin: qualified(plugin), view: null });

/** @param {string} words */
export const searchLink = (words) =>
  h("a", { className: "badge", href: `?${new URLSearchParams({ q: words })}` }, words);

/** A coloured initial in place of an icon. @param {import("./api.js").Listing} plugin */
export function monogram({ name }) {
  const initial =
    name
      .split("/")
      .at(-1)
      ?.match(/[\p{L}\p{N}]/u)?.[0] ?? "•";
  const element = h("span", { className: "monogram", ariaHidden: "true" }, initial.toUpperCase());
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0);
  element.style.setProperty("--hue", String(hue));
  return element;
}

/** @param {string} text @param {string} title */
const good = (text, title) => h("span", { className: "badge good", title }, text);

/** @param {import("./api.js").Listing} plugin */
export const badges = ({ latestVersion, official, verified, deprecated, unavailable }) => [
  unavailable && h("span", "badge bad", label(unavailable)),
  latestVersion !== "0.0.0" && h("span", "hint", latestVersion),
  official && good("Official", "Someone other than its publisher vouches for who made it"),
  verified && !official && good("Verified", "Its registry says so"),
  Boolean(deprecated) && h("span", "badge warn", "Deprecated"),
];
