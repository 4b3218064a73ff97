#!/usr/bin/env bash
# Each source folder includes only from lower layers
. "$(dirname "$0")/lib/common.sh"

[[ -x $SUITE/../check-layers ]] || skip "needs the source tree"
"$SUITE/../check-layers"
