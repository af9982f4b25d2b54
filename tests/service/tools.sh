# shellcheck shell=bash
# Sourced by the steps that test the server from outside: builds amux, and installs Node's tools.
source "$(dirname "${BASH_SOURCE[0]}")/../../.ci/tools.sh"

need_node
# Playwright 1.65 and later send a command that Firefox ESR 153 does not know.
once web from_npm @biomejs/biome@2.6.13 @modelcontextprotocol/client@2.6.0 @types/node@26.6.13 \
  playwright-core@1.66.1 playwright-esr@npm:playwright-core@1.64.1 typescript@7.1.2
ln -sfn "$AMUX_TOOLS/web/node_modules" tests/service/node_modules
export PATH=$AMUX_TOOLS/web/node_modules/.bin:$PATH

# suite NAME: runs tests/service/NAME.test.ts, against $AMUX if it is set.
suite() {
  [ -n "${AMUX:-}" ] || cargo build --workspace --bin amux
  AMUX=${AMUX:-${CARGO_TARGET_DIR:-$PWD/target}/debug/amux} \
    loopback_only node --test --test-timeout=600000 "tests/service/$1.test.ts"
}
