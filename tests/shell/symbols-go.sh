#!/usr/bin/env bash
# symbols: Go's inlined functions and lines agree with llvm-symbolizer
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs go llvm-symbolizer

echo 'package main; func main() { println("hello") }' >hello.go
GOCACHE=$PWD/cache GOFLAGS='' CGO_ENABLED=0 go build -o hello hello.go
python3 "$SUITE/lib/against_symbolizer.py" hello
