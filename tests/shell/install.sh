#!/usr/bin/env bash
# An installed copy finds its tests, manual and completions, and uninstalls
. "$(dirname "$0")/lib/common.sh"

source_tree=$(cd "$SUITE/../.." && pwd)
[[ -f $source_tree/Makefile ]] || skip "needs the source tree"
needs make lowdown

# A copy of what is installed, with this binary, so that nothing is built or written in the source tree.
mkdir -p copy/util copy/tests
cp -R "$source_tree"/{Makefile,Documentation} copy
cp -R "$source_tree"/util/install copy/util
cp -R "$source_tree"/tests/shell copy/tests
cp "$PERF" copy/perf
run_make() {
	env -u MAKEFLAGS -u MAKELEVEL make -s -C copy -o perf "$1" SANITIZE= DESTDIR="$PWD/stage" PREFIX=/opt/p
}
run_make install
root=$PWD/stage/opt/p
expect_match "$root/share/man/man1/perf-test.1" '^\.TH "?perf-test"? "?1'
mv copy hidden
"$root/bin/perf" test "perf test reports" >out
expect_match out ' : Ok$'
mv hidden copy

export PATH=$root/bin:$PATH
# shellcheck disable=SC2016
complete_in_bash='. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _perf_complete; echo "${COMPREPLY[*]}"'
script=$root/share/bash-completion/completions/perf
expect_equal "bash command" "$(bash -c "$complete_in_bash" "$script" perf evl)" evlist
expect_equal "bash option" "$(bash -c "$complete_in_bash" "$script" perf --no-pager evlist --tr)" --trace-fields
if command -v fish >/dev/null; then
	fish -N -c "source $root/share/fish/vendor_completions.d/perf.fish; complete -C 'perf evl'; complete -C 'perf evlist --tr'" >out
	expect_match out '^evlist'
	expect_match out '^--trace-fields.show the fields'
fi
if command -v zsh >/dev/null; then
	# shellcheck disable=SC2016
	zsh -f -c '_describe() { print -l -- ${(P)2} }; words=(perf evlist --tr) CURRENT=3 PREFIX=--tr; () { . $1 } $1' - \
		"$root/share/zsh/site-functions/_perf" >out
	expect_match out '^--trace-fields:show the fields'
fi

run_make uninstall
expect_equal "files left" "$(find stage -type f)" ""
