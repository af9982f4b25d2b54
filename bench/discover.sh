#!/usr/bin/env bash
# Times `amux discover` on ever larger folders of skills. The time a skill should stay level.
# Usage: bench/discover.sh [AMUX], after `cargo build --release`.
set -euo pipefail
amux=$(realpath "${1:-$(dirname "$0")/../target/release/amux}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo 'default-registries = false' >"$work/config.toml"
body=$(printf 'A line of instructions, about as long as a real one.\n%.0s' {1..100})

made=0
# grow FOLDER COUNT: adds skills of 5 kB to FOLDER until it has COUNT.
grow() {
  seq -f "$1/skill-%g" $((made + 1)) "$2" | xargs mkdir -p
  for ((n = made + 1; n <= $2; n++)); do
    printf -- '---\nname: skill-%d\ndescription: Does job %d.\n---\n%s\n' "$n" "$n" "$body" \
      >"$1/skill-$n/SKILL.md"
  done
  made=$2
}

# The least processor time of three runs, in milliseconds.
best() {
  local TIMEFORMAT='%3U %3S'
  for _ in 1 2 3; do
    { time "$amux" --config "$work/config.toml" discover "$1" >"$work/out" 2>/dev/null; } 2>&1
  done | tr , . | awk '{ printf "%d\n", ($1 + $2) * 1000 }' | sort -n | sed -n 1p
}

printf '%-14s %7s %8s %12s\n' shape skills ms 'µs a skill'
for count in 500 5000 20000; do
  grow "$work/plugin/skills" "$count"
  # Without the folder around them, the skills are plugins of their own.
  for shape in one-plugin:plugin loose-skills:plugin/skills; do
    took=$(best "$work/${shape#*:}")
    grep -q "skill-$count\b" "$work/out"
    printf '%-14s %7d %8d %11d\n' "${shape%:*}" "$count" "$took" $((took * 1000 / count))
  done
done
