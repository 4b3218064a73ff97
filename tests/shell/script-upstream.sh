#!/usr/bin/env bash
# script: samples, call chains and other records match upstream's
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/stacks.sh"
needs_upstream
build_nested

# Upstream's versions differ in the widths of columns.
squeeze() {
	awk '{ $1 = $1; print }'
}

# agree FILTER ARGUMENTS...
agree() {
	local filter=$1
	shift
	"$UPSTREAM" script "$@" 2>upstream.err | "$filter" >theirs.txt || fail "upstream: $(cat upstream.err)"
	"$PERF" script --no-leaf-callers "$@" | "$filter" >ours.txt
	[[ -s theirs.txt ]] || fail "upstream printed nothing for $*"
	expect_same ours.txt theirs.txt
}

"$UPSTREAM" record -q -N -e cpu-clock:u -F 2000 -g --sample-cpu --user-regs=ip,sp -o chains.data ./nested 1 100 2>record.err ||
	"$UPSTREAM" record -q -N -e cpu-clock:u -F 2000 -g --sample-cpu -o chains.data ./nested 1 100 ||
	skip "upstream cannot record here"
# Only in our own function is there no doubt which of several names is meant.
own=(-i chains.data --symbols outer)
agree squeeze "${own[@]}" -G
agree squeeze "${own[@]}" -G -F +pid,+misc,-period --ns
agree squeeze "${own[@]}" -G -F sw:tid,cpu,ip,sym
agree squeeze -i chains.data -G -F tid,time,ip --reltime
agree squeeze -i chains.data -G -F tid,time,ip --deltatime --ns
if [[ ! -s record.err ]]; then
	agree squeeze "${own[@]}" -G -F ip,uregs
fi

# Some versions print a frame's offset in its file in place of its address.
own_frames() {
	awk '/^\t/ { if (/nested\)$/) print $2, $3; next } { $1 = $1; print }'
}
agree own_frames "${own[@]}" --no-inline

other_records() {
	grep -E 'PERF_RECORD_(MMAP2|COMM exec|FORK)' | squeeze
}
agree other_records -i chains.data -F comm,pid,tid,time --show-mmap-events --show-task-events

"$UPSTREAM" record -q -N -e page-faults:u -c 1 -d -W -o faults.data ./nested 1 1
agree squeeze -i faults.data -F tid,period,event,addr,weight,ip
