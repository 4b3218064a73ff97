#!/usr/bin/env bash
# Upstream decodes the generated branch traces alike
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/hwtrace.sh"
needs_upstream

theirs() {
	timeout 60 "$UPSTREAM" script -f -i "$1.data" "${@:2}" 2>/dev/null | squeezed
}

traces bts
expect_same <(theirs samples -F tid,ip,addr) samples.branches
# Upstream drops the last record of each buffer: here the 100th and the last.
expect_same <(theirs aux --itrace=b -F tid,ip,addr) <(sed '100d; $d' aux.branches)

[[ $(ldd "$UPSTREAM" 2>&1) == *libopencsd* ]] || skip "upstream perf was built without OpenCSD"
traces etm
for name in el1 el2 version-0 per-thread snapshot return-stack; do
	expect_same <(theirs "$name" --itrace=b -F tid,ip,addr) "$name.branches"
done
# Older versions give the branch before a context switch to the later thread.
for name in switch-el1 switch-el2; do
	expect_same <(theirs "$name" --itrace=b -F ip,addr) <(cut -d ' ' -f 2- "$name.branches")
done
expect_same <(theirs el2 --itrace=i100il -F tid,cpu,period,ip) <(rows el2 --itrace=i100il -F tid,cpu,period,ip)
