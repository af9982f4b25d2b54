// The views of a request that failed.

import { keepToken, Refusal, token } from "./api.js";
import { h, message } from "./dom.js";

/** @typedef {import("./dom.js").View} View */

/** What people paste along with a token: quotes, `Bearer`, and characters that cannot be seen. */
const WRAPPING = /^["'\s]*(Bearer\s+)?|["'\s]*$|\p{Cf}/giu;

/** @param {() => void} retry @returns {View} */
function signInView(retry) {
  const input = h("input", { id: "token", type: "password", ariaLabel: "Token", required: true });
  const form = h("form", "row", input, h("button", "button", "Continue"));
  const text = token() ? "That token was not accepted." : "Enter a read token to search it.";
  const content = message("This catalogue is private", text, form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const pasted = input.value.replace(WRAPPING, "");
    if (/^[!-~]+$/.test(pasted)) {
      keepToken(pasted);
      retry();
    } else {
      content.querySelector("p")?.replaceChildren("That is no token: it has a space or an accent.");
      input.value = "";
      input.focus();
    }
  });
  return { title: "Token needed", content };
}

/** @param {unknown} error @param {() => void} retry @returns {View} */
export function failureView(error, retry) {
  if (error instanceof Refusal && error.status === 401) return signInView(retry);
  if (error instanceof Refusal && error.status < 500) {
    const title = error.status === 404 ? "Not found" : "That cannot be shown";
    const home = h("a", { className: "button", href: "./" }, "Browse everything");
    return { title, content: message(title, error.message, home) };
  }
  const title = "The server did not answer";
  const cause = error instanceof Refusal ? `${error.message}. ` : "";
  const again = h("button", { className: "button", onclick: retry }, "Try again");
  const content = message(title, `${cause}This page keeps trying.`, again);
  return { title, content, isOutdated: () => true };
}
