#!/bin/bash
# top: follows a process, in text and in the browser
# shellcheck source=tests/shell/lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=tests/shell/lib/terminal.sh
. "$SUITE/lib/terminal.sh"

workload two-phases.c -O0 -fno-omit-frame-pointer
./two-phases &
target=$!
watch=(top -e cpu-clock:u -F 500 -d 0.2 -p "$target")

"$PERF" "${watch[@]}" >fading.txt &
fading=$!
"$PERF" "${watch[@]}" -z -n >zeroed.txt &
zeroed=$!
start_terminal 100 24
run_in_terminal "\"\$PERF\" ${watch[*]} -g"
expect_screen "of event 'cpu-clock:u', [0-9]+/s" '^\+ .*% +two-phases +\[\.\] first_phase'
for output in fading.txt zeroed.txt; do
	await "came with $output" grep -qE '% .*two-phases +\[\.\] first_phase' $output
done
expect_match fading.txt 'PerfTop: +[0-9]+ irqs/sec .*\[500Hz cpu-clock:u\]'

# An unfolded row stays so while the rows change.
press / first_ Enter
expect_screen 'Search: first_'
press e
expect_screen '^ +main$'
kill -USR1 "$target"
expect_screen '^- +[0-4]?[0-9]\.[0-9]+% .* first_phase' '^ +main$'
press Left z
expect_screen 'second_phase'
expect_gone first_phase
press q
expect_exit 0

await "came with a zeroed update" grep -qE '100.00% +[0-9]+ +two-phases +\[\.\] second_phase' zeroed.txt
await "came with a faded update" grep -qE '^ +[0-4]?[0-9]\.[0-9]+% .* first_phase' fading.txt

# A signal ends it, and so does the end of the target.
kill -TERM "$zeroed"
wait "$zeroed"
kill "$target"
wait "$fading"

expect_error "unknown sort key" "$PERF" top -p $$ -s nonsense
expect_error "--branch-any|-b" "$PERF" top -p $$ -b
expect_error "no call chains" "$PERF" top -p $$ -e cpu-clock:u -s parent
