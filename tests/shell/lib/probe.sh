# shellcheck shell=bash
# For the tests of `perf probe`. Their events go in a group of their own, which is removed when the test ends.

GROUP=test_$$_$RANDOM

# Call before adding any probe.
own_probes() {
	needs_root
	# The first use mounts tracefs.
	"$PERF" probe -l "$GROUP:*" >/dev/null 2>&1 || skip "tracefs cannot be read"
	[[ -w /sys/kernel/tracing/uprobe_events ]] || skip "the kernel has no uprobes"
	on_exit "\"\$PERF\" probe -q -d '$GROUP:*' 2>/dev/null"
}

# add_probes OPTIONS... -- EVENT=DEFINITION...
add_probes() {
	local options=()
	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	shift
	for definition; do options+=(-a "$GROUP:$definition"); done
	"$PERF" probe "${options[@]}" 2>added.txt || fail "$(<added.txt)"
}

# run_probed COMMAND...: records the group's events into hits.txt, and removes them.
run_probed() {
	"$PERF" record -q -N -e "$GROUP:*" -o probed.data -- "$@" >/dev/null 2>ran.txt || fail "$(<ran.txt)"
	"$PERF" script -i probed.data -F event,trace >hits.txt
	"$PERF" probe -q -d "$GROUP:*"
}

# hits EVENT: the fields of each hit, joined by '|'.
hits() {
	sed -nE "s/^ *$GROUP:$1: +\([^)]*\) *//p" hits.txt | paste -sd '|'
}

expect_hits() {
	expect_equal "$1" "$(hits "$1")" "$2"
}

# expect_refusal STATUS REGEX ARGUMENTS...: `perf probe` exits as upstream would, and says why.
expect_refusal() {
	local wanted=$1 pattern=$2 status=0
	shift 2
	"$PERF" probe "$@" >output.txt 2>error.txt || status=$?
	expect_no_match error.txt 'Sanitizer|runtime error'
	expect_match error.txt "$pattern"
	expect_equal "the status of 'probe $*'" "$status" "$wanted"
	expect_equal "the output of 'probe $*'" "$(<output.txt)" ""
}

# line_of FUNCTION TEXT OPTIONS...: the number that -L gives the line that holds the text.
line_of() {
	"$PERF" probe -L "$1" "${@:3}" | awk -v text="$2" 'index($0, text) && $1 ~ /^[0-9]+$/ { print $1; found = 1 }
		END { exit !found }'
}

# For tests of the kernel's own source lines.
needs_kernel_source() {
	[[ ${PERF_TEST_GUEST:-} ]] || "$PERF" probe -L getname_flags >/dev/null 2>&1 ||
		skip "the kernel's debug package or source is not installed: see make test-guest"
}
