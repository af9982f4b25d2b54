#!/usr/bin/env bash
# Times `amux list` against each real agent's own list command, with one plugin, 20 skills and a
# server in each. It installs the agents, and runs them in a throw-away home with loopback alone.
# Usage: bench/list.sh [AMUX], after `cargo build --release`.
amux=$(realpath "${1:-$(dirname "$0")/../target/release/amux}")
# shellcheck source=.ci/tools.sh
source "$(dirname "$0")/../.ci/tools.sh"

if [[ ${2:-} != --isolated ]]; then
  source tests/agents/install.sh
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  loopback_only env -i HOME="$work" PATH="$AMUX_AGENTS:/usr/bin:/bin" \
    AMUX_TOOLS="$AMUX_TOOLS" AMUX_CONFIG="$work/config.toml" DO_NOT_TRACK=1 \
    OPENCODE_DISABLE_MODELS_FETCH=1 bash bench/list.sh "$amux" --isolated </dev/null
  exit
fi

# put FILE TEXT
put() { mkdir -p "$(dirname "$1")" && printf '%b\n' "$2" >"$1"; }

mkdir ~/project && cd ~/project
put ~/config.toml 'default-registries = false'
put ~/plugin/.claude-plugin/plugin.json '{"name": "tool", "version": "1.0.0"}'
put ~/plugin/skills/greet/SKILL.md '---\nname: greet\ndescription: Greets.\n---'
put ~/extension/package.json \
  '{"name": "lens", "publisher": "acme", "version": "1.0.0", "engines": {"vscode": "*"}}'
(cd ~ && python3 -m zipfile -c lens.vsix extension)

agents=claude,codex,gemini,copilot,cursor,opencode,pi,omp,openclaw,hermes
install() { "$amux" install "$@" --global --yes >~/out 2>&1 || { cat ~/out >&2 && false; }; }
install "$agents" ~/plugin
install "$agents" http://127.0.0.1:9/mcp
install cursor ~/lens.vsix
for number in {1..20}; do
  put ~/skill/SKILL.md "---\nname: skill-$number\ndescription: Does job $number.\n---"
  install "$agents" ~/skill
done

# took COMMAND...: its time in microseconds.
took() {
  local start=${EPOCHREALTIME/[.,]/}
  "$@" >~/out 2>&1
  echo $((${EPOCHREALTIME/[.,]/} - start))
}

# compare LABEL 'AMUX ARGUMENTS' COMMAND...: the best of seven runs of each, taken in turns.
compare() {
  local ours=() theirs=()
  for _ in {1..7}; do
    # shellcheck disable=SC2086
    ours+=("$(took "$amux" $2 --json)")
    grep -q skill-20 ~/out
    theirs+=("$(took "${@:3}")")
  done
  awk -v label="$1" -v a="$(best "${ours[@]}")" -v b="$(best "${theirs[@]}")" \
    'BEGIN { printf "%-22s %8.1f %8.1f %7.3f\n", label, a / 1000, b / 1000, a / b }'
}
best() { printf '%s\n' "$@" | sort -n | sed -n 1p; }
own() { compare "$1" "list $1" "$@"; }

printf '%-22s %8s %8s %7s\n' '' 'amux ms' 'own ms' ratio
own claude plugin list --json
own codex plugin list --json
own gemini extensions list -o json
own copilot plugin list --json
own cursor --list-extensions --show-versions
own opencode debug config --pure
own pi list --no-approve
own omp plugin list --json
own openclaw plugins list --json
own hermes plugins list --json --user
compare 'all, against openclaw' list openclaw plugins list --json
