#include "util/cli/options.h"
#include "tests/unit/unit.h"
#include "util/base/outbuf.h"
#include "util/base/text.h"

/* Parses the words, and describes the outcome in one line. */
static void assert_parses(const char *words, bool stop_at_argument, const char *expected)
{
	bool all = false, children = true, no_inherit = false;
	int count = 0, level = 0;
	const char *graph = "-";
	const struct option_spec shared[] = {
		OPT_BOOL('c', "chill", &all, "loses its letter"),
		OPT_END,
	};
	const struct option_spec options[] = {
		OPT_BOOL('a', "all", &all, ""),
		OPT_BOOL(0, "children", &children, ""),
		OPT_BOOL('i', "no-inherit", &no_inherit, ""),
		OPT_INT('c', "count", &count, "N", ""),
		OPT_INT('z', "level", &level, "N", "", .flags = OPTION_OPTIONAL_VALUE, .preset = "1"),
		OPT_STRING('g', "graph", &graph, "MODE", "", .flags = OPTION_VALUE_IF_WORD, .preset = "default"),
		OPT_UNSUPPORTED('G', "gtk", "use the browser"),
		OPT_INCLUDE(shared),
		OPT_END,
	};
	CLEANUP(string_vector_deinit) string_vector pieces = { 0 };
	text_split(words, " ", &pieces);
	char *argv[16] = { "command" };
	memcpy(argv + 1, pieces.items, pieces.count * sizeof(*argv));
	int argc = (int)pieces.count + 1;
	struct error *error =
		options_try_parse(&(struct command_line){ "command", "", options, stop_at_argument }, &argc, argv);
	if (error) {
		assert_error_says(error, expected);
		return;
	}
	CLEANUP(outbuf_deinit) struct outbuf outcome = { 0 };
	outbuf_printf(&outcome, "%d%d%d %d %d %s", all, children, no_inherit, count, level, graph);
	for (int i = 0; i < argc; i++)
		outbuf_printf(&outcome, " %s", argv[i]);
	assert_string_equal(outbuf_cstring(&outcome), expected);
}

static void test_spellings(void **state)
{
	assert_parses("-aic5 x --count 6", false, "111 6 0 - x");
	assert_parses("--cou=-7 --no-child", false, "000 -7 0 -");
	assert_parses("-i --inherit --no-gtk", false, "010 0 0 -");
	assert_parses("-z x -g -a", false, "110 0 1 default x");
	assert_parses("-z=3 -g flat", false, "010 0 3 flat");
	assert_parses("-a ls -c 1", true, "110 0 0 - ls -c 1");
	assert_parses("x -- -a", false, "010 0 0 - x -a");
}

static void test_mistakes(void **state)
{
	assert_parses("--chil", false, "ambiguous: it could be --children or --chill");
	assert_parses("--no-chidlren", false, "did you mean --no-children?");
	assert_parses("-count 1", false, "did you mean --count, with two dashes?");
	assert_parses("-c", false, "--count needs a value");
	assert_parses("-c 1x", false, "--count: '1x' is not a whole number");
	assert_parses("--all=yes", false, "--all takes no value");
	assert_parses("-G", false, "--gtk (-G) is not implemented: use the browser");
}

UNIT_SUITE(options, cmocka_unit_test(test_spellings), cmocka_unit_test(test_mistakes))
