#!/usr/bin/env bash
# symbols: inlined C++ functions have qualified names
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs g++ clang++

for compiler in g++ 'g++ -flto -rdynamic' 'g++ -fdebug-types-section' clang++; do
	$compiler -O2 -g "$WORKLOADS/sym_scopes.cc" -o scopes
	every_address_of scopes shell | samples_at scopes scopes.data
	names_in scopes.data >names
	expect_match names '^bakery::Oven<long( int)?>::bake<shell$'
	expect_match names '^bakery::\(anonymous namespace\)::Timer::tick<shell$'
	expect_match names '^bakery::rest<shell$'
	expect_match names '^shell::.*::operator\(\)<shell$'
done
