#!/bin/bash
# Joins the shards in vent-shards/ into vent-report/, and holds the run to $EXPECTED.
set -euo pipefail

vent report merge vent-shards --out vent-report
code=0
vent gate --expected="$EXPECTED" vent-report/report.json || code=$?
{
    vent gate --expected="$EXPECTED" vent-report/report.json --markdown 2>/dev/null || true
    echo
    cat vent-report/summary.md
} >>"$GITHUB_STEP_SUMMARY"
exit $code
