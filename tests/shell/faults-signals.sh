#!/usr/bin/env bash
# faults: no command outlives a signal to record, stat or trace
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
build_errands

# An orphan stays a zombie where nothing reaps it.
has_ended() {
	! grep -qsE '^State:\s+[^ZX[:space:]]' "/proc/$1/status"
}

# interrupt SIGNAL STATUS ARGUMENTS...: once the command has done its errands. The results are in ./out.
interrupt() {
	rm -f pid out
	# shellcheck disable=SC2016 # the command expands it
	"$PERF" "${@:3}" -o out sh -c './errands touch 500 call 7; echo $$ >pid; exec sleep 600' &
	local measurer=$!
	await "the command to start" test -s pid
	kill "-$1" $measurer
	expect_status "$2" wait $measurer
	await "the end of the command after SIG$1 to $3" has_ended "$(<pid)"
}

for signal in INT TERM HUP; do
	# Under nohup it is ignored.
	[[ $signal != HUP || ! $(trap -p HUP) ]] || continue
	interrupt $signal $((128 + $(kill -l $signal))) record -q -N "${FAULTS[@]}"
	expect_equal "samples after SIG$signal" "$(touches out)" 500
	interrupt $signal $((128 + $(kill -l $signal))) stat -x , -e page-faults:u
	expect_at_least "the count after SIG$signal" "$(awk -F , '/page-faults/ { print $1 }' out)" 500
done
interrupt KILL 137 record -q -N "${FAULTS[@]}"
interrupt KILL 137 stat -e page-faults:u

if has_tracepoints; then
	for route in --bpf --no-bpf; do
		for signal in INT TERM; do
			interrupt $signal 0 trace $route -S -e getpgid
			expect_equal "lines after SIG$signal" "$(count_lines ' getpgid\(' <out)" 7
			expect_match out '^ +getpgid +7 '
		done
		interrupt KILL 137 trace $route -e getpgid
	done
fi
