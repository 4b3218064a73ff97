# shellcheck shell=bash
# For the tests of perf trace.

needs_bpf() {
	needs_root
	[[ -r /sys/kernel/btf/vmlinux ]] || skip "the kernel has no BTF"
}

# calls_in FILE: a trace's lines without their times, thread and padding.
calls_in() {
	sed -E 's/^[^:]*: [^ ]+ +//; s/\) += /) = /; s/\) +\.\.\.$/) .../' "$1"
}

# expect_lines_in_order EXPECTED ACTUAL: each line of the first file is in the second, in the same order.
expect_lines_in_order() {
	[[ -s $1 ]] || fail "$1 is empty"
	local missing
	missing=$(awk 'NR == FNR { wanted[n++] = $0; next } i < n && $0 == wanted[i + 0] { i++ }
		END { if (i < n) print wanted[i + 0] }' "$1" "$2")
	[[ ! $missing ]] || fail "not in $2: $missing"$'\n'"$(grep -F -- "${missing%%(*}(" "$2" | tail -n 5)"
}

# summary_calls FILE NAME: the count of a call, over all the tables of a summary.
summary_calls() {
	awk -v name="$2" '$1 == name { calls += $2 } END { print calls + 0 }' "$1"
}

# wait_until COMMAND...: for at most a minute.
wait_until() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*"
		sleep 0.02
	done
}

# add_getname_probe ARGUMENT: at the line of getname_flags that stores uptr, in place of the test's earlier one.
add_getname_probe() {
	if [[ ! ${getname_line-} ]]; then
		[[ ! $("$PERF" probe -l 'probe:vfs_getname*' 2>/dev/null) ]] || skip "a vfs_getname probe exists already"
		getname_line=$("$PERF" probe -L getname_flags | awk '/result->uptr = filename;/ && $1 ~ /^[0-9]+$/ { print $1 }') ||
			true
		[[ $getname_line ]] || skip "needs the kernel's debug data and its source"
		on_exit remove_getname_probe
	fi
	remove_getname_probe
	"$PERF" probe -q "vfs_getname=getname_flags:$getname_line pathname=$1" 2>/dev/null
}

remove_getname_probe() {
	"$PERF" probe -q -d 'probe:vfs_getname*' &>/dev/null || true
}
