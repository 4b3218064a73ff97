#!/usr/bin/env bash
# symbols: record saves what ran, within the cache's limit
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
# record_build NAME [PADDING]: records a program of that many bytes whose hot function is NAME, then overwrites it.
record_build() {
	echo "const char padding[${2:-1}] = { 1 };" >padding.c
	workload sym_inlined.c -Wl,--build-id -Dshell="$1" padding.c
	"$PERF" record -e cpu-clock:u -o "$1.data" ./sym_inlined 2>advice.txt
	cat /bin/true >sym_inlined
}

hottest() {
	"$PERF" report -q --stdio -s sym -i "$1.data" | awk 'NR == 1 { print $3 }'
}

record_build first 3000000
expect_equal 'after rewriting in place' "$(hottest first)" first
expect_equal 'mode of the copy' "$(stat -c %a ".debug$(pwd -P)"/sym_inlined/*/elf)" 600

# The oldest goes to make room, but not what the user has added.
echo 'int kept(void) { return 1; }' | cc -shared -Wl,--build-id -x c - -o kept.so
"$PERF" buildid-cache -a kept.so
find .debug -type f -name captured -exec touch -d yesterday {} +
PERF_BUILDID_LIMIT=2M record_build second
expect_equal 'the newest' "$(hottest second)" second
[[ $(hottest first) == 0x* ]] || fail "the oldest is still there"
"$PERF" buildid-cache -l >list
expect_match list kept.so

PERF_BUILDID_LIMIT=10M record_build third 3000000
expect_match advice.txt 'cannot save a copy of .*sym_inlined'

# Without a build id, the same inode holds two programs in turn.
for name in fourth fifth; do
	workload sym_inlined.c -Wl,--build-id=none -Dshell="$name"
	cp sym_inlined anonymous
	"$PERF" record -q -e cpu-clock:u -o "$name.data" ./anonymous
done
rm anonymous
expect_equal 'no build id' "$(hottest fourth) $(hottest fifth)" 'fourth fifth'

# A large file is saved without its DWARF.
workload sym_inlined.c -Wl,--build-id
truncate -s 65M zeroes
objcopy --add-section .debug_macro=zeroes sym_inlined
"$PERF" --buildid-dir slim record -q -e cpu-clock:u -o shell.data ./sym_inlined
rm sym_inlined
expect_equal 'from a slimmed copy' "$(PERF_BUILDID_DIR=slim hottest shell)" shell
(($(du -sk "slim$(pwd -P)/sym_inlined" | cut -f1) < 1000)) || fail "the DWARF was copied"
