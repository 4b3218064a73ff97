# shellcheck shell=bash
# For tests of views, over workloads/call-tree.c, whose sums are known.

# Writes perf.data. BETA renames the second process.
record_call_tree() {
	[[ -x call-tree ]] ||
		workload call-tree.c -O1 -fno-omit-frame-pointer -fno-inline-functions -fno-optimize-sibling-calls -Wl,-z,now
	"${RECORDER:-$PERF}" record -q -N -o perf.data -e page-faults:u -c 1 --call-graph fp --sample-cpu ./call-tree "${BETA:-beta}"
}

# Leaves out comments and blank lines, and squeezes spaces.
rows() {
	sed -E '/^#/d; s/ +/ /g; s/^ //; s/ $//; /^$/d'
}
