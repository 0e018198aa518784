#!/bin/sh
# Starts VS Code as code-server on a free loopback port, then becomes the browser that shows it.
# The arguments go to the browser. Everything is kept in the sandbox's home folder.
set -eu

if [ ! -e port ]; then
    git init --quiet project
    # It needs the Node.js that was installed with it.
    PATH=$(dirname "$(command -v code-server)"):$PATH
    # The server can run commands, so only this browser's add-on gets its key.
    key=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
    echo "const KEY = '$key';" > add-on/key.js
    HASHED_PASSWORD=$key EXTENSIONS_GALLERY='{}' code-server --auth password --bind-addr 127.0.0.1:0 \
        --disable-telemetry --disable-update-check --disable-workspace-trust \
        --disable-getting-started-override --user-data-dir "$HOME/server" \
        --extensions-dir "$HOME/server/extensions" > server.log 2>&1 &
    until grep -q 'listening on http' server.log; do
        kill -0 $! || { cat server.log >&2; exit 1; }
        sleep 0.1
    done
    sed -n 's|.*listening on http://127.0.0.1:\([0-9]*\).*|\1|p' server.log > port
fi

exec chromium "--app=http://127.0.0.1:$(cat port)/?folder=$HOME/project" "$@"
