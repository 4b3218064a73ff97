#!/usr/bin/env bash
# record: commands, processes and threads, with their children
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
build_errands
record=("$PERF" record -q "${FAULTS[@]}" -o p.data)

"${record[@]}" ./errands touch 100 thread touch 20 child touch 3
expect_equal "a command" "$(touches p.data)" 123
for alone in -i --per-thread; do
	"${record[@]}" "$alone" ./errands touch 100 thread touch 20 child touch 3
	expect_equal "$alone" "$(touches p.data)" 100
done

start_server
"${record[@]}" -p "$server_pid" ./ask touch 100 thread touch 20 child touch 3
expect_equal "-p" "$(touches p.data)" 123
"$PERF" script -i p.data -F comm,pid,tid,ip,sym,dso >samples.txt
expect_match samples.txt "^ *server +$server_pid/$server_tid .* touch_pages \(.*/errands\)"
"${record[@]}" -p "$server_pid,$server_pid" -t "$server_tid" ./ask touch 100
expect_equal "a thread named twice" "$(touches p.data)" 100
"${record[@]}" -t "$server_tid" ./ask touch 100 thread touch 20
expect_equal "-t" "$(touches p.data)" 100
"${record[@]}" -t "$server_pid" ./ask touch 100
expect_equal "-t of the idle thread" "$(touches p.data)" 0

# Without a command, it runs until a signal or until the process ends.
for end in INT TERM exit; do
	rm p.data
	"${record[@]}" -p "$server_pid" &
	recorder=$!
	await "the recording to start" test -e p.data
	./ask touch 50
	if [[ $end == exit ]]; then
		stop_server
		wait "$recorder"
	else
		kill -"$end" "$recorder"
		expect_status $((128 + $(kill -l "$end"))) wait "$recorder"
	fi
	expect_equal "until $end" "$(touches p.data)" 50
	expect_no_match reader.err 'cut short'
done

expect_status 3 "${record[@]}" sh -c 'exit 3'
expect_status 143 "${record[@]}" sh -c 'kill $$'
expect_error "there is no process $server_pid" "${record[@]}" -p "$server_pid"
expect_error "bad process id: 'x'" "${record[@]}" -p x
expect_error 'CPU 60000 is not online' "${record[@]}" -C 60000 true

# The command gets none of the recorder's descriptors or blocked signals.
inspect=(sh -c 'ls /proc/$$/fd; exec grep SigBlk /proc/self/status')
"${inspect[@]}" >plain.txt
"${record[@]}" "${inspect[@]}" >recorded.txt
expect_same recorded.txt plain.txt
