/* Lists of kernel symbols, as a recording's cache or --kallsyms can bring them. */
#include "tests/fuzz/fuzz.h"
#include "util/elf/kernel_symbols.h"

static void search(struct span text, const char *module)
{
	CLEANUP(kernel_symbols_deinit) struct kernel_symbols symbols = { 0 };
	kernel_symbols_init(&symbols, text, module);
	uint64_t address;
	kernel_symbols_hidden(&symbols);
	kernel_symbols_address_of(&symbols, "_text", &address);
	kernel_symbols_code_start(&symbols);
	for (struct cursor lines = cursor_over(text.data, text.size, false); cursor_left(&lines);) {
		address = kallsyms_next_line(&lines).address + 1;
		const struct symbol *symbol = kernel_symbols_find(&symbols, address);
		fuzz_require(!symbol || (symbol->start <= address && symbol->raw_name));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	search((struct span){ data, size }, NULL);
	search((struct span){ data, size }, "ext4");
	return 0;
}
