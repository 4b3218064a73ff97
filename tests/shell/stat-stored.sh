#!/usr/bin/env bash
# stat: record and report
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
build_errands
events=(-e 'task-clock:u,faults:u,duration_time' -x ',')

for options in '' '-I 10' --no-scale; do
	read -ra words <<<"$options"
	"$PERF" stat record -o stat.data "${events[@]}" "${words[@]}" ./errands touch 1000 burn 30 2>live.csv
	"$PERF" stat report -i stat.data -x , 2>stored.csv
	expect_match stored.csv ',faults:u,'
	expect_same stored.csv live.csv
done

"$PERF" stat record "${events[@]}" sh -c 'echo noise; exec ./errands touch 1000' | "$PERF" stat report -x , 2>counts.csv
expect_between "through a pipe" "$(counted faults:u)" 1000 1500

start_server
"$PERF" stat record -o stat.data "${events[@]}" -p "$server_pid" ./ask touch 500
"$PERF" stat report -i stat.data --per-thread -j 2>counts.json
expect_match counts.json "^\{\"thread\" : \"server-$server_tid\", \"counter-value\" : \"50[0-9].000000\", .*\"faults:u\""

expect_error 'is the recording itself' "$PERF" stat report -i stat.data -o ./stat.data
expect_error 'no counts by CPU' "$PERF" stat report -i stat.data -A
"$PERF" record -q -N "${FAULTS[@]}" -o samples.data true
expect_error 'holds no counts' "$PERF" stat report -i samples.data
