#include "tests/unit/unit.h"
#include "util/base/text.h"
#include "util/tracepoint/declarations.h"
#include "util/tracepoint/formats.h"
#include "util/tracepoint/tracing_data.h"

enum {
	EVENT_ID = 7
};

/* The payload that `event_format` describes. */
struct payload {
	uint16_t type;
	int16_t small;
	int32_t ret;
	uint64_t address;
	uint32_t name_location;
	uint16_t words[2];
	char comm[8];
	char name[8];
};

static const char event_format[] = "name: event\nID: 7\nformat:\n"
				   "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
				   "\tfield:short small;\toffset:2;\tsize:2;\tsigned:1;\n"
				   "\tfield:int ret;\toffset:4;\tsize:4;\tsigned:1;\n"
				   "\tfield:u64 address;\toffset:8;\tsize:8;\tsigned:0;\n"
				   "\tfield:__data_loc char[] name;\toffset:16;\tsize:4;\tsigned:0;\n"
				   "\tfield:u16 words[2];\toffset:20;\tsize:4;\tsigned:0;\n"
				   "\tfield:char comm[8];\toffset:24;\tsize:8;\tsigned:0;\n\n"
				   "print fmt: %s\n";

static const struct payload usual = {
	EVENT_ID, -2, -5, 0x1234, 3 << 16 | offsetof(struct payload, name), { 0x102, 0x304 }, "ls", "hi",
};

static const char *symbolize(const void *context, uint64_t address, uint64_t *offset)
{
	*offset = address - 0x1200;
	return *offset < 0x100 ? "schedule" : NULL;
}

static void put_number(struct outbuf *blob, uint64_t number, unsigned size, bool big_endian)
{
	for (unsigned i = 0; i < size; i++)
		outbuf_char(blob, (char)(number >> 8 * (big_endian ? size - 1 - i : i)));
}

static void make_blob(struct outbuf *blob, const char *print_format, bool big_endian)
{
	static const char start[] = "\027\010\104tracing0.5",
			  headers[] = "header_page\0\0\0\0\0\0\0\0\0header_event\0\0\0\0\0\0\0\0";
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	outbuf_printf(&text, event_format, print_format);
	outbuf_bytes(blob, start, sizeof(start));
	outbuf_char(blob, big_endian);
	outbuf_char(blob, 8);
	put_number(blob, 4096, 4, big_endian);
	outbuf_bytes(blob, headers, sizeof(headers));
	put_number(blob, 0, 4, big_endian);
	put_number(blob, 1, 4, big_endian);
	outbuf_bytes(blob, "system", sizeof("system"));
	put_number(blob, 1, 4, big_endian);
	put_number(blob, text.size, 8, big_endian);
	outbuf_bytes(blob, text.data, text.size);
	put_number(blob, 0, 8, big_endian);
}

static struct span span_of(const void *data, size_t size)
{
	return (struct span){ data, size };
}

static struct tracepoint_formats *formats_for(const char *print_format, bool big_endian)
{
	CLEANUP(outbuf_deinit) struct outbuf blob = { 0 };
	make_blob(&blob, print_format, big_endian);
	struct tracepoint_formats *formats = tracepoint_formats_new(symbolize);
	assert_no_error(tracepoint_formats_load(formats, span_of(blob.data, blob.size)));
	return formats;
}

static void expect_text(const char *print_format, const struct payload *payload, const char *expected)
{
	AUTO(tracepoint_formats_free) struct tracepoint_formats *formats = formats_for(print_format, false);
	const struct tracepoint *tracepoint = tracepoint_formats_find(formats, EVENT_ID);
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	tracepoint_print(tracepoint, span_of(payload, sizeof(*payload)), NULL, &text);
	assert_string_equal(outbuf_cstring(&text), expected);
}

static void test_conversions(void **state)
{
	expect_text("\"%d %u %hx %lld\", REC->ret, REC->ret, REC->ret, REC->address", &usual,
		    "-5 4294967291 fffb 4660");
	expect_text("\"[%5d|%-5d|%05d|%.3d]\", REC->ret, REC->ret, REC->ret, REC->ret", &usual,
		    "[   -5|-5   |-0005|-005]");
	expect_text("\"%#010Lx %#x %X 0%03o %c 100%%\", REC->address, 0, 255, 8, 65", &usual,
		    "0x00001234 0 FF 0010 A 100%");
	expect_text("\"%s|%-4s|%.*s\", REC->comm, __get_str(name), 1, REC->comm", &usual, "ls|hi  |l");
	expect_text("\"%pS %ps %pS %p\", REC->address, REC->address, 16, 0", &usual,
		    "schedule+0x34 schedule 0x10 (nil)");
}

static void test_signs_are_kept(void **state)
{
	expect_text("\"%d %s\", REC->small, REC->ret < 0 ? \"failed\" : \"ok\"", &usual, "-2 failed");
	expect_text("\"%d %d %d\", REC->ret / 2, REC->ret >> 1, (u8)REC->ret", &usual, "-2 -3 251");
	expect_text("\"%d %d\", REC->ret / (REC->small + 2), !REC->ret", &usual, "0 0");
	expect_text("\"%d %d %d %lld\", (uint8_t)REC->ret, (bool)REC->ret, (uint)REC->ret > 0, (loff_t)REC->ret << 32",
		    &usual, "251 1 1 -21474836480");
}

static void test_operators_group_as_in_c(void **state)
{
	expect_text("\"%d %d %d %d\", 1 - 2 - 3, 2 * (2 + 3), 8 / 4 / 2, 1 + 2 * 3 << 1", &usual, "-4 10 1 14");
	expect_text("\"%s %x\", REC->address & (1 | 2) ? \"set\" : \"clear\", REC->words[0] & ~(2 | 4)", &usual,
		    "clear 100");
	expect_text("\"%d %zu %x\", REC->ret < 0 ? -1 : REC->ret > 0 ? 1 : 0, sizeof(u16), __fswab16(REC->words[0])",
		    &usual, "-1 2 201");
}

static void test_unexpanded_names_are_not_guessed(void **state)
{
	expect_text("\"age=%lu %s\", jiffies - REC->address, __print_symbolic(0, { MODE_A, \"a\" })", &usual,
		    "age=? 0x0");
}

static void test_helpers(void **state)
{
	expect_text("\"%s\", __print_flags(REC->address, \"|\", { 0x4, \"A\" }, { 0x1, \"B\" }, { 0x30, \"C\" })",
		    &usual, "A|C|0x1200");
	expect_text("\"%s\", __print_symbolic(REC->ret, { 5, \"five\" }, { -5, \"EIO\" })", &usual, "EIO");
	expect_text("\"%s %x\", __print_hex(REC->comm, 2), REC->words[1]", &usual, "6c 73 304");
	expect_text("\"(%s)\", __print_dynamic_array(name, 1)", &usual, "({0x68,0x69,0x0})");
	expect_text("\"%pI4\", REC->words", &usual, "2.1.4.3");
	expect_text("\"%*pbl %pM\", 64, REC->comm, REC->comm", &usual, "2-3,5-6,8-9,12-14 6c:73:00:00:00:00");
	expect_text("\"%s\", ask_kernel(REC->ret)", &usual,
		    "[FAILED TO PARSE] small=-2 ret=-5 address=4660 name=hi words=ARRAY[02, 01, 04, 03] comm=ls");
}

static void test_faulted_string(void **state)
{
	const char *format = "\"name=\\\"%s\\\" ret=%d\", __get_str(name), REC->ret";
	expect_text(format, &usual, "name=\"hi\" ret=-5");
	struct payload faulted = usual;
	faulted.name_location &= 0xffff;
	expect_text(format, &faulted, "name=(fault) ret=-5");
}

static void test_names_stay_text(void **state)
{
	struct payload hostile = usual;
	memcpy(hostile.comm, "\033[2J\nabc", sizeof(hostile.comm));
	expect_text("\"%s\", REC->comm", &hostile, "\\x1b[2J\\x0aabc");
}

static void test_other_byte_order(void **state)
{
	AUTO(tracepoint_formats_free)
	struct tracepoint_formats *formats =
		formats_for("\"%d %llx %s %x\", REC->ret, REC->address, __get_str(name), REC->words[1]", true);
	struct payload swapped = usual;
	swapped.ret = (int32_t)__builtin_bswap32(usual.ret);
	swapped.address = __builtin_bswap64(usual.address);
	swapped.name_location = __builtin_bswap32(usual.name_location);
	const struct tracepoint *tracepoint = tracepoint_formats_find(formats, EVENT_ID);
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	tracepoint_print(tracepoint, span_of(&swapped, sizeof(swapped)), NULL, &text);
	assert_string_equal(outbuf_cstring(&text), "-5 1234 hi 403");
	assert_string_equal(tracepoint_name(tracepoint), "system:event");
}

/* Each sample lies alone on the heap, so that a sanitizer sees any read past it. */
static void test_damaged_samples(void **state)
{
	static const char *const print_formats[] = {
		"\"%s %s %d %s\", __get_str(name), REC->comm, REC->words[REC->ret], __print_hex(REC->comm, REC->ret)",
		"\"%pI4 %s %d %s\", REC->words, __get_str(name), REC->words[REC->ret], __print_hex(REC->comm, REC->ret)",
		"\"%pI4 %d %s\", REC->words, 1 / REC->small, __print_array(REC->words, REC->ret, 2)",
		"\"%s\", ask_kernel(REC->ret)",
	};
	uint64_t seed = 1;
	for (size_t i = 0; i < ARRAY_SIZE(print_formats); i++) {
		AUTO(tracepoint_formats_free) struct tracepoint_formats *formats = formats_for(print_formats[i], false);
		for (int round = 0; round < 500; round++) {
			size_t size = 2 + unit_random(&seed) % sizeof(usual);
			auto_free uint8_t *raw = xmalloc(size);
			for (size_t byte = 0; byte < size; byte++)
				raw[byte] = byte < 2		     ? ((const uint8_t *)&usual)[byte]
					    : unit_random(&seed) % 3 ? unit_random(&seed)
								     : 0;
			CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
			tracepoint_print(tracepoint_formats_find(formats, EVENT_ID), span_of(raw, size), NULL, &text);
			assert_int_equal(text_printable_prefix(outbuf_cstring(&text), text.size), text.size);
			assert_in_range(text.size, 1, 400);
		}
	}
}

static void test_damaged_print_formats(void **state)
{
	static const char *const parts[] = { "(",
					     ")",
					     "(u8)",
					     "REC->ret",
					     "REC->comm",
					     "REC->words",
					     "[",
					     "]",
					     "?",
					     ":",
					     ",",
					     "-",
					     "/",
					     "<<",
					     "&",
					     "0",
					     "\"a\"",
					     "\"",
					     "\\",
					     "'",
					     "{",
					     "}",
					     "sizeof(",
					     "__print_flags(",
					     "__print_symbolic(",
					     "__print_array(",
					     "__print_hex(",
					     "__get_str(name)" };
	static const char *const starts[] = { "\"%d\", ", "\"%s\", ", "\"%*pI4\", ", "" };
	uint64_t seed = 1;
	size_t compiled = 0;
	for (int round = 0; round < 4000; round++) {
		CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
		outbuf_string(&text, starts[unit_random(&seed) % ARRAY_SIZE(starts)]);
		outbuf_repeat(&text, '(', round ? 0 : 500000);
		for (uint64_t left = 1 + unit_random(&seed) % 6; left; left--)
			outbuf_string(&text, parts[unit_random(&seed) % ARRAY_SIZE(parts)]);
		AUTO(tracepoint_formats_free)
		struct tracepoint_formats *formats = formats_for(outbuf_cstring(&text), false);
		const struct tracepoint *tracepoint = tracepoint_formats_find(formats, EVENT_ID);
		text.size = 0;
		tracepoint_print(tracepoint, span_of(&usual, sizeof(usual)), NULL, &text);
		compiled += !text_after(outbuf_cstring(&text), "[FAILED");
	}
	assert_in_range(compiled, 50, 2000);
}

static bool is_accepted(const char *field)
{
	auto_free char *text = xasprintf("name: event\nID: 7\nformat:\n\n%s\n\n", field);
	CLEANUP(outbuf_deinit) struct outbuf copy = { 0 };
	return declarations_copy_checked(text, &copy) && !strstr(outbuf_cstring(&copy), "attribute");
}

static void test_only_the_kernels_declarations_pass(void **state)
{
	assert_true(is_accepted("\tfield:const char *const * argv;\toffset:8;\tsize:8;"));
	assert_true(is_accepted("\tfield:__u8 saddr[sizeof(struct sockaddr_in6)];\toffset:8;\tsize:28;\tsigned:0;"));
	assert_true(is_accepted("\tfield:char __attribute__((btf_type_tag(\"user\"))) * name;\toffset:8;\tsize:8;"));
	assert_false(is_accepted("\tfield:alone;\toffset:8;\tsize:8;"));
	assert_false(is_accepted("\tfield:char name[8;\toffset:8;\tsize:8;"));
	assert_false(is_accepted("\tfield:char name;\toffset:;\tsize:8;"));
}

/* The leak checker judges what the library does with those that pass. */
static void test_damaged_declarations(void **state)
{
	CLEANUP(outbuf_deinit) struct outbuf blob = { 0 };
	make_blob(&blob, "\"%s\", ask_kernel(REC->ret)", false);
	size_t start = (char *)memmem(blob.data, blob.size, "name:", 5) - blob.data, loaded = 0;
	uint64_t seed = 1;
	for (int round = 0; round < 5000; round++) {
		auto_free char *damaged = xmemdup(blob.data, blob.size);
		damaged[start + unit_random(&seed) % strlen(event_format)] =
			" \t\n*[]();:\"0x"[unit_random(&seed) % 14];
		AUTO(tracepoint_formats_free) struct tracepoint_formats *formats = tracepoint_formats_new(NULL);
		error_discard(tracepoint_formats_load(formats, span_of(damaged, blob.size)));
		const struct tracepoint *tracepoint = tracepoint_formats_find(formats, EVENT_ID);
		CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
		if (tracepoint)
			tracepoint_print(tracepoint, span_of(&usual, sizeof(usual)), NULL, &text);
		loaded += tracepoint != NULL;
	}
	assert_in_range(loaded, 200, 2500);
}

static void test_cut_tracing_data(void **state)
{
	CLEANUP(outbuf_deinit) struct outbuf blob = { 0 };
	make_blob(&blob, "\"\"", false);
	for (size_t size = 1; size <= blob.size; size++) {
		auto_free void *cut = xmemdup(blob.data, size);
		CLEANUP(tracing_data_deinit) struct tracing_data data;
		bool has_format = size >= blob.size - 8;
		assert_int_equal(error_discard(tracing_data_split(&data, span_of(cut, size))), !has_format);
		assert_int_equal(data.formats.count, has_format);
	}
}

UNIT_SUITE(tracepoint, cmocka_unit_test(test_conversions), cmocka_unit_test(test_signs_are_kept),
	   cmocka_unit_test(test_operators_group_as_in_c), cmocka_unit_test(test_unexpanded_names_are_not_guessed),
	   cmocka_unit_test(test_damaged_print_formats), cmocka_unit_test(test_helpers),
	   cmocka_unit_test(test_faulted_string), cmocka_unit_test(test_names_stay_text),
	   cmocka_unit_test(test_other_byte_order), cmocka_unit_test(test_damaged_samples),
	   cmocka_unit_test(test_only_the_kernels_declarations_pass), cmocka_unit_test(test_damaged_declarations),
	   cmocka_unit_test(test_cut_tracing_data))
