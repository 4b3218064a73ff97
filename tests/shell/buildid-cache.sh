#!/usr/bin/env bash
# buildid-cache and buildid-list: adding, listing and removing
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs cc

build() {
	echo "int $1(void) { return 1; }" | cc -g -shared -fPIC -x c - -o "$2" "-Wl,--build-id=${3:-sha1}"
}
here=$(pwd -P)
build one app.so
build two other.so
build three bare.so none
first=$(build_id_of app.so) other=$(build_id_of other.so)
expect_equal 'the id of a file' "$("$PERF" buildid-list -i app.so)" "$first"
address_of app.so one | samples_at app.so app.data --path "$here/app.so"
expect_equal 'the ids of a recording' "$("$PERF" buildid-list -i app.data)" "$first $here/app.so"

"$PERF" buildid-cache -a 'app.so, other.so'
expect_same ".debug$here/app.so/$first/elf" app.so
expect_same ".debug/.build-id/${first:0:2}/${first:2}/elf" app.so
cat other.so >app.so
expect_equal 'after rewriting in place' "$(names_in app.data)" one

build four app.so
second=$(build_id_of app.so)
"$PERF" buildid-cache -u app.so
expect_equal 'two builds' "$("$PERF" buildid-cache -l | grep -c app.so)" 2
"$PERF" buildid-cache -r app.so
"$PERF" buildid-cache -l >list
expect_match list "^$first $here/app.so$"
expect_no_match list "$second"
rm app.so
"$PERF" buildid-cache -p app.so
expect_equal 'purged' "$("$PERF" buildid-cache -l)" "$other $here/other.so"
"$PERF" buildid-cache -P
expect_equal 'emptied' "$(find .debug ! -type d)" ''

expect_error 'bare.so has no build id' "$PERF" buildid-cache -a bare.so,other.so
expect_equal 'the rest was added' "$("$PERF" buildid-cache -l)" "$other $here/other.so"
expect_error 'list is not an ELF file' "$PERF" buildid-cache -a list
expect_error 'say what to do' "$PERF" buildid-cache

# A separate debug file joins its binary.
objcopy --only-keep-debug other.so symbols
"$PERF" --buildid-dir second buildid-cache -a symbols
expect_same "second/.build-id/${other:0:2}/${other:2}/debug" symbols

# A link inside the cache is not followed.
mkdir linked outside
top=${here#/}
ln -s ../outside "linked/${top%%/*}"
expect_error 'cannot open linked' "$PERF" --buildid-dir linked buildid-cache -a other.so
expect_equal 'written through the link' "$(ls outside)" ''
