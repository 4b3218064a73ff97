#!/usr/bin/env bash
# archive: a recording reads the same without its binaries
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs gcc dwz tar zstd

# One program keeps its DWARF in two other files, and another has no build id.
mkdir built
gcc -O2 -g -Wl,--build-id "$WORKLOADS/sym_inlined.c" -o built/split
gcc -O2 -g -Wl,--build-id=none "$WORKLOADS/sym_inlined.c" -o built/anonymous
for program in split anonymous; do
	every_address_of "built/$program" shell | samples_at "built/$program" "$program.data"
done
(
	cd built
	cp split twin
	dwz -m shared.debug split twin
	objcopy --only-keep-debug split split.debug
	objcopy --strip-all --add-gnu-debuglink=split.debug split
)
for program in split anonymous; do
	"$PERF" script -i "$program.data" -F ip,sym,dso,srcline >"$program.expected"
	expect_match "$program.expected" ' stir'
	"$PERF" archive "$program.data"
done
"$PERF" archive --no-dwarf -i split.data -o small.tar.zst
rm -r built

mkdir unpacked
export TMPDIR=$PWD/unpacked
for program in split anonymous; do
	"$PERF" script -i "$program.data.tar.zst" -F ip,sym,dso,srcline >actual
	expect_same actual "$program.expected"
done
expect_equal '--no-dwarf' "$(names_in small.tar.zst | sort -u)" shell
"$PERF" report -i split.data.tar.zst --stdio >report.txt
expect_match report.txt '100.00%.* shell'
expect_equal 'mode' "$(stat -c %a small.tar.zst)" 600

mkdir by-tar
tar -xf split.data.tar.zst -C by-tar
expect_same by-tar/perf.data split.data
"$PERF" --buildid-dir by-tar script -i by-tar/perf.data -F ip,sym,dso,srcline >actual
expect_same actual split.expected

"$PERF" archive split.data -o bare.tar.zst 2>advice.txt
expect_match advice.txt 'the archive lacks .*/built/split: the file is not on this machine'
expect_error 'is the recording itself' "$PERF" archive split.data -o split.data
expect_same split.data by-tar/perf.data

head -c -2 split.data.tar.zst >cut.tar.zst
expect_error 'cut.tar.zst is cut short' "$PERF" script -i cut.tar.zst
tar --zstd -cPf climbing.tar.zst by-tar/../split.data
expect_error 'would not have put there' "$PERF" script -i climbing.tar.zst
ln -s split.data perf.data
tar --zstd -cf linking.tar.zst perf.data
expect_error 'would not have put there' "$PERF" script -i linking.tar.zst
zstd -q split.data
expect_error 'is no archive' "$PERF" script -i split.data.zst
expect_equal 'left behind' "$(ls -A unpacked)" ''
