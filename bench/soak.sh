#!/usr/bin/env bash
# Serves a catalog under wrk while ten refreshes each change the index, and reports failed requests
# and the server's memory. Linux only; needs wrk, curl, gzip and zstd.
#
#   bench/soak.sh target/release/amux catalog.jsonl.gz
#
# It fails on any failed request, or if memory ends above 250 MB or 10% above where it began.
set -euo pipefail
[ $# = 2 ] || { echo "usage: $0 AMUX CATALOG.jsonl[.gz|.zst]" >&2 && exit 2; }
amux=$(realpath "$1") catalog=$2
refreshes=${REFRESHES:-10} connections=${CONNECTIONS:-32} seconds=${SECONDS_A_RUN:-10}

work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
export AMUX_CONFIG=$work/config.toml AMUX_DATA_DIR=$work/data SOAK_ADMIN=soak
cat >"$AMUX_CONFIG" <<'TOML'
default-registries = false
registries.soak = { kind = "catalog", url = "catalog.jsonl" }
serve = { admin-token-env = "SOAK_ADMIN" }
TOML
cat >"$work/load.lua" <<'LUA'
local queries = { "postgres", "github", "browser+automation", "pdf", "slack+notifications", "memory",
  "code+review", "kubernetes+deploy", "web+search", "test", "playwrite", "security+scan", "git",
  "image+generation", "calendar", "sql+database+query", "docker", "notion", "weather", "dep" }
local sent = 0
request = function()
  sent = sent + 1
  return wrk.format("GET", "/api/v1/search?limit=25&q=" .. queries[sent % #queries + 1])
end
done = function(summary, latency)
  local errors = summary.errors
  io.stderr:write(string.format("%d %d %.0f %.1f\n", summary.requests,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout,
    summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000))
end
LUA

# until_true SECONDS COMMAND...
until_true() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || { echo "gave up on: ${*:2}" >&2 && tail "$work/log" >&2 && exit 1; }
    sleep 0.2
  done
}
ask() { curl -fs --noproxy '*' -o /dev/null "$@"; }
megabytes() { awk -v field="$1:" '$1 == field { printf "%d", $2 / 1024 }' "/proc/$server/status"; }
load() { exec wrk -t1 -c"$connections" -d"$1" --timeout 10s -s "$work/load.lua" "$url" >/dev/null 2>"$work/run"; }

failures=0
report() {
  read -r requests failed rate p99 <"$work/run"
  failures=$((failures + failed))
  printf '%-8s %9d %7d %9d %8s %7d %8d\n' "$1" "$requests" "$failed" "$rate" "$p99" \
    "$(megabytes VmRSS)" "$(megabytes RssAnon)"
}

case $catalog in
*.zst) zstd -dc "$catalog" ;;
*) gzip -dcf "$catalog" ;;
esac >"$work/catalog.jsonl"
"$amux" refresh
"$amux" serve --listen 127.0.0.1:0 --no-refresh 2>"$work/log" &
server=$!
until_true 30 grep -qs listening "$work/log"
url=$(grep -o 'http://[0-9.:]*' "$work/log")

printf '%-8s %9s %7s %9s %8s %7s %8s\n' phase requests failed 'a second' 'p99 ms' 'RSS MB' 'heap MB'
(load "$seconds")
report before
before=$(megabytes VmRSS)

load 2h &
loader=$!
for round in $(seq "$refreshes"); do
  printf '\n{"pluginId":"soak-%d","agents":["pi"],"formats":["npm-package"]}' "$round" >>"$work/catalog.jsonl"
  ask -X POST -H "Authorization: Bearer $SOAK_ADMIN" "$url/api/v1/refresh"
  until_true 600 ask "$url/api/v1/plugins/soak-$round"
done
kill -INT "$loader"
wait "$loader"
report during

(load "$seconds")
report after
after=$(megabytes VmRSS)

echo "$refreshes refreshes, $failures failed requests, memory $before MB to $after MB, peak $(megabytes VmHWM) MB"
((failures == 0 && after < 250 && after * 10 <= before * 11))
