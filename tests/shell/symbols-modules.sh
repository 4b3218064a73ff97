#!/usr/bin/env bash
# symbols: samples in loaded modules are named, from their files or from kallsyms
. "$(dirname "$0")/lib/common.sh"
needs_guest
grep -q '^9pnet ' /proc/modules || skip "the files here do not come through the 9p modules"

"$PERF" buildid-list -m >maps
expect_match maps '^[0-9a-f]{40} [0-9a-f]{16} [0-9a-f]{16} .*9pnet'

# Each call chain passes through the modules, wherever the sample itself falls.
"$PERF" record -q -e sched:sched_switch --call-graph fp -o walk.data -- ls -lR "$SUITE" >/dev/null
frames() {
	"$PERF" script -F ip,sym,dso --no-inline -i "$@" | grep 9pnet | awk '{ print $1, $2 }' | sort -u
}
frames walk.data --kallsyms /proc/kallsyms >expected
expect_match expected ' p9_client_rpc$'
frames walk.data >actual
expect_same actual expected
PERF_BUILDID_DIR=nowhere frames walk.data >actual
expect_same actual expected
"$PERF" archive -q --ignore-vmlinux walk.data
frames walk.data.tar.zst --symfs "$PWD" >actual
expect_same actual expected
