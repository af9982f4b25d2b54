// How names, numbers and times are written.

const LABELS = new Map(
  Object.entries({
    claude: "Claude Code",
    opencode: "OpenCode",
    openclaw: "OpenClaw",
    omp: "omp",
    vscode: "VS Code",
    "npm-package": "npm package",
    "skill-directory": "Skill folder",
    "extension-ts": "Extension",
    "mcp-server": "MCP server",
  }),
);

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", 365 * 86400],
  ["month", 30 * 86400],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/** An agent, a format or a category, as people call it. @param {string} name */
export const label = (name) =>
  LABELS.get(name) ?? name.charAt(0).toUpperCase() + name.slice(1).replaceAll("-", " ");

/** @param {number} number */
export const grouped = (number) => number.toLocaleString("en");

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  if (!unit) return "just now";
  return new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / unit[1]), unit[0]);
}

/** A weekly count and a lifetime one never look alike. @param {import("./api.js").Listing} plugin */
export function downloads({ weeklyDownloads, totalDownloads }) {
  const short = new Intl.NumberFormat("en", { notation: "compact" });
  if (weeklyDownloads !== undefined) return `${short.format(weeklyDownloads)} a week`;
  return totalDownloads === undefined ? "" : `${short.format(totalDownloads)} in all`;
}

/** @param {import("./api.js").Listing} plugin */
export function stars({ stars }) {
  const short = new Intl.NumberFormat("en", { notation: "compact" });
  return stars === undefined ? "" : `★ ${short.format(stars)}`;
}

/**
 * One shell word. Quotes and backslashes go in double quotes of their own, because sh, fish and
 * PowerShell disagree about what they mean inside single ones.
 * @param {string} word
 */
export function shellWord(word) {
  if (/^\w[\w@./:+-]*$/.test(word)) return word;
  return `'${word.replace(/['‘’‚‛\\]/g, (mark) => `'"${mark === "\\" ? "\\\\" : mark}"'`)}'`;
}
