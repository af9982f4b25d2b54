# shellcheck shell=bash
# Installs the real agents at pinned versions, and links them into $AMUX_AGENTS.
# Source it after .ci/tools.sh. It takes about three minutes and 4.6 GB the first time.

need_node
once claude from_npm @anthropic-ai/claude-code@2.1.361
once codex from_npm @openai/codex@0.182.0
once gemini from_npm @google/gemini-cli@0.72.0
once copilot from_npm @github/copilot@1.0.102
once opencode from_npm opencode-ai@1.19.6
once pi from_npm @earendil-works/pi-coding-agent@1.12.0
once verdaccio from_npm verdaccio@6.10.4
once bun from_npm bun@1.5.0
once omp from_npm @oh-my-pi/pi-coding-agent@19.9.4
once openclaw from_npm openclaw@2026.9.6
once grok from_npm @xai-official/grok@1.0.41
once kimi from_npm @moonshot-ai/kimi-code@2.12.0
once hermes from_pypi 'hermes-agent[mcp]==0.19.0'
once code-server from_conda code-server=4.114.0

# With lifecycle scripts off, some launchers are stubs, so those agents' binaries are linked instead.
export AMUX_AGENTS=$AMUX_TOOLS/agents
mkdir -p "$AMUX_AGENTS"
# code-server has Cursor's extension commands. Its own launcher splits arguments at spaces.
editor=$AMUX_TOOLS/code-server
cat >"$AMUX_AGENTS/cursor" <<SCRIPT
#!/bin/sh
exec "$editor/bin/node" "$editor/share/code-server/out/node/entry.js" \\
  --extensions-dir "\$HOME/.cursor/extensions" "\$@"
SCRIPT
chmod +x "$AMUX_AGENTS/cursor"
link() { ln -sfn "$(realpath -s "$2")" "$AMUX_AGENTS/$1"; }
arch=$(node -p process.arch)
for name in codex gemini copilot pi omp openclaw grok kimi verdaccio; do
  link "$name" "$AMUX_TOOLS/$name/node_modules/.bin/$name"
done
for name in node npm npx; do
  link "$name" "$(command -v "$name")"
done
link claude "$AMUX_TOOLS/claude/node_modules/@anthropic-ai/claude-code-linux-$arch/claude"
link opencode "$AMUX_TOOLS/opencode/node_modules/opencode-linux-$arch/bin/opencode"
link bun "$AMUX_TOOLS/bun/node_modules/@oven/bun-linux-${arch/arm64/aarch64}/bin/bun"
link hermes "$AMUX_TOOLS/hermes/bin/hermes"
link code-server "$AMUX_TOOLS/code-server/bin/code-server"
link vscode "$AMUX_TOOLS/code-server/bin/code-server"
