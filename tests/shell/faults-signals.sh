#!/usr/bin/env bash
# faults: no command outlives a record or stat that a signal ends
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
build_errands

# An orphan stays a zombie where nothing reaps it.
has_ended() {
	! grep -qsE '^State:\s+[^ZX[:space:]]' "/proc/$1/status"
}

for command in record stat; do
	for signal in TERM KILL; do
		rm -f pid
		# shellcheck disable=SC2016 # the command expands it
		"$PERF" $command -e page-faults:u -o /dev/null sh -c 'echo $$ >pid; exec sleep 600' &
		measurer=$!
		await "the command to start" test -s pid
		kill -$signal $measurer
		expect_status $((128 + $(kill -l $signal))) wait $measurer
		await "the end of the command after SIG$signal to $command" has_ended "$(<pid)"
	done
done
