#!/usr/bin/env bash
# record: upstream reads what we write
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
needs_upstream
build_errands
for options in '' -z '-g -z' '--call-graph dwarf -m 8M --sample-cpu -k mono' '-e cs:u,major-faults:u --switch-events' \
	--per-thread '-d --no-buildid-mmap'; do
	read -ra words <<<"$options"
	"$PERF" record -q "${FAULTS[@]}" "${words[@]}" -o file.data ./errands touch 200
	"$PERF" record -q "${FAULTS[@]}" "${words[@]}" -o - ./errands touch 200 >pipe.data
	expect_equal "a file with '$options'" "$(touches file.data "$UPSTREAM")" "$(touches file.data)"
	expect_equal "a pipe with '$options'" "$(touches - "$UPSTREAM" <pipe.data)" "$(touches pipe.data)"
	expect_at_least "samples with '$options'" "$(touches pipe.data)" 1
done

"$PERF" record -q -e '{cpu-clock,faults}:u' -o file.data ./errands touch 1
"$UPSTREAM" report --header-only -I -i file.data >header.txt
expect_match header.txt "^# os release : $(uname -r | cut -d + -f 1)"
expect_match header.txt '^# cmdline : .* record -q -e .* touch 1 ?$'
expect_match header.txt '^# group: \{cpu-clock,faults\}$'
expect_match header.txt '^# CPU 0: Core ID'
expect_match header.txt '^# pmu mappings: .*software = 1'
"$UPSTREAM" buildid-list -i file.data >ids.txt
expect_match ids.txt '^[0-9a-f]{40} .*/errands$'
