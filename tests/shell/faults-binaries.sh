#!/usr/bin/env bash
# faults: a binary that is cut while it is being read
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
. "$SUITE/lib/symbols.sh"
needs_root # for buffers that hold the stacks while the recorder is stopped
build_errands
# The handler of SIGBUS allocates, which is safe where that signal arises.
export TSAN_OPTIONS=${TSAN_OPTIONS-}:report_signal_unsafe=0

# The recorder has the first run's binary open. It sees the second run's samples only when the file is empty.
cp errands app
mkfifo go
"$PERF" record -N -g "${FAULTS[@]}" -o p.data sh -c \
	'./app touch 20; read -r _ <go; ./app burn 1 thread touch 1; : >app; read -r _ <go; ./errands touch 7' 2>said &
recorder=$!
has_first_run() {
	[[ -e p.data ]] && (($(touches p.data) == 20))
}
await "the first samples" has_first_run
kill -STOP $recorder
echo >go
await "the cut" test ! -s app
kill -CONT $recorder
await "the warning" grep -q 'warning: .*/app was cut short while it was being read' said
echo >go
expect_status 0 wait $recorder
cp errands app
expect_between "samples before and after the cut" "$(touches p.data)" 27 28
expect_no_match reader.err 'cut short'

# A reader can be run again, so it stops. It blocks on its full output while the file is emptied.
{
	seq 200000 | sed "s/.*/$(address_of app main)/"
	address_of app touch_pages
} | samples_at app long.data
PERF_THREADS=1 "$PERF" script -F ip,sym -i long.data 2>said | { head -n 1 && : >app && cat; } >/dev/null && fail "no error"
expect_match said '^perf: .*/app was cut short while it was being read'
