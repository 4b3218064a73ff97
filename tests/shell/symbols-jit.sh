#!/usr/bin/env bash
# symbols: JIT maps, in place, saved, archived and from a container
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
workload sym_jit.c

expect_named() {
	"$PERF" report --stdio -s dso,sym -i "$1" >report.txt
	expect_match report.txt '\[JIT\] tid [0-9]+ +\[\.\] JS:\*hot /app.js:1:1'
	expect_no_match report.txt collected
}

"$PERF" record -q -N -e cpu-clock:u -o unsaved.data ./sym_jit >pid
map=/tmp/perf-$(<pid).map
on_exit "rm -f $map"
expect_named unsaved.data
"$PERF" archive unsaved.data
rm "$map"
expect_named unsaved.data.tar.zst
"$PERF" report --stdio -i unsaved.data >report.txt 2>advice.txt
expect_match advice.txt "the JIT wrote no $map"

"$PERF" record -q -e cpu-clock:u -o saved.data ./sym_jit >pid
rm "/tmp/perf-$(<pid).map"
expect_named saved.data

# There the process has another id and another /tmp, both gone when the recording ends.
if unshare -mpf true 2>/dev/null; then
	"$PERF" record -q -e cpu-clock:u -o contained.data \
		unshare -mpf sh -c 'mount -t tmpfs none /tmp && ./sym_jit' >pid
	expect_named contained.data
fi
