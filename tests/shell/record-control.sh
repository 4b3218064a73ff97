#!/usr/bin/env bash
# record: -D, --control and the command lines of other tools
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
build_errands
start_server
mkfifo commands acks
exec 6<>commands 7<>acks

# tell COMMAND: returns once it has been carried out.
tell() {
	local ack
	echo "$1" >&6
	read -r -t 60 ack <&7
	expect_equal "the answer to $1" "$ack" ack
}

for channel in fifo:commands,acks fd:6,7; do
	"$PERF" record "${FAULTS[@]}" -D -1 --control "$channel" -o p.data -p "$server_pid" 2>log.txt &
	recorder=$!
	tell ping
	./ask touch 1000
	tell enable
	./ask touch 200
	tell disable
	./ask touch 1000
	tell 'enable page-faults:u'
	./ask touch 30
	tell nonsense
	tell stop
	wait "$recorder"
	expect_equal "$channel" "$(touches p.data)" 230
	expect_match log.txt '^Events enabled$'
	expect_match log.txt "'nonsense' is none of"
done

# A program that was mapped while the events were off still has names.
"$PERF" record -q "${FAULTS[@]}" -D -1 --control fd:6,7 -o p.data \
	sh -c '{ echo touch 5; read -r _ <served; echo enable >&6; read -r _ <&7; echo touch 70; } | ./errands serve 1<>served' \
	5<>"$(mkfifo served && echo served)"
expect_equal "mapped while disabled" "$(touches p.data)" 70

"$PERF" record -q "${FAULTS[@]}" -D 600000 -o p.data ./errands touch 100
expect_equal "before the delay" "$(touches p.data)" 0
# shellcheck disable=SC2094 # the command waits for what the recorder says
"$PERF" record "${FAULTS[@]}" -D 20 -o p.data \
	sh -c 'until grep -q enabled log.txt; do sleep 0.02; done; ./errands touch 100' 2>log.txt
expect_equal "after the delay" "$(touches p.data)" 100
expect_error 'must rise' "$PERF" record -D 20-10 true
expect_error 'not a FIFO' "$PERF" record --control fifo:log.txt true
if has_tracepoints; then
	mkfifo ended
	: >ended &
	exec 4<ended
	wait $!
	"$PERF" stat -x , -o counts.csv -e syscalls:sys_enter_poll "$PERF" record -qB --control fd:4 -o p.data sleep 0.3
	expect_between "passes once the controller has gone" "$(counted syscalls:sys_enter_poll)" 1 1000
fi

# cargo flamegraph
"$PERF" record -F 997 --call-graph dwarf,64000 -g -z=3 -o p.data ./errands burn 100
"$PERF" script --force -i p.data >stacks.txt
expect_match stacks.txt ' run_errand\+0x'
# hotspot
"$PERF" record --help >help.txt || true
for flag in --sample-cpu --switch-events --aio --control; do
	expect_match help.txt "$flag"
done
"$PERF" record -o p.data --call-graph dwarf --event page-faults/period=1/u --aio -z --compression-level=3 --sample-cpu \
	--mmap-pages 16M --switch-events --pid "$server_pid" ./ask touch 10
expect_equal "hotspot's options" "$(touches p.data)" 10
