#!/usr/bin/env bash
# symbols: Go's inlined functions and lines agree with llvm-symbolizer
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs go llvm-symbolizer

echo 'package main; func main() { println("hello") }' >hello.go
GOCACHE=$PWD/cache GOFLAGS='' CGO_ENABLED=0 go build -o hello hello.go
python3 "$SUITE/lib/against_symbolizer.py" hello

every_address_of hello main.main | samples_at hello main.data --no-build-id
objcopy --strip-all hello
expect_equal 'stripped' "$(names_in main.data --symfs / | sort -u)" main.main
