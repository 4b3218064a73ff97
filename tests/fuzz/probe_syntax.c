/* Probe definitions, line ranges and filters, and the readers of names and C text behind them. */
#include "tests/fuzz/fuzz.h"
#include "util/probe/name.h"
#include "util/probe/source.h"
#include "util/probe/spec.h"

static void parse(const char *text)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	struct probe_spec spec;
	struct probe_line_range range;
	if (!error_discard(probe_spec_parse(&spec, text, &arena))) {
		/* A name goes to the kernel as it is, where a space or a newline would start something else. */
		fuzz_require(!strpbrk(spec.group ?: "", " \n/") && !strpbrk(spec.event ?: "", " \n/"));
		for (size_t i = 0; i < spec.argument_count; i++)
			fuzz_require(!strpbrk(spec.arguments[i].expression, " \n"));
	}
	if (!error_discard(probe_line_range_parse(&range, text, &arena)))
		fuzz_require(range.point.line <= range.last);
	fuzz_require(strlen(probe_identifier(text, PROBE_MAX_FIELD_NAME, &arena)) <= PROBE_MAX_FIELD_NAME);
	error_discard(probe_filter_check(text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	parse(text);
	/* The rest take two texts. */
	char *second = text;
	auto_free char *first = xstrdup(strsep(&second, "\n"));
	CLEANUP(function_name_deinit) struct function_name name;
	function_name_init(&name, first);
	free(function_name_keyword(&name));
	function_name_selects(&name, second ?: first);
	source_text_user_pointers(first, second ?: "");
	source_line_stores(first, second ?: "");
	return 0;
}
