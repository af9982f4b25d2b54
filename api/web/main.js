// Shows the view that the address names, and handles the keyboard.

import { keepToken, Refusal, status, token } from "./api.js";
import { detailView } from "./detail.js";
import { announce, byId, h, message } from "./dom.js";
import { go, here, resultsLink } from "./place.js";
import { registriesView, showHealth } from "./registries.js";
import { resultsView } from "./results.js";

const TYPING_PAUSE_MS = 70;

const content = byId("content");
const box = /** @type {HTMLInputElement} */ (byId("query"));
let loading = new AbortController();
let typing = 0;
/** The plugin that was open last, whose result takes the focus on the way back. */
let opened = "";

/** The dot is a courtesy; the view itself reports a server that does not answer. */
const checkHealth = () => status().then(showHealth, () => {});

/** @returns {import("./dom.js").View} */
function signInView() {
  const input = h("input", {
    id: "token",
    type: "password",
    ariaLabel: "Token",
    pattern: "\\s*[!-~]+\\s*",
    required: true,
  });
  const form = h("form", "row", input, h("button", "button", "Continue"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    keepToken(input.value.trim());
    show().then(checkHealth);
  });
  const text = token() ? "That token was not accepted." : "Enter a read token to search it.";
  return { title: "Token needed", content: message("This catalogue is private", text, form) };
}

/** @param {unknown} error @returns {import("./dom.js").View} */
function failureView(error) {
  if (error instanceof Refusal && error.status === 401) return signInView();
  if (error instanceof Refusal && error.status < 500) {
    const title = error.status === 404 ? "Not found" : "That cannot be shown";
    const home = h("a", { className: "button", href: "./" }, "Browse everything");
    return { title, content: message(title, error.message, home) };
  }
  const title = "The server did not answer";
  const again = h("button", { className: "button", onclick: show }, "Try again");
  return { title, content: message(title, error instanceof Error ? error.message : "", again) };
}

/** @param {URLSearchParams} place @param {AbortSignal} signal */
function viewOf(place, signal) {
  const plugin = place.get("plugin");
  if (plugin) return detailView(plugin, signal);
  return place.get("view") === "registries" ? registriesView(signal) : resultsView(signal);
}

async function show() {
  loading.abort();
  loading = new AbortController();
  const { signal } = loading;
  const place = here();
  if (!typing) box.value = place.get("q") ?? "";
  content.ariaBusy = "true";
  const view = await viewOf(place, signal).catch(failureView);
  if (signal.aborted) return;

  const focused = document.activeElement;
  content.replaceChildren(view.content);
  content.ariaBusy = "false";
  document.title = `${view.title} · amux`;
  announce(view.title);
  scrollTo(0, history.state?.scroll ?? 0);
  if (!focused?.isConnected) {
    const successor = byId(focused?.id ?? "") ?? byId(`result-${opened}`) ?? content;
    successor.focus({ preventScroll: successor === content });
  }
  byId("token")?.focus();
  opened = place.get("plugin") ?? "";
}

/** One search makes one step in the history, however many keys it took. */
function search() {
  clearTimeout(typing);
  typing = 0;
  const place = here();
  const replace = place.has("q") && !place.has("plugin") && !place.has("view");
  go(resultsLink({ q: box.value }), { replace });
}

/** Moves the focus through the search box and the results. @param {KeyboardEvent} event */
function step(event) {
  /** @type {HTMLElement[]} */
  const stops = [
    box,
    .../** @type {NodeListOf<HTMLElement>} */ (content.querySelectorAll(".result a")),
  ];
  const at =
    event.target === content ? 0 : stops.indexOf(/** @type {HTMLElement} */ (event.target));
  const next = stops[at + (event.key === "ArrowUp" ? -1 : 1)];
  if (at < 0 || !next) return;
  event.preventDefault();
  next.focus();
}

box.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_PAUSE_MS);
});

addEventListener("keydown", (event) => {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const isWriting = event.target === box || event.target === byId("token");
  if (event.key === "/" && !isWriting) {
    event.preventDefault();
    box.focus();
    box.select();
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    step(event);
  } else if (event.key === "Enter" && event.target === box) {
    search();
    // Blurring puts a phone's keyboard away.
    content.focus({ preventScroll: true });
  } else if (event.key === "Escape" && !isWriting) {
    const back = content.querySelector("a.back");
    if (back instanceof HTMLAnchorElement) go(back.href);
    else box.focus();
  }
});

addEventListener("click", (event) => {
  const anchor = event.target instanceof Element ? event.target.closest("a") : null;
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  const isOurs = anchor?.origin === location.origin && anchor.pathname === location.pathname;
  if (!isPlain || !isOurs || anchor.hash) return;
  event.preventDefault();
  go(anchor.href);
});

addEventListener("popstate", show);
history.scrollRestoration = "manual";
if (matchMedia("(pointer: fine)").matches && !location.search) box.focus();
show();
checkHealth();
