# shellcheck shell=bash
# For tests that ask what chosen addresses are called. Source common.sh first.
needs python3 readelf nm objcopy

# address_of BINARY SYMBOL [OFFSET]
address_of() {
	local address
	address=$(nm "$1" | awk -v name="$2" '$3 == name && !seen++ { print $1 }')
	[[ $address ]] || fail "$1 has no symbol $2"
	printf '%x\n' $((0x$address + ${3:-0}))
}

# every_address_of BINARY SYMBOL
every_address_of() {
	local start size
	read -r start size < <(nm -S "$1" | awk -v name="$2" '$4 == name { print $1, $2 }')
	seq $((0x$start)) $((0x$start + 0x$size - 1)) | xargs printf '%x\n'
}

build_id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# samples_at BINARY RECORDING [OPTIONS] <ADDRESSES
samples_at() {
	python3 -B "$SUITE/lib/samples_at.py" "$@"
}

# names_in RECORDING [OPTIONS]: a line for each sample, such as "stir<knead<shell". Messages go to messages.txt.
names_in() {
	"$PERF" script -F ip,sym -i "$@" 2>messages.txt |
		awk -v RS= -F '\n' '{
			for (i = 1; i <= NF; i++) {
				sub(/^[ \t]*[0-9a-f]+ /, "", $i)
				sub(/ \(inlined\)$/, "", $i)
				printf "%s%s", $i, i < NF ? "<" : "\n"
			}
		}'
}
