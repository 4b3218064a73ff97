#!/usr/bin/env bash
# probe: add vfs_getname, record it and script it
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/probe.sh"
# shellcheck disable=SC2016 # $retval is perf's
needs_guest
needs_kernel_source
own_probes

line=$(line_of getname_flags 'result->uptr = filename')
add_probes -- "vfs_getname=getname_flags:$line pathname=result->name:string" \
	"declared_user=getname_flags:$line pathname=filename:string" \
	'entry=getname_flags pathname=filename:string'
expect_match added.txt "^  $GROUP:vfs_getname +\\(on getname_flags:$line with pathname=result->name:string\\)$"
expect_no_match added.txt before
expect_match /sys/kernel/tracing/kprobe_events "$GROUP/declared_user .*:ustring$"
"$PERF" probe -l "$GROUP:vfs*" >list
expect_match list "^  $GROUP:vfs_getname +\\(on getname_flags:$line@fs/namei.c with pathname\\)$"

add_probes -- "stale=getname_flags:$line pathname=result->uptr:ustring" \
	"fresh=getname_flags:$((line + 1)) pathname=result->uptr:ustring"
expect_equal "warnings" "$(grep -c 'fires before its line runs' added.txt)" 1
expect_match added.txt "^Probe line $((line + 1)) "

run_probed touch "$PWD/made"
for event in vfs_getname declared_user entry fresh; do
	expect_equal "hits of $event" "$(grep -c ":$event: .* pathname=\"$PWD/made\"$" hits.txt)" 1
done
expect_no_match hits.txt ":stale: .*/made"
expect_no_match /sys/kernel/tracing/kprobe_events "$GROUP"

expect_refusal 254 'allows no probe' -a "$GROUP:fine=vfs_read" -a "$GROUP:barred=do_int3"
expect_refusal 172 'instruction boundary' -a "$GROUP:inside=vfs_read+1"
expect_no_match /sys/kernel/tracing/kprobe_events "$GROUP"
