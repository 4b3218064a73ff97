#!/usr/bin/env bash
# perf test reports, selects, times out and cleans up
. "$(dirname "$0")/lib/common.sh"

mkdir suite
add() {
	printf '#!/bin/bash\n# %s\n%s\n' "$2" "$3" >"suite/$1.sh"
}
add a "Passes + leaves things" "touch litter; echo \$PWD >$PWD/where; setsid sleep 1000 & echo \$! >$PWD/daemon"
add b "Skips" "echo noise; echo no such device; exit 2"
add c "Fails" "echo the cause >&2; exit 1"
add d "Hangs" "sleep 1000"

status=0
"$PERF" test --suite suite -s Hangs >out 2>said || status=$?
expect_equal "status" "$status" 1
cat >expected <<'TEXT'
 1: Passes + leaves things : Ok
 2: Skips                  : Skip (no such device)
 3: Fails                  : FAILED!
 4: Hangs                  : Skip (user override)
TEXT
expect_same out expected
expect_equal "output of the failed test" "$(<said)" "the cause"
[[ ! -e $(<where) ]] || fail "the scratch directory is left"
[[ ! -e /proc/$(<daemon) ]] || fail "a process is left"

expect_error 'time limit' "$PERF" test --suite suite --timeout 0.2 4
expect_equal "by words and number" "$("$PERF" test --suite suite list "ses + LEAV" 3 | xargs)" "1: Passes + leaves things 3: Fails"
expect_error "no test matches 'absent'" "$PERF" test --suite suite absent
