# shellcheck shell=bash
# For tests of whole stacks.

# list_stacks RECORDING [OPTIONS...]: writes `stacks`, with each sample's function names on one line, innermost first.
# The closing advice goes to `advice`.
list_stacks() {
	"$PERF" script -i "$1" --no-inline -F ip,sym "${@:2}" 2>advice |
		awk -v RS= -F '\n' '{
			for (i = 1; i <= NF; i++) {
				name = $i
				sub(/^[ \t]*[0-9a-f]+ /, "", name)
				sub(/(\.(constprop|isra|part)\.[0-9]+|@@.*)$/, "", name)
				printf "%s ", name
			}
			print ""
		}' >stacks
}

# expect_stacks WHAT LEAF REGEX: at least 10 of the `stacks` are in the function LEAF, and 95% of those match.
expect_stacks() {
	grep -E "^($2) " stacks >in-leaf || true
	expect_at_least "$1: samples in $2" "$(wc -l <in-leaf)" 10
	grep -vE -- "^($2) $3" in-leaf >mismatches || true
	(($(wc -l <mismatches) * 20 <= $(wc -l <in-leaf))) || fail "$1: these do not match '$3':"$'\n'"$(head -n 3 mismatches)"
}

# shapes [FLAGS...]: builds ./stack_shapes, by default without frame pointers.
shapes() {
	workload stack_shapes.c -pthread -fomit-frame-pointer -fno-optimize-sibling-calls -Wl,--build-id "$@"
}

# record_user OPTIONS... COMMAND...: samples user space into perf.data. What record says goes to `said`.
record_user() {
	"$PERF" record -e cpu-clock:u -F 999 -o perf.data "$@" 2>said || fail "$(cat said)"
}
