/* The /tmp/perf-PID.map files of JITs. */
#include "tests/fuzz/fuzz.h"
#include "util/elf/symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(symbol_table_deinit) struct symbol_table table = { 0 };
	symbol_table_read_jit_map(&table, (struct span){ data, size });
	vector_for_each(symbol, &table.symbols) {
		const struct symbol *found = symbol_table_find(&table, symbol->start);
		fuzz_require(!found || symbol->start - found->start < found->size);
		/* The last line about an address names it. */
		fuzz_require(symbol->start + symbol->size <= symbol->start || (found && found >= symbol));
	}
	return 0;
}
