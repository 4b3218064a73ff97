#!/usr/bin/env bash
# faults: escapes and newlines in names forge no line, in results or in messages
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/live.sh"
build_errands

# The name of the file, of its thread and, with the same length as touch_pages, of a function.
name=$'e\e[J\nFORGED'
generate "$name" <<'EOF'
import os, sys
with open("errands", "rb") as plain, open(sys.argv[1], "wb") as odd:
    odd.write(plain.read().replace(b"touch_pages", os.fsencode(sys.argv[1])))
EOF
chmod +x "$name"

# expect_escaped STATUS ARGUMENTS...
expect_escaped() {
	expect_status "$1" "$PERF" "${@:2}" >printed.txt 2>&1
	expect_no_match printed.txt $'\e|^[# ]*FORGED'
	expect_match printed.txt 'x1b\[J\\x0aFORGED'
}

"$PERF" record -q -N -g "${FAULTS[@]}" "./$name" touch 200
expect_escaped 0 report --stdio -v -s comm,dso,sym
expect_escaped 0 report --mmaps
expect_escaped 0 script --header --show-mmap-events --show-task-events
expect_escaped 0 annotate --stdio "$name"
expect_escaped 0 diff perf.data perf.data
expect_escaped 0 export --format folded -o -
expect_escaped 0 buildid-list
expect_escaped 0 stat -e page-faults:u "./$name" touch 1
expect_escaped 0 probe -x "./$name" -F
expect_escaped 237 probe -x "./$name" -D absent
expect_escaped 1 stat -e page-faults:u "./absent$name"

# /proc escapes the name in its own way.
mkfifo requests
"./$name" serve <requests >answers &
exec 8>requests
echo touch 1 >&8
await "the server" test -s answers
"$PERF" record -q -N "${FAULTS[@]}" -o attached.data -p $! true
expect_escaped 0 buildid-list -i attached.data
exec 8>&-
wait $!

rm "$name"
mkfifo "$name"
expect_escaped 0 archive
expect_match printed.txt 'lacks .*x0aFORGED: '

# A message's own lines are still lines.
expect_error "^Run 'perf report -h'" "$PERF" report "--$name"
expect_no_match error.txt '^FORGED'
