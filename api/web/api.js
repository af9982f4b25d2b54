// The server's JSON, and how to ask for it.

/**
 * @typedef {{registry: string, pluginId: string}} PluginRef
 *
 * @typedef {PluginRef & {
 *   name: string, latestVersion: string, description: string, author: string, url: string,
 *   agents: string[], formats: string[], tags: string[], provides?: string[],
 *   weeklyDownloads?: number, totalDownloads?: number, category?: string, updatedAt?: string,
 *   repository?: string, license?: string, verified?: boolean, deprecated?: boolean | string,
 *   alsoIn?: PluginRef[], official?: boolean, stars?: number, unavailable?: "blocked" | "withdrawn",
 * }} Listing
 *
 * @typedef {Listing & {
 *   versions: string[], dependencies?: string[], verdict?: {blocked: boolean, reason: string},
 *   readmeHtml?: string, changelogHtml?: string, lookalike?: PluginRef, notices?: string[],
 *   facts: [string, string][], repositoryMatches?: boolean,
 * }} Detail
 *
 * @typedef {"agents" | "formats" | "categories" | "registries"} Facet
 * @typedef {Record<Facet, Record<string, number>>} Facets
 * @typedef {{
 *   results: Listing[], total: number, facets: Facets, lookalikes?: Record<string, PluginRef>,
 *   index: {builtAt: string | null},
 * }} Page
 *
 * @typedef {{
 *   name: string, kind: string, state: "ok" | "partial" | "stale" | "failed" | "never",
 *   listings: number, skipped: number, lastSuccess: string | null, error: string | null,
 *   skippedRows?: {id: string, reason: string}[],
 * }} Registry
 * @typedef {{listings: number, builtAt: string | null, registries: Registry[]}} Status
 */

const TOKEN = "amux-token";
const STATUS_TIMEOUT_MS = 5000;

/** A request that the server answered with an error. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @returns {string | null} */
export const token = () => localStorage.getItem(TOKEN);

/** @param {string | null} value */
export function keepToken(value) {
  if (value) localStorage.setItem(TOKEN, value);
  else localStorage.removeItem(TOKEN);
}

/**
 * The address is relative, so that the page also works under a proxy's path prefix.
 * @template T
 * @param {string} route @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
async function get(route, signal) {
  const headers = new Headers(token() ? { authorization: `Bearer ${token()}` } : {});
  const response = await fetch(`api/v1/${route}`, { headers, signal });
  if (response.ok) return response.json();
  const failure = await response.json().catch(() => null);
  const message = failure?.error?.message ?? `The server answered ${response.status}`;
  throw new Refusal(response.status, message);
}

/** @param {URLSearchParams} query @param {AbortSignal} signal @returns {Promise<Page>} */
export const find = (query, signal) =>
  get(`${query.has("q") ? "search" : "browse"}?${query}&facets=true`, signal);

/** @param {string} id @param {AbortSignal} signal @returns {Promise<Detail>} */
export const detail = (id, signal) => get(`plugins/${encodeURIComponent(id)}?render=true`, signal);

/** @param {AbortSignal} [signal] @returns {Promise<Status>} */
export function status(signal) {
  const timeout = AbortSignal.timeout(STATUS_TIMEOUT_MS);
  return get("status", signal ? AbortSignal.any([signal, timeout]) : timeout);
}

/** @param {PluginRef} plugin @returns {string} */
export const qualified = (plugin) => `${plugin.registry}:${plugin.pluginId}`;
