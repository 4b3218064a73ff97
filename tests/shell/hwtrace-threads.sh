#!/usr/bin/env bash
# Branch traces read the same with any number of threads
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/hwtrace.sh"

needs python3 clang ld.lld llvm-objdump cc qemu-aarch64

same_for_any_width() {
	local width
	for width in 1 2 5; do
		PERF_THREADS=$width "$PERF" "$@" | cksum
	done | uniq >sums
	expect_equal "outputs of $*" "$(wc -l <sums)" 1
}

for kind in bts etm; do
	mkdir "$kind"
	(cd "$kind" && traces "bench-$kind" 1 4)
	expect_at_least "$kind branches" "$("$PERF" script -i "$kind/$kind.data" -F ip | wc -l)" 14000
	same_for_any_width script -i "$kind/$kind.data"
	same_for_any_width script -i "$kind/$kind.data" --itrace=i50il4cr -F +callindent,+brstack,+disasm
	same_for_any_width report -i "$kind/$kind.data" --stdio -G
done
