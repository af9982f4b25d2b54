// Builds elements. Strings become text nodes, so a publisher's words are never read as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/**
 * @typedef {{
 *   title: string, content: HTMLElement, isOutdated?: (health: import("./api.js").Status) => boolean,
 * }} View
 */

/** Without the characters that make text read backwards. @param {string} text */
export const plain = (text) => text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "");

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties or just its classes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  for (const child of children) {
    if (child) element.append(typeof child === "string" ? plain(child) : child);
  }
  return element;
}

/** @param {string} id @returns {HTMLElement} */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Tells a screen reader what just happened. @param {string} text */
export function announce(text) {
  byId("announcer").textContent = plain(text);
}

/** A link if `address` is a web address, and plain text if not. @param {string} address */
export function outsideLink(address) {
  const url = URL.parse(address.replace(/^git\+/, ""));
  if (!url || !["http:", "https:"].includes(url.protocol)) return address;
  const text = `${url.host}${url.pathname}`.replace(/\/$/, "");
  return h("a", { href: url.href, target: "_blank", rel: "noopener noreferrer nofollow" }, text);
}

/** @param {string} heading @param {string} text @param {Child} [action] */
export const message = (heading, text, action) =>
  h("div", "card message", h("h2", "", heading), h("p", "quiet", text), action);

/** Text for a terminal or a file, with a button that copies it. @param {string} text */
export function copyable(text) {
  const code = h("code", "", text);
  const button = h("button", { className: "button", type: "button" }, "Copy");
  button.addEventListener("click", async () => {
    let copied = true;
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // A page served over plain HTTP has no clipboard API.
      getSelection()?.selectAllChildren(code);
      copied = document.execCommand("copy");
    }
    button.textContent = copied ? "Copied" : "Selected";
    announce(button.textContent);
    setTimeout(() => button.replaceChildren("Copy"), 1500);
  });
  return h("div", "command", code, button);
}
