#include "util/syscall/catalog.h"

#include <fnmatch.h>

#include "util/base/text.h"

static const struct arg_rule *const families[] = { memory_rules, net_rules, process_rules, ioctl_rules, file_rules };

static const struct {
	const char *calls;
	enum syscall_trait trait;
} traits[] = {
	{ "execve execveat", SYSCALL_EXECS },
	{ "clone clone3 fork vfork", SYSCALL_FORKS },
	{ "rename* mount move_mount pivot_root chroot", SYSCALL_RENAMES },
	{ "exit exit_group", SYSCALL_NEVER_RETURNS },
	{ "*sigreturn", SYSCALL_RESTORES_REGISTERS },
	{ "open openat openat2 creat", SYSCALL_OPENS },
	{ "dup dup2 dup3", SYSCALL_DUPLICATES },
	{ "close", SYSCALL_CLOSES },
	{ "close_range", SYSCALL_CLOSES_RANGE },
	{ "fcntl fcntl64", SYSCALL_FCNTL },
	{ "ioctl", SYSCALL_IOCTL },
	{ "unshare", SYSCALL_MAY_UNSHARE },
};

/* How a parameter with no rule prints. A size of 0 is that of a register. */
static const struct {
	const char *types;
	enum arg_kind kind;
	uint8_t bits;
} scalar_types[] = {
	{ "int pid_t clockid_t timer_t mqd_t key_t key_serial_t __s32 uid_t gid_t enum*", ARG_SIGNED, 32 },
	{ "long off_t loff_t", ARG_SIGNED, 0 },
	{ "unsigned unsigned?int u32 __u32 qid_t rwf_t", ARG_UNSIGNED, 32 },
	{ "umode_t", ARG_UNSIGNED, 16 },
	{ "unsigned?long size_t u64 __u64", ARG_UNSIGNED, 0 },
	{ "unused", ARG_HIDDEN, 0 },
};

/* Every call is described at start-up, so the common mismatch must not cost a call to fnmatch(). */
static bool name_fits(const char *glob, size_t length, const char *name)
{
	if (glob[0] != name[0] && glob[0] != '*' && glob[0] != '?')
		return false;
	char pattern[64];
	length = MIN(length, sizeof(pattern) - 1);
	memcpy(pattern, glob, length);
	pattern[length] = '\0';
	return strpbrk(pattern, "*?") ? fnmatch(pattern, name, 0) == 0 : text_equal(pattern, name);
}

bool name_fits_any(const char *globs, const char *name)
{
	for (size_t length; *globs; globs += length + (globs[length] == ' ')) {
		length = strcspn(globs, " ");
		if (name_fits(globs, length, name))
			return true;
	}
	return false;
}

static const struct arg_rule *find_rule(const char *call, const char *param)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		for (const struct arg_rule *rule = families[i]; rule->param; rule++)
			if ((rule->param[0] == param[0] || rule->param[0] == '*') &&
			    name_fits_any(rule->param, param) && name_fits_any(rule->calls, call))
				return rule;
	return NULL;
}

static struct arg_spec describe(const struct syscall *call, const struct syscall_param *param)
{
	struct arg_spec spec = { param->name, strlen(param->name), call->compat ? 32 : 64, { ARG_HEX } };
	if (text_equal(param->type, "const char *")) {
		spec.style.kind = ARG_STRING;
	} else if (!strchr(param->type, '*')) {
		for (size_t i = 0; i < ARRAY_SIZE(scalar_types); i++) {
			if (!name_fits_any(scalar_types[i].types, param->type))
				continue;
			spec.style.kind = scalar_types[i].kind;
			spec.bits = scalar_types[i].bits ?: spec.bits;
			break;
		}
	}
	const struct arg_rule *rule = find_rule(call->name, param->name);
	if (rule) {
		spec.style = (struct arg_style){ rule->kind, rule->constants };
		spec.refine = rule->refine;
	}
	if (spec.style.kind == ARG_TIMESPEC && strstr(param->type, "timespec32"))
		spec.style.kind = ARG_TIMESPEC32;
	return spec;
}

static struct syscall *add_call(struct syscall_catalog *catalog, bool compat, uint32_t number,
				const struct syscall_prototype *prototype)
{
	struct syscall *call = arena_new(&catalog->arena, struct syscall);
	*call = (struct syscall){
		.name = prototype->name,
		.id = catalog->count++,
		.number = number,
		.machine = catalog->arch->machine,
		.compat = compat,
		.selected = catalog->unknown_selected,
	};
	for (const struct syscall_param *param = prototype->params; param->name; param++) {
		call->args[call->arg_count] = describe(call, param);
		if (call->args[call->arg_count++].style.kind == ARG_PATH)
			call->traits |= SYSCALL_TAKES_PATH;
	}
	call->result = describe(call, &(struct syscall_param){ "long", RULE_RESULT });
	for (size_t i = 0; i < ARRAY_SIZE(traits); i++)
		if (name_fits_any(traits[i].calls, call->name))
			call->traits |= traits[i].trait;
	if (number < WIRE_NUMBERS)
		catalog->by_number[compat][number] = call;
	return call;
}

const struct syscall *syscall_catalog_add_unknown(struct syscall_catalog *catalog, bool compat, uint32_t number)
{
	static const struct syscall_param registers[] = {
		{ "void *", "arg0" },
		{ "void *", "arg1" },
		{ "void *", "arg2" },
		{ "void *", "arg3" },
		{ "void *", "arg4" },
		{ "void *", "arg5" },
		{ 0 },
	};
	struct intmap_entry *entry = intmap_put(&catalog->beyond, (uint64_t)compat << 32 | number);
	if (!entry->pointer) {
		const char *name = arena_printf(&catalog->arena, "syscall_%d", (int)number);
		entry->pointer = add_call(catalog, compat, number, &(struct syscall_prototype){ name, registers });
	}
	return entry->pointer;
}

struct syscall_catalog *syscall_catalog_new(const struct syscall_arch *arch)
{
	struct syscall_catalog *catalog = xnew(struct syscall_catalog);
	catalog->arch = arch;
	catalog->unknown_selected = true;
	for (int compat = 0; compat < WIRE_ABIS; compat++)
		for (size_t number = 0; number < arch->abis[compat].count; number++)
			if (arch->abis[compat].calls[number].name)
				add_call(catalog, compat, number, &arch->abis[compat].calls[number]);
	return catalog;
}

void syscall_catalog_free(struct syscall_catalog *catalog)
{
	intmap_deinit(&catalog->beyond);
	arena_deinit(&catalog->arena);
	free(catalog);
}

static struct error *mark(struct syscall_catalog *catalog, const char *glob, bool selected)
{
	struct suggestion suggestion = { .typed = glob };
	bool found = false, files = strcasecmp(glob, "file") == 0;
	for (int compat = 0; compat < WIRE_ABIS; compat++) {
		for (size_t number = 0; number < WIRE_NUMBERS; number++) {
			struct syscall *call = catalog->by_number[compat][number];
			if (!call)
				continue;
			if (files ? call->traits & SYSCALL_TAKES_PATH : fnmatch(glob, call->name, FNM_CASEFOLD) == 0) {
				call->selected = selected;
				found = true;
			} else if (!found) {
				suggestion_consider(&suggestion, call->name);
			}
		}
	}
	if (text_equal(glob, "*"))
		catalog->unknown_selected = selected;
	return found ? NULL : suggestion_error(&suggestion, "system call");
}

struct error *syscall_catalog_select(struct syscall_catalog *catalog, const string_vector *words)
{
	bool excluding = words->count && words->items[0][0] == '!';
	TRY(mark(catalog, "*", excluding));
	vector_for_each(word, words) {
		excluding |= **word == '!';
		TRY(mark(catalog, *word + strspn(*word, "! "), !excluding));
	}
	return NULL;
}
