#!/usr/bin/env bash
# record: a killed recorder or a full disk leaves a readable file
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
build_errands
start_server
has_touches() {
	(($(touches killed.data) == $1))
}

for compression in -z0 -z1; do
	rm -f killed.data
	"$PERF" record -q "${FAULTS[@]}" "$compression" -o killed.data -p "$server_pid" &
	recorder=$!
	await "the recording to start" test -e killed.data
	# Too few to fill any buffer: only the passing of time gets them written.
	./ask touch 100
	await "the samples" has_touches 100
	kill -KILL "$recorder"
	wait "$recorder" || true
	expect_equal "after SIGKILL with $compression" "$(touches killed.data)" 100
done
"$PERF" script -i killed.data --show-mmap-events >mappings.txt
expect_match mappings.txt 'MMAP2.*<[0-9a-f]{40}>.*/errands$'
"$PERF" evlist -i killed.data >events.txt
expect_match events.txt '^page-faults:u$'

"$PERF" record -q "${FAULTS[@]}" -o whole.data -p "$server_pid" ./ask touch 5000
head -c $(($(stat -c %s whole.data) / 2)) whole.data >half.data
expect_between "the first half of a good file" "$(touches half.data)" 1000 3000
expect_match reader.err 'cut short'

# expect_full CAUSE COMMAND...: 128 KiB hold a few thousand samples.
expect_full() {
	local cause=$1
	shift
	expect_error "cannot write .*full.data: $cause" "$@" "$PERF" record -q -N "${FAULTS[@]}" -o disk/full.data \
		./errands touch 10000
	expect_between "samples before '$cause'" "$(touches full.data)" 1000 5000
}
mkdir disk
# shellcheck disable=SC2016 # the inner shell expands them
keep='"$@"; status=$?; cp disk/full.data .; exit $status'
expect_full 'File too large' bash -c "ulimit -f 128; $keep" -
if unshare -m mount -t tmpfs none disk 2>/dev/null; then
	expect_full 'No space left' unshare -m bash -c "mount -t tmpfs -o size=128k none disk; $keep" -
fi
