/* The /tmp/perf-PID.map files of JITs. */
#include "tests/fuzz/fuzz.h"
#include "util/elf/jit_symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_close int fd = fuzz_file(data, size);
	auto_free char *path = xasprintf("/proc/self/fd/%d", fd);
	CLEANUP(jit_symbols_deinit) struct jit_symbols map = { 0 };
	fuzz_require(!jit_symbols_read(&map, path, false));
	for (size_t i = 0; i < map.symbols.count; i++) {
		const struct symbol *symbol = map.symbols.items[i], *found = jit_symbols_find(&map, symbol->start);
		fuzz_require(!found || symbol->start - found->start < found->size);
		/* The last line about an address names it. */
		size_t later = i;
		while (later < map.symbols.count && map.symbols.items[later] != found)
			later++;
		fuzz_require(symbol->start + symbol->size <= symbol->start || later < map.symbols.count);
	}
	return 0;
}
