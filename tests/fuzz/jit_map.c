/* The /tmp/perf-PID.map files of JITs. */
#include "tests/fuzz/fuzz.h"
#include "util/elf/jit_symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_close int fd = fuzz_file(data, size);
	auto_free char *path = xasprintf("/proc/self/fd/%d", fd), *text = fuzz_text(data, size);
	CLEANUP(jit_symbols_deinit) struct jit_symbols symbols = { 0 };
	if (error_discard(jit_symbols_read(&symbols, path, size % 2)))
		return 0;
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		uint64_t address = strtoull(line, NULL, 16);
		const struct symbol *found = jit_symbols_find(&symbols, address);
		fuzz_require(!found || address - found->start < found->size);
	}
	return 0;
}
