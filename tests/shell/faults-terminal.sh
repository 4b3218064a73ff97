#!/usr/bin/env bash
# faults: the browser and top give the terminal back however they end
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
. "$SUITE/lib/terminal.sh"
build_errands
"$PERF" record -q -N "${FAULTS[@]}" -o perf.data ./errands touch 100
sleep 600 &
idle=$!

# A sanitizer would take the crash for itself. The handler that names a cut file allocates, on purpose.
ulimit -c 0
export ASAN_OPTIONS=${ASAN_OPTIONS-}:handle_segv=0 TSAN_OPTIONS=${TSAN_OPTIONS-}:handle_segv=0:report_signal_unsafe=0 \
	UBSAN_OPTIONS=${UBSAN_OPTIONS-}:handle_segv=0
start_terminal 100 24
for command in report "top -e cpu-clock:u -p $idle"; do
	for end in C-c TERM USR1 ABRT SEGV BUS; do
		run_in_terminal "sh -c 'echo \$\$ >pid; exec \"\$PERF\" $command'"
		expect_screen 'h help'
		if [[ $end == C-c ]]; then
			press C-c
			expect_exit 0
		else
			kill -$end "$(<pid)"
			expect_exit $((128 + $(kill -l $end)))
		fi
	done
done

# A stop from outside gives it back until the program goes on.
# shellcheck disable=SC2016
press 'clear; sh -c '\''echo $$ >pid; exec "$PERF" report'\' Enter
expect_screen 'h help'
kill -TSTP "$(<pid)"
expect_screen Stopped
expect_equal "alternate screen when stopped" "$(terminal display-message -p '#{alternate_on}')" 0
run_in_terminal fg
expect_screen 'h help'
press q
expect_exit 0

# A fatal error can still be read afterwards.
# shellcheck disable=SC2016
run_in_terminal '"$PERF" report --symbol-filter touch_pages'
expect_screen touch_pages
: >errands
press a
expect_exit 1
expect_screen 'errands was cut short'
