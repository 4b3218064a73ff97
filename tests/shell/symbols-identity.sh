#!/usr/bin/env bash
# symbols: a name comes from the file that ran or is not given
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs cc

build() {
	echo "int $1(void) { return 1; }" | cc -shared -fPIC -x c - -o "$2" "-Wl,--build-id=${3:-sha1}"
}
build old_release app.so
address_of app.so old_release >address
samples_at app.so identified.data <address
samples_at app.so anonymous.data --no-build-id <address
samples_at app.so foreign.data --no-build-id --host elsewhere <address
samples_at app.so travelled.data --host elsewhere <address

expect_equal 'by build id' "$(names_in identified.data)" old_release
expect_equal 'by inode' "$(names_in anonymous.data)" old_release
expect_equal 'another machine, same build' "$(names_in travelled.data)" old_release
expect_equal 'another machine, no build id' "$(names_in foreign.data)" '[unknown]'
expect_equal 'vouched for by --symfs' "$(names_in foreign.data --symfs /)" old_release

# Old recordings through a pipe name neither their host nor any inode.
generate "$PWD/app.so" "$(<address)" <<'END'
import sys
from perfdata import *
recording = Recording()
recording.features = dict
recording.mmap(0, 7, 0x100000, 0x10000, sys.argv[1])
recording.mmap(0, 7, 0x7f0000000000, 0x2000, "[vdso]")
for address in 0x100000 + int(sys.argv[2], 16), *range(0x7f0000000000, 0x7f0000002000, 16):
    recording.sample(1, 7, address)
recording.write("unplaced.data", pipe=True)
END
expect_equal 'from anywhere' "$("$PERF" script -F ip,sym -i unplaced.data | awk '{ print $2 }' | sort -u)" '[unknown]'

mkdir -p "root$PWD"
mv app.so "root$PWD"
build new_release app.so
expect_equal 'rebuilt' "$(names_in identified.data)" '[unknown]'
expect_equal 'rebuilt, no build id' "$(names_in anonymous.data)" '[unknown]'
expect_equal 'under --symfs' "$(names_in identified.data --symfs root)" old_release

# Rewriting a file in place keeps its inode.
samples_at app.so rewritten.data --no-build-id <address
touch -d '1 minute ago' rewritten.data
cat "root$PWD/app.so" >app.so
expect_equal 'rewritten in place' "$(names_in rewritten.data)" '[unknown]'

rm app.so
mkfifo app.so
expect_equal 'a FIFO in its place' "$(names_in identified.data)" '[unknown]'
"$PERF" buildid-cache -a "root$PWD/app.so"
expect_equal 'from the cache' "$(names_in identified.data)" old_release
