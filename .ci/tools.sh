# shellcheck shell=bash
# Sourced by each step: installs outside tools once, and runs commands with loopback alone.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export AMUX_TOOLS=${AMUX_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/amux-tools}
mkdir -p "$AMUX_TOOLS"

# once FOLDER COMMAND...: fills $AMUX_TOOLS/FOLDER by COMMAND, unless that same command already has.
once() {
  local folder=$AMUX_TOOLS/$1
  shift
  (
    flock 9
    [ "$(cat "$folder/.made-by" 2>/dev/null)" = "$*" ] && exit
    rm -rf "$folder"
    "$@" "$folder"
    echo "$*" >"$folder/.made-by"
  ) 9>"$folder.lock"
}

# Installers for `once`, which passes the folder last.
from_conda() { micromamba create -q -y -c conda-forge "${@:1:$#-1}" -p "${!#}"; }
from_npm() { npm install --silent --ignore-scripts --no-audit --no-fund "${@:1:$#-1}" --prefix "${!#}"; }
from_pypi() { python3 -m venv "${!#}" && "${!#}/bin/pip" install -q "${@:1:$#-1}"; }

# debian COMMAND PACKAGE: installs PACKAGE if COMMAND is missing.
debian() {
  command -v "$1" >/dev/null || { apt-get update -qq && apt-get install -y -qq "$2"; }
}

need_node() {
  node -e 'process.exit(Number(parseInt(process.versions.node) < 26))' ||
    { echo "This step needs Node.js 26 or later." >&2 && exit 1; }
}

loopback_only() {
  debian ip iproute2
  unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
}
