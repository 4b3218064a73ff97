#include <fcntl.h>
#include <sys/mman.h>

#include "tests/unit/unit.h"
#include "util/base/text.h"
#include "util/syscall/descriptors.h"
#include "util/syscall/records.h"

static struct syscall_catalog *catalog_of(const char *arch)
{
	return syscall_catalog_new(syscall_arch_find(arch));
}

static void assert_call_reads(const char *arch, bool compat, uint32_t number, const uint64_t args[WIRE_ARGS],
			      const char *expected)
{
	AUTO(syscall_catalog_free) struct syscall_catalog *catalog = catalog_of(arch);
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	struct call call = { syscall_catalog_find(catalog, compat, number), .entered = true };
	memcpy(call.args, args, sizeof(call.args));
	outbuf_printf(&out, "%s(", call.syscall->name);
	call_format_arguments(&out, &call, false);
	outbuf_char(&out, ')');
	assert_string_equal(outbuf_cstring(&out), expected);
}

#define ARGS(...) ((const uint64_t[WIRE_ARGS]){ __VA_ARGS__ })

static void test_each_abi_has_its_numbers_and_flags(void **state)
{
	assert_call_reads("x86_64", false, 257, ARGS(AT_FDCWD, 0x1000, 0240000, 0777),
			  "openat(dfd: CWD, filename: 0x1000, flags: RDONLY|DIRECT|DIRECTORY)");
	assert_call_reads("aarch64", false, 56, ARGS(AT_FDCWD, 0x1000, 0140001),
			  "openat(dfd: CWD, filename: 0x1000, flags: DIRECTORY|NOFOLLOW|WRONLY)");
	assert_call_reads("x86_64", false, 56, ARGS(0x111, 0, 0, 0x10, 0x20),
			  "clone(clone_flags: VM|SIGCHLD, child_tidptr: 0x10, tls: 0x20)");
	assert_call_reads("aarch64", false, 220, ARGS(0x111, 0, 0, 0x10, 0x20),
			  "clone(clone_flags: VM|SIGCHLD, tls: 0x10, child_tidptr: 0x20)");
	assert_call_reads("x86_64", true, 180, ARGS(0, 0x10, 8, 5, 6),
			  "pread64(fd: 0, buf: 0x10, count: 8, pos_lo: 5, pos_hi: 6)");
	assert_call_reads("aarch64", true, 180, ARGS(0, 0x10, 8, 99, 5, 6),
			  "pread64(fd: 0, buf: 0x10, count: 8, pos_lo: 5, pos_hi: 6)");
	assert_call_reads("x86_64", true, 19, ARGS(3, 0xffffffff, 2), "lseek(fd: 3, offset: -1, whence: END)");
	assert_null(syscall_arch_find("s390x"));
}

static void test_unknown_values_are_kept(void **state)
{
	assert_call_reads("x86_64", false, 62, ARGS(-1, 40), "kill(pid: -1, sig: 40)");
	assert_call_reads("x86_64", false, 10, ARGS(0x1000, 1, PROT_READ | 0x100),
			  "mprotect(start: 0x1000, len: 1, prot: READ|0x100)");
	assert_call_reads("x86_64", false, 16, ARGS(3, 0xffffffffc0109977),
			  "ioctl(fd: 3, cmd: (READ|WRITE, 0x99, 0x77, 0x10))");
	assert_call_reads("x86_64", false, 0x40000001, ARGS(1), "syscall_1073741825(arg0: 0x1)");
}

/* A rule with a slip in its names would silently do nothing, and a call with too many steps would lose one. */
static void test_every_rule_and_plan_is_whole(void **state)
{
	static const struct arg_rule *const families[] = { file_rules, ioctl_rules, memory_rules, net_rules,
							   process_rules };
	AUTO(syscall_catalog_free) struct syscall_catalog *catalog = catalog_of("x86_64");
	struct syscall *const *calls = &catalog->by_number[0][0], *const *end = calls + WIRE_ABIS * WIRE_NUMBERS;
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		for (const struct arg_rule *rule = families[i]; rule->param; rule++) {
			bool used = false;
			for (struct syscall *const *call = calls; call < end && !used; call++) {
				if (!*call || !name_fits_any(rule->calls, (*call)->name))
					continue;
				used = text_equal(rule->param, RULE_RESULT);
				for (unsigned arg = 0; arg < (*call)->arg_count; arg++)
					used |= name_fits_any(rule->param, (*call)->args[arg].name) &&
						(*call)->args[arg].style.constants == rule->constants;
			}
			if (!used)
				fail_msg("no call has %s of %s", rule->param, rule->calls);
		}
	}
	auto_free struct wire_config *config = xnew(struct wire_config);
	plan_calls(catalog, &(struct plan_options){ 16, .working_directory = true }, config);
	for (struct syscall *const *call = calls; call < end; call++) {
		const struct wire_step *steps = config->plans[call - calls].steps;
		bool has_last_step = false;
		for (size_t i = 0; i < WIRE_STEPS; i++)
			has_last_step |= steps[i].copy == COPY_CWD;
		assert_true(has_last_step == (*call && (*call)->traits & SYSCALL_TAKES_PATH));
	}
}

static void test_paths_cannot_pass_for_punctuation(void **state)
{
	static const char *const cases[][2] = {
		{ "/a/b-c_d.é", "/a/b-c_d.é" },	  { "", "\"\"" },
		{ "a) = 0", "\"a) = 0\"" },	  { "a,b", "\"a,b\"" },
		{ "0x10", "\"0x10\"" },		  { "\\\"", "\"\\\\\\\"\"" },
		{ "\033[m\n", "\"\\x1b[m\\n\"" }, { "\xc2\x9b\xff", "\"\\xc2\\x9b\\xff\"" },
	};
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++, out.size = 0) {
		format_path(&out, (struct span){ (const uint8_t *)cases[i][0], strlen(cases[i][0]) });
		assert_string_equal(outbuf_cstring(&out), cases[i][1]);
	}
}

struct process_model {
	struct syscall_catalog *catalog;
	struct descriptors descriptors;
	struct call call;
};

enum {
	X86_OPEN = 2,
	X86_CLOSE = 3,
	X86_DUP2 = 33,
	X86_EXECVE = 59,
	X86_FCNTL = 72,
	X86_FSYNC = 74,
	X86_UNSHARE = 272,
};

static void make_call(struct process_model *model, uint32_t pid, uint32_t number, const uint64_t args[WIRE_ARGS],
		      const char *path, int64_t result)
{
	model->call = (struct call){ syscall_catalog_find(model->catalog, false, number), .entered = true,
				     .bytes = model->call.bytes };
	memcpy(model->call.args, args, sizeof(model->call.args));
	descriptors_enter(&model->descriptors, pid, &model->call);
	if (path)
		call_set_data(&model->call, 0, path, strlen(path), false);
	descriptors_exit(&model->descriptors, pid, &model->call, result);
}

static void assert_named(struct process_model *model, uint32_t pid, int fd, const char *expected)
{
	make_call(model, pid, X86_FSYNC, ARGS(fd), NULL, 0);
	struct span name = call_data(&model->call, 0);
	auto_free char *text = xstrndup(name.data ? (const char *)name.data : "", name.size);
	assert_string_equal(text, expected);
}

static void test_descriptors_follow_dup_close_fork_and_exec(void **state)
{
	struct process_model model = { catalog_of("x86_64") };
	make_call(&model, 1, X86_OPEN, ARGS(1, O_CLOEXEC), "/x/../a", 3);
	make_call(&model, 1, X86_DUP2, ARGS(3, 4), NULL, 4);
	make_call(&model, 1, X86_FCNTL, ARGS(3, F_DUPFD_CLOEXEC), NULL, 5);
	descriptors_fork(&model.descriptors, 1, 2);
	make_call(&model, 1, X86_DUP2, ARGS(9, 4), NULL, 4);
	make_call(&model, 1, X86_CLOSE, ARGS(3), NULL, 0);
	assert_named(&model, 1, 3, "");
	assert_named(&model, 1, 4, "");
	assert_named(&model, 1, 5, "/a");
	assert_named(&model, 2, 3, "/a");
	make_call(&model, 2, X86_EXECVE, ARGS(1), NULL, 0);
	assert_named(&model, 2, 3, "");
	assert_named(&model, 2, 4, "/a");
	assert_named(&model, 2, 5, "");
	make_call(&model, 1, X86_UNSHARE, ARGS(0x400), NULL, 0);
	assert_named(&model, 1, 5, "");
	outbuf_deinit(&model.call.bytes);
	descriptors_deinit(&model.descriptors);
	syscall_catalog_free(model.catalog);
}

static void test_summary_statistics(void **state)
{
	AUTO(syscall_catalog_free) struct syscall_catalog *catalog = catalog_of("x86_64");
	CLEANUP(summary_deinit) struct summary summary = { 0 };
	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	/* The squares of these pass 64 bits. The mean is 20 s, and its standard error 10 s. */
	summary_add_call(&summary, 7, syscall_catalog_find(catalog, false, X86_FSYNC), 0, 10 * NSEC_PER_SEC);
	summary_add_call(&summary, 7, syscall_catalog_find(catalog, true, 118), 5, 30 * NSEC_PER_SEC);
	summary_print(&summary, &(struct summary_options){ .errors = true }, 0, &out);
	assert_non_null(strstr(outbuf_cstring(&out),
			       "   fsync                  2      1 40000.000 10000.000 20000.000 30000.000     50.00%\n"
			       "\t\t\t\tEIO: 1\n"));
}

/* Traced programs choose the bytes of every piece. */
static void test_any_record_prints_as_text(void **state)
{
	AUTO(syscall_catalog_free) struct syscall_catalog *catalog = catalog_of("x86_64");
	auto_close int fd = memfd_create("listing", 0);
	CLEANUP(outbuf_deinit) struct outbuf record = { 0 };
	CLEANUP(listing_deinit) struct listing listing;
	const struct listing_options options = { .lines = true, .summary = true, .show_comm = true };
	listing_init(&listing, &options, catalog, fd, "the listing");
	uint64_t seed = 1;
	for (uint64_t time = 1; time < 20000; time++, record.size = 0) {
		uint32_t tid = unit_random(&seed) % 3;
		uint8_t kind = time % 2 ? RECORD_ENTER : unit_random(&seed) % (RECORD_GONE + 1);
		struct wire_record head = { time, 0, tid, unit_random(&seed) % 450, 0, kind, unit_random(&seed) % 8 };
		outbuf_bytes(&record, &head, sizeof(head));
		for (int i = 0; i < (kind == RECORD_ENTER ? WIRE_ARGS : WIRE_EXIT_VALUES); i++)
			outbuf_u64(&record, unit_random(&seed) >> unit_random(&seed) % 64);
		for (int i = 0; i < 3; i++) {
			struct wire_piece piece = { unit_random(&seed) % PIECE_END, unit_random(&seed) % 7,
						    unit_random(&seed) % 40 };
			outbuf_bytes(&record, &piece, sizeof(piece));
			for (unsigned size = piece.size; size--;)
				outbuf_char(&record, (char)(unit_random(&seed) >> unit_random(&seed) % 64));
		}
		listing_add_record(&listing, (struct span){ (const uint8_t *)record.data, record.size });
	}
	assert_no_error(listing_finish(&listing));
	size_t size = lseek(fd, 0, SEEK_END);
	char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	assert_true(size > 100000);
	for (size_t at = 0; (at += text_printable_prefix(text + at, size - at)) < size; at++)
		assert_true(text[at] == '\n' || text[at] == '\t');
	munmap(text, size);
}

UNIT_SUITE(syscall, cmocka_unit_test(test_each_abi_has_its_numbers_and_flags),
	   cmocka_unit_test(test_unknown_values_are_kept), cmocka_unit_test(test_every_rule_and_plan_is_whole),
	   cmocka_unit_test(test_paths_cannot_pass_for_punctuation),
	   cmocka_unit_test(test_descriptors_follow_dup_close_fork_and_exec), cmocka_unit_test(test_summary_statistics),
	   cmocka_unit_test(test_any_record_prints_as_text))
