# shellcheck shell=bash
# For the tests of record and stat. Most use page faults, which any user can sample, one by one and exactly.

# shellcheck disable=SC2034 # for the tests
FAULTS=(-e page-faults:u -c 1)

# build_errands_with FLAGS...: see workloads/errands.c.
build_errands_with() {
	workload errands.c -D_GNU_SOURCE -O1 -pthread -no-pie "$@"
	"$PERF" stat -e page-faults:u -o /dev/null true 2>error.txt || skip "$(head -n 1 error.txt)"
}

build_errands() {
	build_errands_with -Wl,--build-id
}

has_tracepoints() {
	((EUID == 0)) && [[ $("$PERF" list --raw-dump syscalls:sys_enter_getpgid) == *getpgid* ]]
}

needs_tracepoints() {
	needs_root
	has_tracepoints || skip "the kernel has no syscall tracepoints"
}

# start_server: sets server_pid and server_tid. `./ask ERRAND...` then returns once the errands are done.
start_server() {
	rm -f requests answers
	mkfifo requests answers
	./errands serve <requests >answers &
	server_pid=$!
	exec 8>requests 9<answers
	# shellcheck disable=SC2016 # the script expands them
	printf '%s\n' '#!/bin/sh' 'echo "$*" >&8 && read -r tid <&9 && echo "$tid" >answered' >ask
	chmod +x ask
	./ask touch 1
	server_tid=$(<answered)
}

stop_server() {
	kill "$server_pid"
	wait "$server_pid" || true
}

# await WHAT COMMAND...: waits until the command succeeds.
await() {
	local what=$1 deadline=$((SECONDS + 60))
	shift
	until "$@"; do
		((SECONDS < deadline)) || fail "waited in vain for $what"
		sleep 0.02
	done
}

# count_lines REGEX: of standard input.
count_lines() {
	grep -cE -- "$1" || true
}

# touches FILE [READER]: how many samples fell in touch_pages().
touches() {
	"${2:-$PERF}" script -i "$1" -G -F ip,sym 2>reader.err | count_lines ' touch_pages'
}

# attrs ARGUMENTS...: records nothing much, and leaves the events' attrs in attrs.txt.
attrs() {
	"$PERF" record -q -N -o attrs.data "$@" true
	"$PERF" evlist -v -i attrs.data >attrs.txt
}

# counted EVENT: its count in counts.csv.
counted() {
	awk -F , -v event="$1" '$3 == event { print $1 }' counts.csv
}

# expect_between WHAT ACTUAL LEAST MOST
expect_between() {
	(($2 >= $3 && $2 <= $4)) || fail "$1: got $2, expected $3 to $4"
}

# expect_status STATUS COMMAND...
expect_status() {
	local expected=$1 status=0
	shift
	"$@" || status=$?
	expect_equal "status of $*" "$status" "$expected"
}
