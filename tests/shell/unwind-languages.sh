#!/usr/bin/env bash
# Unwind Rust and Go
. "$(dirname "$0")/lib/common.sh"
. "$SUITE/lib/unwinding.sh"
needs rustc go
rustc --version >/dev/null 2>&1 || skip "rustc has no toolchain for this HOME"

rustc -O -g "$WORKLOADS/stack_chain.rs" -o rust
GOFLAGS='' GO111MODULE=off go build -o golang "$WORKLOADS/stack_chain.go"
for mode in dwarf,16384 whole; do
	record_user --call-graph "$mode" ./rust
	list_stacks perf.data
	expect_stacks "Rust by $mode" stack_chain::grind 'stack_chain::roomy stack_chain::launch stack_chain::main .*_start $'
	record_user --call-graph "$mode" ./golang
	list_stacks perf.data
	expect_stacks "Go by $mode" main.grind 'main.roomy main.launch main.main runtime.main runtime.goexit[^ ]* $'
done
