#!/bin/bash
# Replays one shard of $RECORDINGS against $PACKS, into vent-shards/.
set -euo pipefail

index=${SHARD%%/*}
echo "index=$index" >>"$GITHUB_OUTPUT"
code=0
vent harness --recording="$RECORDINGS" --pack="$PACKS" --shard="$SHARD" --out="vent-shards/$index" || code=$?
# A wrong binding, and a shard that got nothing to measure, are for the gate to judge.
case $code in
    0 | 3 | 4) ;;
    *) exit $code ;;
esac
