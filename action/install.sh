#!/bin/bash
# Builds vent from the action's own checkout, unless the cache has it. With `key`, names that build.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "${1:-}" = key ]; then
    # An action's checkout has no history, so the sources themselves are hashed.
    echo "key=$(find Cargo.* build.rs src packs harness -type f -exec shasum {} + | LC_ALL=C sort | shasum | cut -c 1-40)"
    exit
fi
[ -x "$RUNNER_TEMP/vent-tool/bin/vent" ] || cargo install --locked --path . --root "$RUNNER_TEMP/vent-tool"
echo "$RUNNER_TEMP/vent-tool/bin" >>"$GITHUB_PATH"
