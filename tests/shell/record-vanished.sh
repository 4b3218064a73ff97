#!/usr/bin/env bash
# record: names come from the file that ran, whatever became of it
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
# release NAME FILE: each build has an id of its own.
release() {
	build_errands_with -DBURN="$1" -Wl,--build-id=uuid
	mv errands built
	mv built "$2"
}

expect_old_release() {
	"$PERF" report -i p.data --stdio -q -s sym >report.txt
	grep -m 1 . report.txt | grep -q old_release || fail "$1:"$'\n'"$(head report.txt)"
}

record=("$PERF" record -q -e cpu-clock:u -F 999 -o p.data)
release new_release new

release old_release service
"${record[@]}" ./service burn 100
cp new service
expect_old_release "overwritten after the recording"

release old_release errands
start_server
cp new next
mv next errands
"${record[@]}" -p "$server_pid" ./ask burn 100
stop_server
expect_old_release "upgraded on disk, then attached"

release old_release service
"${record[@]}" sh -c './service burn 500; cp new next; mv next service'
expect_old_release "rebuilt before the recording ends"

mkdir box
if unshare -m mount -t tmpfs none box 2>/dev/null; then
	release old_release service
	"${record[@]}" unshare -m sh -c 'mount -t tmpfs none box && mv service box/app && box/app burn 500'
	expect_old_release "in a short-lived mount namespace"
fi

rm -r .debug
for saving_nothing in -N -B; do
	"${record[@]}" "$saving_nothing" ./new burn 10
	[[ ! -e .debug ]] || fail "$saving_nothing saved binaries"
done
