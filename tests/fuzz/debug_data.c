/* An ELF file, such as an archive brings: the symbol, the inlined functions and the line of places in its code. */
#include "tests/fuzz/fuzz.h"
#include "util/dwarf/source.h"

enum {
	CODE_END = 0x400,
	STRIDE = 5,
};

static void look_up(struct binary *binary, uint64_t offset, enum source_detail detail)
{
	const struct symbol *symbol = binary_find_symbol(binary, offset);
	fuzz_require(!symbol || (symbol->start <= offset && binary_symbol_name(binary, symbol)));
	const struct source_chain *chain = source_find(binary, offset, detail);
	for (uint32_t i = 0; chain && i < chain->count; i++) {
		/* Copies show a string without an end. */
		free(xstrdup(chain->frames[i].function ?: ""));
		free(xstrdup(chain->frames[i].file ?: ""));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_close int fd = fuzz_file(data, size);
	auto_free char *path = xasprintf("/proc/self/fd/%d", fd);
	struct binaries *binaries = binaries_new(&(struct binary_search_options){ .demangle = true, .offline = true });
	struct binary *binary = binaries_get(binaries, &(struct binary_identity){ BINARY_FILE, path });
	for (uint64_t offset = 0; offset < CODE_END; offset += STRIDE)
		look_up(binary, offset, offset % 2 ? SOURCE_LINES : SOURCE_INLINES);
	binaries_free(binaries);
	return 0;
}
