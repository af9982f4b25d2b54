#!/usr/bin/env bash
# Crawls the local registries at three sizes. The processor time a listing should stay level.
# Usage: bench/crawl.sh [AMUX [TESTKIT]], after `cargo build --release --workspace`.
set -euo pipefail
release=$(dirname "$0")/../target/release
amux=${1:-$release/amux} testkit=${2:-$release/amux-testkit}
work=$(mktemp -d)
trap 'kill "$registries"; rm -rf "$work"' EXIT
# The registries' own files and npm's settings stay in the work folder.
export TMPDIR=$work HOME=$work NO_PROXY=127.0.0.1

# measure NAME FLAGS...: one refresh, as a row of the table.
measure() {
  /usr/bin/time -o "$work/time" -f '%e %U %S %M' "$amux" --config "$work/config.toml" \
    --data-dir "$work/data" refresh -v "${@:2}" 2>"$work/log" ||
    { grep warning "$work/log" >&2 && exit 1; }
  listings=$(sed -n 's/^The index has \([0-9,]*\) .*/\1/p' "$work/log" | tr -d ,)
  awk -v name="$1" -v rows="$listings" -v requests="$(grep -cE ' [0-9]{3} http' "$work/log")" '{
    printf "%-10s %8d %9d %7.2f %7.2f %13.1f %6d\n",
      name, rows, requests, $1, $2 + $3, ($2 + $3) * 1e6 / rows, $4 / 1024
  }' "$work/time"
}

printf '%-10s %8s %9s %7s %7s %14s %6s\n' refresh listings requests 'wall s' 'CPU s' 'CPU µs a row' MB
# There are eleven local registries.
for each in 182 1820 18200; do
  [[ -z ${registries:-} ]] || kill "$registries"
  rm -rf "$work/data" "$work/config.toml"
  "$testkit" --samples "$each" >"$work/config.toml" 2>/dev/null &
  registries=$!
  until [[ -s $work/config.toml ]]; do kill -0 "$registries" && sleep 0.1; done
  measure first
  measure unchanged
  measure full --full
done
