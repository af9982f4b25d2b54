// Searches as one types, and moves through the results by keyboard.

import { byId } from "./dom.js";
import { go, goBack, here, memory, remember, resultsLink } from "./place.js";

const TYPING_PAUSE_MS = 70;
/** Deleting letters this soon after typing them mends a slip, and starts no new search. */
const SLIP_MS = 1000;

const content = byId("content");
const box = /** @type {HTMLInputElement} */ (byId("query"));
let pause = 0;
/** Keys that were pressed before the results that they are meant for had come. @type {string[]} */
let early = [];

/** Whether the reader is in the middle of a query. */
export const isTyping = () => document.activeElement === box && box.value !== "";

/** Shows the address's query, unless a newer one is being typed. */
export function showQuery() {
  if (!pause) box.value = here().get("q") ?? "";
}

/** Acts on the keys that have waited for the results. */
export function catchUp() {
  if (pause) return;
  for (const key of early.splice(0)) {
    if (key === "Enter") enter();
    else step(key);
  }
}

/** One search makes one step in the history, however many keys it took. */
function search() {
  clearTimeout(pause);
  pause = 0;
  const [place, { typedAt }] = [here(), memory()];
  const before = place.get("q") ?? "";
  const isSlip = before.startsWith(box.value) && Date.now() - (typedAt ?? 0) < SLIP_MS;
  const replace = typedAt !== undefined && (box.value.startsWith(before) || isSlip);
  // An order that was chosen for browsing would bury the best match.
  const sort = before.trim() ? place.get("sort") : null;
  go(resultsLink({ q: box.value, sort }), { replace, typedAt: Date.now() });
}

/** Moves the focus through the search box and the results. @param {string} key */
function step(key) {
  const results = /** @type {NodeListOf<HTMLElement>} */ (content.querySelectorAll(".result a"));
  /** @type {(Element | null)[]} */
  const stops = [box, ...results];
  const focused = document.activeElement;
  const at = focused === content || focused === document.body ? 0 : stops.indexOf(focused);
  const next = stops[at + (key === "ArrowUp" ? -1 : 1)];
  if (at < 0 || !(next instanceof HTMLElement)) return false;
  next.focus();
  return true;
}

function enter() {
  remember({ typedAt: undefined });
  const focused = document.activeElement;
  if (focused instanceof HTMLAnchorElement) focused.click();
  // Blurring puts a phone's keyboard away.
  else content.focus({ preventScroll: true });
}

box.addEventListener("input", () => {
  early = [];
  clearTimeout(pause);
  pause = setTimeout(search, TYPING_PAUSE_MS);
});

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const isWriting = target === box || target === byId("token");
  const isArrow = key === "ArrowDown" || key === "ArrowUp";
  if (target === box && (isArrow || key === "Enter")) {
    event.preventDefault();
    early.push(key);
    if (pause || (key === "Enter" && !content.querySelector(".finder"))) search();
    else if (content.ariaBusy !== "true") catchUp();
  } else if (isArrow) {
    if (step(key)) event.preventDefault();
  } else if (key === "/" && !isWriting) {
    event.preventDefault();
    box.focus();
    box.select();
  } else if (key === "Escape" && !isWriting) {
    const back = content.querySelector("a.back");
    if (back instanceof HTMLAnchorElement) goBack(back.href);
    else box.focus();
  }
});

// On a touch screen, the focus would bring up a keyboard.
if (!matchMedia("(pointer: coarse)").matches && !location.search && !memory().focus) box.focus();
