#!/usr/bin/env bash
# The tutorial's commands print what it shows
. "$(dirname "$0")/lib/common.sh"

tutorial=$SUITE/../../Documentation/tutorial.md
[[ -f $tutorial ]] || skip "needs the source tree"
needs_root
needs cc

# Each block of commands becomes step-NN.sh, and a block of text after it step-NN.text.
awk '/^```/ { kind = substr($0, 4); step += kind == "sh"; next } kind { print >sprintf("step-%02d.%s", step, kind) }' "$tutorial"
mkdir bin
ln -s "$PERF" bin/perf
without_numbers() {
	sed -E 's/[0-9]+\.[0-9]+%/N%/g; s/ +/ /g' "$1"
}
for step in step-*.sh; do
	PATH=$PWD/bin:$PATH bash -e "$step" >out 2>&1 || fail "$(cat "$step" out)"
	[[ -f ${step%.sh}.text ]] || continue
	without_numbers out >printed
	while read -r line; do
		grep -qF -- "$line" printed || fail "'$line' is not in the output of: $(cat "$step" out)"
	done < <(without_numbers "${step%.sh}.text")
done
expect_match words.html 'is_new'
