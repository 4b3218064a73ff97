#!/usr/bin/env bash
# symbols: Rust's inlined functions and lines agree with llvm-symbolizer
. "$(dirname "$0")/lib/common.sh"
. "$(dirname "$0")/lib/symbols.sh"
needs rustc llvm-symbolizer
# rustup looks for its toolchains in the real home.
RUSTUP_HOME=${RUSTUP_HOME:-$(getent passwd "$EUID" | cut -d: -f6)/.rustup}
export RUSTUP_HOME
rustc --version || skip "rustc does not run"

rustc -O -g "$WORKLOADS/sym_words.rs" -o words
python3 "$SUITE/lib/against_symbolizer.py" words
names_in seeded.data >names
expect_match names '^core::.*<sym_words::main$'
expect_no_match names '(^|<)_(ZN|R)|::h[0-9a-f]{16}'
"$PERF" report -q -i seeded.data --stdio --no-children -g none -s srcline >lines
expect_match lines '\.rs:[0-9]'
