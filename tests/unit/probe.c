#include "tests/unit/unit.h"
#include "util/probe/name.h"
#include "util/probe/source.h"
#include "util/probe/spec.h"

static void assert_text(const char *actual, const char *expected)
{
	assert_string_equal(actual ?: "(none)", expected ?: "(none)");
}

static void test_points(void **state)
{
	static const struct {
		const char *text, *group, *event;
		struct probe_point point;
	} cases[] = {
		{ "  f \r\n", .point = { .function = "f" } },
		{ "g:e=f@a/b.c:12", "g", "e", { .function = "f", .file = "a/b.c", .line = 12 } },
		{ "f:12@b.c", .point = { .function = "f", .file = "b.c", .line = 12 } },
		{ "f@b.c+0x10", .point = { .function = "f", .file = "b.c", .offset = 16 } },
		{ "f.part.0%return", .point = { .function = "f.part.0", .is_return = true } },
		{ "c++/vector.h:7", .point = { .file = "c++/vector.h", .line = 7 } },
		{ "f;a=b*", .point = { .function = "f", .pattern = "a=b*" } },
		{ "b.c;\"a = b*\"", .point = { .file = "b.c", .pattern = "a = b*" } },
		{ "a::b<c, d::e>::f(int, char):3", .point = { .function = "a::b<c, d::e>::f(int, char)", .line = 3 } },
		{ "e=T::operator+=%return", .event = "e", .point = { .function = "T::operator+=", .is_return = true } },
		{ "T::operator<:2", .point = { .function = "T::operator<", .line = 2 } },
		{ "f[abi:cxx11](int):2", .point = { .function = "f[abi:cxx11](int)", .line = 2 } },
		{ "T::operator unsigned int() const%return",
		  .point = { .function = "T::operator unsigned int() const", .is_return = true } },
		{ "T::f() && [clone .cold]", .point = { .function = "T::f() && [clone .cold]" } },
		{ "f\\@V_1", .point = { .function = "f@V_1" } },
		{ "0x1234", .point = { .is_address = true, .offset = 0x1234 } },
		{ "%sdt_p:m@/bin/x", .point = { .provider = "p", .marker = "m", .file = "/bin/x" } },
		{ "sdt_open:3", .point = { .function = "sdt_open", .line = 3 } },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(arena_deinit) struct arena arena = { 0 };
		struct probe_spec spec;
		const struct probe_point *wanted = &cases[i].point;
		assert_no_error(probe_spec_parse(&spec, cases[i].text, &arena));
		assert_text(spec.group, cases[i].group);
		assert_text(spec.event, cases[i].event);
		assert_text(spec.point.function, wanted->function);
		assert_text(spec.point.file, wanted->file);
		assert_text(spec.point.pattern, wanted->pattern);
		assert_text(spec.point.provider, wanted->provider);
		assert_text(spec.point.marker, wanted->marker);
		assert_int_equal(spec.point.line, wanted->line);
		assert_int_equal(spec.point.offset, wanted->offset);
		assert_int_equal(spec.point.is_return, wanted->is_return);
		assert_int_equal(spec.point.is_address, wanted->is_address);
		assert_int_equal(spec.argument_count, 0);
	}
}

static void test_arguments(void **state)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	struct probe_spec spec;
	assert_no_error(probe_spec_parse(&spec, "f a->b.c[3]:x8[4]@user n=%ax s:string a::b \\\"x=y:z\"", &arena));
	const struct probe_argument *argument = spec.arguments;
	assert_int_equal(spec.argument_count, 5);
	assert_text(argument[0].name, "c");
	assert_text(argument[0].expression, "a->b.c[3]");
	assert_int_equal(argument[0].step_count, 3);
	assert_int_equal(argument[0].steps[2].index, 3);
	assert_text(argument[0].type, "x8");
	assert_int_equal(argument[0].array_length, 4);
	assert_true(argument[0].is_user);
	assert_text(argument[1].name, "n");
	assert_int_equal(argument[1].kind, ARGUMENT_RAW);
	assert_text(argument[2].name, "s_string");
	assert_text(argument[3].variable, "a::b");
	assert_text(argument[4].expression, "\\\"x=y:z\"");
}

static void test_mistakes(void **state)
{
	static const char *const cases[][2] = {
		{ "", "must come first" },	   { "a.c", "needs a :LINE" },	       { "f:x", "not a line number" },
		{ "f:1%return", "only one of" },   { "1e=f", "cannot name an event" }, { "f a[", "index" },
		{ "f a->", "expected ->MEMBER" },  { "f a:u8[65]", "from 1 to 64" },   { "f $retval", "%return" },
		{ "f a=$vars", "neither a name" }, { "%p", "PROVIDER:NAME" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(arena_deinit) struct arena arena = { 0 };
		assert_error_says(probe_spec_parse(&(struct probe_spec){ 0 }, cases[i][0], &arena), cases[i][1]);
	}
}

static void test_filters(void **state)
{
	assert_true(probe_filter_matches("!_* & (get* | put*)", "putname"));
	assert_false(probe_filter_matches("!_* & (get* | *put*)", "__putname"));
	assert_true(probe_filter_matches("a & b | c", "c"));
	assert_true(probe_filter_matches_event("vfs* & !other:*", "probe", "vfs_read"));
	assert_false(probe_filter_matches_event("pro*", "probe", "vfs_read"));
	assert_error_says(probe_filter_check("(a | b"), "not a filter");
	assert_error_says(probe_filter_check("a &"), "not a filter");
}

static bool selects(const char *typed, const char *qualified)
{
	CLEANUP(function_name_deinit) struct function_name name;
	function_name_init(&name, typed);
	return function_name_selects(&name, qualified);
}

static void test_function_names(void **state)
{
	assert_true(selects("Till::ring", "store::Till::ring"));
	assert_false(selects("ill::ring", "store::Till::ring"));
	assert_false(selects("::Till::ring", "store::Till::ring"));
	assert_true(selects("Box::get", "Box<std::pair<int, a::b> >::get<1>"));
	assert_true(selects("Box<int,char>::get", "Box<int, char>::get"));
	assert_false(selects("Box<long>::get", "Box<int>::get"));
	assert_true(selects("a::f", "a::(anonymous namespace)::f"));
	assert_false(selects("T::operator<", "T::operator<<"));
	assert_true(selects("Till::close", "<shop::Till as shop::Close>::close"));
	assert_false(selects("f", "f(int)::{lambda(a::b)#1}::operator()"));
	assert_true(selects("f::{lambda(a::b)#1}::operator()", "f(int) const::{lambda(a::b)#1}::operator()"));
	assert_false(selects("Box<int*>::get", "Box<int>::get"));
	assert_true(selects("Box<*>::get", "Box<int>::get"));
	assert_true(selects("drop_in_place", "core::ptr::drop_in_place::<fn() -> a::B>"));
	assert_true(selects("store::*::r*", "store::Till::ring"));
}

static void test_user_pointers(void **state)
{
	assert_int_equal(source_text_user_pointers("f(const char __user *name, char *other)", "name"), 1);
	assert_int_equal(source_text_user_pointers("f(const char __user *name, char *other)", "other"), 0);
	assert_int_equal(source_text_user_pointers("const __user char *uptr;", "uptr"), 1);
	assert_int_equal(source_text_user_pointers("const char __user *const __user *argv)", "argv"), 3);
	assert_int_equal(source_text_user_pointers("char __user **cursor)", "cursor"), 2);
	assert_int_equal(source_text_user_pointers("f(struct stat __user *stat)", "stat"), 1);
	assert_int_equal(source_text_user_pointers("DEFINE2(path, char __user *, path, int, mode)", "path"), 1);
	assert_int_equal(source_text_user_pointers("DEFINE2(x, char __user *, path, char *, mode)", "mode"), 0);
	assert_int_equal(source_text_user_pointers("struct not__user *p;", "p"), 0);
}

static void test_stores(void **state)
{
	static const struct {
		const char *line, *expression;
		bool stores;
	} cases[] = {
		{ "\tr->uptr = name;", "r->uptr", true },
		{ "\tr->uptr = name;", "name", false },
		{ "\tr->uptr = name;", "r", false },
		{ "\tr->uptr = name;", "r->uptr2", false },
		{ "\tq->r = 0;", "r", false },
		{ "\tr = get();", "r->name", true },
		{ "\tstruct f *r = get();", "r", true },
		{ "\t*p = 1;", "p", false },
		{ "\t*p = 1;", "p[0]", true },
		{ "\tif (a == b || a <= c || a != d)", "a", false },
		{ "\ta <<= 1;", "a", true },
		{ "\t++a->n;", "a->n", true },
		{ "\tf(\"a = 1\"); /* a = 2 */", "a", false },
		{ "\tWRITE_ONCE(a->n, 1);", "a->n", true },
	};
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (source_line_stores(cases[i].line, cases[i].expression) != cases[i].stores)
			fail_msg("'%s' in '%s'", cases[i].expression, cases[i].line);
}

UNIT_SUITE(probe, cmocka_unit_test(test_points), cmocka_unit_test(test_arguments), cmocka_unit_test(test_mistakes),
	   cmocka_unit_test(test_filters), cmocka_unit_test(test_function_names), cmocka_unit_test(test_user_pointers),
	   cmocka_unit_test(test_stores))
