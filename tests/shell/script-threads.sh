#!/usr/bin/env bash
# script + export: the same bytes from 1, 2 and 8 threads
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/stacks.sh"
build_nested
needs python3

"$PERF" record -q -e cpu-clock:u -F 4000 --call-graph dwarf,1024 -o real.data sh -c './nested 3 100; ./nested 2 50'
# Enough samples for many batches, however slowly this machine samples.
python3 - <<'END' | recording_of generated.data
import json, random
random.seed(1)
for _ in range(30000):
    tid = random.randrange(1, 9)
    stack = [f"f{random.randrange(12)}" for _ in range(random.randrange(1, 6))]
    print(json.dumps({"tid": tid, "comm": f"t{tid % 3}", "period": random.randrange(1, 99), "stack": stack}))
END

for input in real.data 'generated.data --kallsyms generated.data.kallsyms'; do
	for command in script 'script -F +srcline --show-task-events --show-mmap-events' 'export --format '{folded,flamegraph,pprof,firefox}; do
		for threads in 1 2 8; do
			read -ra words <<<"$command -i $input"
			PERF_THREADS=$threads "$PERF" "${words[@]}" >"$threads.out" 2>/dev/null
		done
		expect_at_least "bytes from $command" "$(wc -c <1.out)" 20
		for threads in 2 8; do
			cmp 1.out "$threads.out" || fail "$command differs on $input"
		done
	done
done
"$PERF" script -i generated.data -F time --ns | sort -c -n
