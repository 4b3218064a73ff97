#include "tests/unit/unit.h"
#include "util/base/file.h"
#include "util/elf/demangle.h"
#include "util/elf/jit_symbols.h"
#include "util/elf/kernel.h"

static void test_greatest_range_wins(void **state)
{
	enum {
		SPAN = 200
	};
	uint64_t seed = 1;
	for (int round = 0; round < 300; round++) {
		auto_vector range_index index = { 0 };
		uint64_t expected[SPAN] = { 0 };
		for (int i = 0; i < round % 40; i++) {
			uint64_t start = unit_random(&seed) % SPAN, size = unit_random(&seed) % 30;
			uint64_t end = MIN(start + size, SPAN), value = 1 + unit_random(&seed) % 50;
			range_index_add(&index, start, end, value);
			for (uint64_t address = start; address < end; address++)
				expected[address] = MAX(expected[address], value);
		}
		range_index_seal(&index);
		for (uint64_t address = 0; address < SPAN; address++) {
			const struct range *range = range_index_find(&index, address);
			assert_int_equal(range ? range->value : 0, expected[address]);
		}
	}
}

static void test_demangling(void **state)
{
	static const char *const pairs[][2] = {
		{ "_ZN2ns3BoxIiE3getEic", "ns::Box<int>::get" },
		{ "_ZN2ns4workEv.cold", "ns::work" },
		{ "_ZdlPv@@GLIBCXX_3.4", "operator delete" },
		{ "_Znwm@plt", "operator new@plt" },
		{ "_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "core::ptr::drop_in_place" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write" },
		{ "_ZN12Vec$LT$T$GT$4push17h0123456789abcdefE", "Vec<T>::push" },
		{ "_RNvNtCs1234_5words5count4main", "words::count::main" },
		{ "main", "(none)" },
		{ "_Z", "(none)" },
		{ "_Rubbish", "(none)" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		auto_free char *name = demangle(pairs[i][0]);
		assert_string_equal(name ?: "(none)", pairs[i][1]);
	}
}

static const char *name_at(struct jit_symbols *symbols, uint64_t address)
{
	const struct symbol *symbol = jit_symbols_find(symbols, address);
	return symbol ? symbol->raw_name : "(none)";
}

static void append(int fd, const char *text)
{
	assert_true(write_all(fd, text, strlen(text)));
}

static void test_latest_jit_line_wins(void **state)
{
	auto_free char *path = xasprintf("%s/perf-1.map", unit_scratch_directory());
	auto_close int fd = -1;
	assert_no_error(file_create(path, 0600, &fd));
	append(fd, "1000 100 old one\n\nnot a line\n0x1040 0X10 JS:*new /a.js:1:2\r\n2000 10 la");
	CLEANUP(jit_symbols_deinit) struct jit_symbols finished = { 0 }, growing = { 0 };
	assert_no_error(jit_symbols_read(&finished, path, false));
	assert_string_equal(name_at(&finished, 0x103f), "old one");
	assert_string_equal(name_at(&finished, 0x1040), "JS:*new /a.js:1:2");
	assert_string_equal(name_at(&finished, 0x1050), "old one");
	assert_string_equal(name_at(&finished, 0x1100), "(none)");
	assert_string_equal(name_at(&finished, 0x200f), "la");

	assert_no_error(jit_symbols_read(&growing, path, true));
	assert_string_equal(name_at(&growing, 0x200f), "(none)");
	append(fd, "ter\n1000 50 newest\n");
	assert_string_equal(name_at(&growing, 0x200f), "later");
	assert_string_equal(name_at(&growing, 0x1040), "newest");
	assert_string_equal(name_at(&growing, 0x1050), "old one");
}

static struct binaries *with_kallsyms(const char *text)
{
	auto_free char *path = xasprintf("%s/kallsyms", unit_scratch_directory());
	auto_close int fd = -1;
	assert_no_error(file_create(path, 0600, &fd));
	append(fd, text);
	return binaries_new(&(struct binary_search_options){ .kallsyms = path });
}

static const char *kernel_name_at(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = binary_find_symbol(binary, address);
	return symbol ? binary_symbol_name(binary, symbol) : "(none)";
}

static const char kallsyms[] = "ffffffff81000000 T _text\n"
			       "ffffffff81000100 T memset\n"
			       "ffffffff81000100 T __memset\n"
			       "ffffffff81000200 T _etext\n"
			       "ffffffff82000000 D jiffies\n"
			       "ffffffffc0001080 t snd_second\t[snd_hda]\n"
			       "ffffffffc0001000 t snd_first\t[snd_hda]\n";

static void test_kernel_moved_since_its_list(void **state)
{
	struct binaries *binaries = with_kallsyms(kallsyms);
	struct binary *kernel =
		binaries_get(binaries, &(struct binary_identity){ .kind = BINARY_KERNEL,
								  .path = KERNEL_NAME,
								  .reference_symbol = "_text",
								  .reference_address = 0xffffffff9a000000 });
	assert_string_equal(kernel_name_at(kernel, 0xffffffff9a000180), "__memset");
	assert_string_equal(kernel_name_at(kernel, 0xffffffff9a000280), "(none)");
	assert_string_equal(kernel_name_at(kernel, 0xffffffff81000180), "(none)");
	binaries_free(binaries);
}

static void test_module_is_named_only_where_it_was_listed(void **state)
{
	struct binaries *binaries = with_kallsyms(kallsyms);
	struct binary_identity identity = {
		.kind = BINARY_MODULE, .path = "/nowhere/snd-hda.ko.xz", .start = 0xffffffffc0001000, .size = 0x1000
	};
	struct binary *module = binaries_get(binaries, &identity);
	assert_string_equal(module->short_name, "[snd_hda]");
	assert_string_equal(kernel_name_at(module, 0xffffffffc0001010), "snd_first");
	assert_string_equal(kernel_name_at(module, 0xffffffffc0001090), "snd_second");
	identity.start = 0xffffffffc0900000;
	assert_string_equal(kernel_name_at(binaries_get(binaries, &identity), 0xffffffffc0900010), "(none)");
	binaries_free(binaries);
}

static void test_hidden_addresses_are_explained(void **state)
{
	struct binaries *binaries = with_kallsyms("0000000000000000 T _text\n0000000000000000 T memset\n");
	struct binary *kernel =
		binaries_get(binaries, &(struct binary_identity){ .kind = BINARY_KERNEL, .path = KERNEL_NAME });
	int level = log_level();
	log_set_level(LOG_QUIET);
	assert_non_null(strstr(binary_problem(kernel), "kptr_restrict"));
	log_set_level(level);
	binaries_free(binaries);
}

UNIT_SUITE(elf_symbols, cmocka_unit_test(test_greatest_range_wins), cmocka_unit_test(test_demangling),
	   cmocka_unit_test(test_latest_jit_line_wins), cmocka_unit_test(test_kernel_moved_since_its_list),
	   cmocka_unit_test(test_module_is_named_only_where_it_was_listed),
	   cmocka_unit_test(test_hidden_addresses_are_explained))
