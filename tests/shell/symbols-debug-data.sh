#!/usr/bin/env bash
# symbols: inlined functions are found wherever the DWARF is kept
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs gcc clang dwz strip

cp "$WORKLOADS/sym_inlined.c" code.c

# prepare COMPILER [FLAGS...]: builds ./program, with a sample at each byte of one function.
prepare() {
	rm -rf program* ./*.dwo ./*.debug
	"$@" -O2 -g -Wl,--build-id code.c -o program
	every_address_of program shell | samples_at program program.data
}

expect_inlines() {
	names_in program.data "${@:2}" | sort -u >names
	expect_equal "$1" "$(xargs <names)" 'knead<shell shell stir<knead<shell'
	expect_no_match messages.txt 'lacks some|cannot read|debug data'
	"$PERF" script -i program.data -F ip,sym,srcline "${@:2}" >lines
	expect_match lines "code.c:$(grep -n 'sink += i' code.c | cut -d: -f1)\\b"
}

# expect_named WHAT REGEX: only the symbol is left, and a warning says why.
expect_named() {
	expect_equal "$1" "$(names_in program.data | sort -u)" shell
	expect_match messages.txt "$2"
}

for flags in gcc 'gcc -gdwarf-4' 'gcc -gdwarf64' 'gcc -flto -rdynamic' 'gcc -gz=zlib' clang 'clang -gdwarf-4' \
	'gcc -gsplit-dwarf -gdwarf-4' 'gcc -gsplit-dwarf'; do
	# shellcheck disable=SC2086 # several words
	prepare $flags
	expect_inlines "$flags"
done
dwo=$(echo ./*.dwo)
rm "$dwo"
expect_named 'a lost .dwo' '\.dwo is missing'
mkfifo "$dwo"
expect_named 'a FIFO for a .dwo' '\.dwo is not a regular file'

clang -O2 -g -gsplit-dwarf -c code.c -o program.o
clang -Wl,--build-id program.o -o program
every_address_of program shell | samples_at program program.data
expect_inlines 'clang -gsplit-dwarf'

for method in zlib-gnu zstd; do
	prepare gcc
	objcopy --compress-debug-sections="$method" program
	expect_inlines "$method sections"
done

for id in sha1 none; do
	gcc -O2 -g -Wl,--build-id="$id" code.c -o program
	objcopy --only-keep-debug program linked.debug
	every_address_of program shell >addresses
	objcopy --strip-debug --add-gnu-debuglink=linked.debug program
	samples_at program program.data <addresses
	expect_inlines "debuglink, build id $id"
	gcc -O1 -g -Wl,--build-id="$id" code.c -o linked.debug
	expect_equal "stale debuglink, build id $id" "$(names_in program.data | sort -u)" shell
done

prepare gcc
id=$(build_id_of program)
mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}" "root$PWD"
objcopy --only-keep-debug program "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
strip program -o "root$PWD/program"
expect_inlines 'by build id' --symfs root

for link in shared.debug "$PWD/shared.debug"; do
	prepare gcc
	cp program program2
	dwz -m shared.debug -M "$link" program program2
	expect_inlines "dwz, linked as $link"
done
rm shared.debug
names_in program.data >names
expect_match messages.txt 'shared.debug, which is missing'
