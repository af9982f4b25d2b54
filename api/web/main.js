// Shows the view that the address names, and keeps it up to date.

import { Refusal, status } from "./api.js";
import { detailView } from "./detail.js";
import { announce, byId, plain } from "./dom.js";
import { failureView } from "./failure.js";
import { go, goBack, here, memory, rememberPosition } from "./place.js";
import { registriesView, showHealth } from "./registries.js";
import { resultsView } from "./results.js";
import { catchUp, isTyping, showQuery } from "./typing.js";

const POLL_MS = 3000;

const content = byId("content");
let loading = new AbortController();
/** @type {import("./dom.js").View | undefined} */
let shown;

/**
 * A plugin's details may wait long for its registry. The status never does, so it also tells
 * whether the server is there.
 * @param {AbortSignal} signal
 */
async function currentView(signal) {
  const [place, health] = [here(), status(signal)];
  const plugin = place.get("plugin");
  const viewOf = place.get("view") === "registries" ? registriesView : resultsView;
  const view = plugin ? detailView(plugin, signal) : viewOf(health, signal);
  return (await Promise.all([view, health.then(showHealth)]))[0];
}

async function show() {
  loading.abort();
  loading = new AbortController();
  const { signal } = loading;
  showQuery();
  content.ariaBusy = "true";
  const view = await currentView(signal).catch((error) => failureView(error, show));
  if (signal !== loading.signal) return;

  const focused = document.activeElement;
  shown = view;
  content.replaceChildren(view.content);
  content.ariaBusy = "false";
  document.title = `${plain(view.title)} · amux`;
  announce(view.title);
  restorePosition(focused);
  if (!isTyping()) byId("token")?.focus();
  catchUp();
}

/** @param {Element | null} focused what had the focus before the view was replaced */
function restorePosition(focused) {
  const { scroll, focus = "" } = memory();
  scrollTo(0, scroll ?? 0);
  if (focused?.isConnected && focused !== document.body && focused !== content) return;
  const successor = byId(focus) ?? byId(focused?.id ?? "");
  if (successor) successor.focus({ preventScroll: scroll !== undefined || successor === content });
  else if (!focused?.isConnected) content.focus({ preventScroll: true });
}

async function poll() {
  try {
    const health = document.hidden ? undefined : await status();
    if (health) showHealth(health);
    if (health && content.ariaBusy !== "true" && shown?.isOutdated?.(health)) {
      rememberPosition();
      show();
    }
  } catch (error) {
    const needsToken = error instanceof Refusal && error.status === 401;
    if (!needsToken) showHealth(null);
    if (!needsToken && content.ariaBusy === "true") loading.abort(error);
  }
  setTimeout(poll, POLL_MS);
}

addEventListener("click", (event) => {
  const anchor = event.target instanceof Element ? event.target.closest("a") : null;
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  const isOurs = anchor?.origin === location.origin && anchor.pathname === location.pathname;
  if (!isPlain || !isOurs || anchor.hash) return;
  event.preventDefault();
  if (anchor.matches(".back")) goBack(anchor.href);
  else go(anchor.href);
});

addEventListener("popstate", show);
addEventListener("beforeunload", rememberPosition);
history.scrollRestoration = "manual";
show();
setTimeout(poll, POLL_MS);
