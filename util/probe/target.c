/* Finding and opening a target's files. Its addresses are in address.c. */
#include "util/probe/target.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <sys/utsname.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/elf/disassembler.h"
#include "util/elf/locate.h"
#include "util/probe/source.h"
#include "util/probe/spec.h"
#include "util/tracepoint/tracefs.h"

#define RUNNING_BTF "/sys/kernel/btf/"

/* --- Symbols --- */

static void read_symbol_table(struct target *target, struct elf_image *image, uint32_t type)
{
	struct elf_symbols table = elf_image_symbols(image, elf_image_section_of_type(image, type));
	vector_reserve(&target->symbols, target->symbols.count + table.count);
	struct elf_symbol symbol;
	for (size_t i = 0; elf_symbols_get(&table, i, &symbol); i++) {
		/* Names that start with a dollar mark code and data on Arm. */
		if (!symbol.section || symbol.type == STT_SECTION || symbol.type == STT_TLS ||
		    (symbol.type == STT_NOTYPE && (!*symbol.name || *symbol.name == '$')))
			continue;
		bool is_code = symbol.type == STT_FUNC || (symbol.type == STT_NOTYPE && symbol.size &&
							   symbol.section->header.sh_flags & SHF_EXECINSTR);
		vector_push(&target->symbols,
			    (struct target_symbol){ symbol.name, symbol.address, MIN(symbol.size, UINT32_MAX),
						    symbol.section - image->sections.items,
						    symbol.type == STT_GNU_IFUNC ? SYMBOL_INDIRECT
						    : is_code			 ? SYMBOL_FUNCTION
										 : SYMBOL_DATA,
						    symbol.binding != STB_LOCAL });
	}
}

static void read_elf_symbols(struct target *target)
{
	read_symbol_table(target, target->code, SHT_SYMTAB);
	if (!target->symbols.count && target->debug_image)
		read_symbol_table(target, target->debug_image, SHT_SYMTAB);
	if (target->symbols.count)
		return;
	read_symbol_table(target, target->code, SHT_DYNSYM);
	if ((target->mini_debug_image = locate_mini_debug_data(target->code)))
		read_symbol_table(target, target->mini_debug_image, SHT_SYMTAB);
}

static struct error *read_kallsyms(struct target *target)
{
	TRY(kallsyms_read(&target->kallsyms, RUNNING_KALLSYMS));
	const char *module = target->kind == TARGET_MODULE ? target->name : "";
	vector_for_each(entry, &target->kallsyms.entries) {
		if (!text_equal(entry->module ?: "", module))
			continue;
		/* Hidden addresses are replaced by made-up ones, which only keep the symbols apart. */
		uint64_t address = target->kallsyms.hidden ? (target->symbols.count + 1) << 32 : entry->address;
		vector_push(&target->symbols,
			    (struct target_symbol){ entry->name, address,
						    .kind = strchr("tTwW", entry->type) ? SYMBOL_FUNCTION : SYMBOL_DATA,
						    .is_global = entry->type < 'a' });
	}
	return NULL;
}

/* --- Files --- */

static struct error *open_debug_data(struct target *target, const struct locator *locator, const char *usual_path)
{
	struct elf_image *code = target->code, *image = code;
	if (!elf_image_section(code, ".debug_info"))
		image = target->debug_image = locate_debug_data(
			locator, &(struct binary_identity){ BINARY_FILE, usual_path, code->build_id }, code);
	if (!image || !elf_image_section(image, ".debug_info") || target->options->reads == READS_SYMBOLS)
		return NULL;
	log_verbose("Reading debug data from %s", image->path);
	target->shared_image = locate_shared_debug_data(locator, image);
	return debug_file_open(image, target->shared_image,
			       target->options->reads == READS_PLACES ? DEBUG_FUNCTIONS : DEBUG_EVERYTHING,
			       &target->debug.file);
}

static char *find_program(const char *name)
{
	/* The links in /proc lead into other mount namespaces, where their targets mean other files. */
	char *path = text_after(name, "/proc/") ? xstrdup(name) : realpath(name, NULL);
	if (path || strchr(name, '/'))
		return path;
	CLEANUP(string_vector_deinit) string_vector directories = { 0 };
	text_split(getenv("PATH") ?: "", ":", &directories);
	for (size_t i = 0; !path && i < directories.count; i++) {
		auto_free char *candidate = xasprintf("%s/%s", directories.items[i], name);
		path = realpath(candidate, NULL);
	}
	return path;
}

static struct error *open_user_binary(struct target *target)
{
	auto_free char *path = find_program(target->options->executable);
	if (!path)
		return error_errno(errno, "cannot find %s", target->options->executable);
	target->kind = TARGET_USER;
	target->name = arena_strdup(&target->arena, path);
	TRY(elf_image_open(path, &target->code));
	if (target->code->type != ET_EXEC && target->code->type != ET_DYN)
		return probe_error(ENOEXEC, "%s is neither a program nor a shared library", path);
	return NULL;
}

static struct error *check_is_running(struct target *target, const struct build_id *running, const char *what)
{
	const struct elf_image *code = target->code;
	char wanted[BUILD_ID_TEXT_SIZE], found[BUILD_ID_TEXT_SIZE];
	target->is_running = !target->options->offline;
	if (target->options->offline || !running->size || build_id_equal(running, &code->build_id))
		return NULL;
	return probe_error(ENOENT, "%s is not the %s: its build id is %s, not %s\n-D prints definitions for it.",
			   code->path, what, code->build_id.size ? build_id_text(&code->build_id, found) : "missing",
			   build_id_text(running, wanted));
}

static struct error *open_kernel(struct target *target, const struct locator *locator)
{
	target->name = "the kernel";
	struct binary_identity identity = { BINARY_KERNEL, KERNEL_NAME, running_kernel_build_id() };
	if (!target->options->vmlinux) {
		if (error_discard(locate_code(locator, &identity, &target->code)))
			target->code = NULL;
		return NULL;
	}
	TRY(elf_image_open(target->options->vmlinux, &target->code));
	return check_is_running(target, &identity.build_id, "running kernel");
}

/* `id` is empty if the module is not loaded. Links are not followed, since `build` leads into a source tree. */
static void find_module_file(struct target *target, const char *directory, const struct build_id *id, int depth)
{
	enum {
		DEEPEST = 12
	};
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	if (depth == DEEPEST || error_discard(directory_list(directory, &names)))
		return;
	for (size_t i = names.count; i-- && !target->code;) { /* `updates` before `kernel` */
		auto_free char *path = xasprintf("%s/%s", directory, names.items[i]), *module = module_name_of(path);
		struct stat status;
		struct elf_image *image;
		if (!strstr(names.items[i], ".ko")) {
			if (!lstat(path, &status) && S_ISDIR(status.st_mode))
				find_module_file(target, path, id, depth + 1);
		} else if (text_equal(module, target->name) && !error_discard(elf_image_open(path, &image))) {
			if (!id->size || build_id_equal(id, &image->build_id))
				target->code = image;
			else
				elf_image_close(image);
		}
	}
}

/* A file can have been renamed. The module's own name is in its .modinfo. */
static const char *declared_module_name(struct elf_image *image)
{
	struct span info = elf_image_contents(image, elf_image_section(image, ".modinfo"));
	for (struct cursor entries = cursor_over(info.data, info.size, false); cursor_left(&entries);) {
		const char *name = text_after(cursor_string(&entries), "name=");
		if (name && *name)
			return name;
	}
	return NULL;
}

static struct error *open_module(struct target *target)
{
	const char *given = target->options->module;
	auto_free char *name = module_name_of(given);
	bool is_file = strchr(given, '/') || strstr(given, ".ko");
	if (is_file)
		TRY(elf_image_open(given, &target->code));
	target->kind = TARGET_MODULE;
	target->name = arena_strdup(&target->arena, (is_file ? declared_module_name(target->code) : NULL) ?: name);
	struct build_id loaded = running_module_build_id(target->name);
	if (is_file)
		return target->code->type == ET_REL ? check_is_running(target, &loaded, "module that is loaded")
						    : probe_error(ENOEXEC, "%s is not a kernel module", given);
	struct utsname system;
	uname(&system);
	find_module_file(target, arena_printf(&target->arena, "/lib/modules/%s", system.release), &loaded, 0);
	return NULL;
}

/* The path under which a debug package knows the file: a module's is not compressed there. */
static const char *usual_path(struct target *target)
{
	const char *path = target->code->path, *suffix = strstr(text_basename(path), ".ko.");
	return suffix ? arena_strndup(&target->arena, path, suffix + strlen(".ko") - path) : path;
}

struct error *target_open(struct target *target, const struct probe_options *options)
{
	*target = (struct target){ options, .is_running = true };
	CLEANUP(locator_deinit) struct locator locator;
	locator_init(&locator, &(struct binary_search_options){ 0 });
	TRY(options->executable ? open_user_binary(target)
	    : options->module	? open_module(target)
				: open_kernel(target, &locator));
	target->arch = target->code ? arch_by_elf_machine(target->code->machine) : arch_host();
	if (target->code) {
		TRY(open_debug_data(target, &locator, usual_path(target)));
		read_elf_symbols(target);
	} else {
		TRY(read_kallsyms(target));
		if (!target->symbols.count)
			return probe_error(ENOENT, "the module %s is neither loaded nor under /lib/modules",
					   target->name);
	}
	return NULL;
}

void target_close(struct target *target)
{
	vector_for_each(source, &target->sources)
		source_file_free(*source);
	vector_deinit(&target->sources);
	vector_deinit(&target->symbols);
	vector_deinit(&target->by_address);
	vector_deinit(&target->name_uses);
	interner_deinit(&target->names);
	intmap_deinit(&target->globals);
	btf__free(target->btf);
	btf__free(target->kernel_btf);
	if (target->disassembler)
		disassembler_free(target->disassembler);
	dwarf_cfi_end(target->eh_frame);
	dwarf_search_deinit(&target->debug);
	debug_file_close(target->debug.file);
	elf_image_close(target->shared_image);
	elf_image_close(target->debug_image);
	elf_image_close(target->mini_debug_image);
	elf_image_close(target->code);
	kallsyms_deinit(&target->kallsyms);
	free(target->features);
	arena_deinit(&target->arena);
}

struct error *target_needs_debug_data(const struct target *target, const char *purpose)
{
	const char *fix =
		target->kind == TARGET_USER ? "Build it with -g, install its debug package, or set DEBUGINFOD_URLS."
		: target->kind == TARGET_MODULE
			? "Install the kernel's debug package, or name an unstripped .ko with -m."
			: "Install its debug package (linux-image-*-dbg, kernel-debuginfo), or name its vmlinux with -k.";
	if (target->debug.file)
		return probe_error(ENOENT, "the debug data of %s leaves out %s", target->name, purpose);
	return probe_error(ENOENT, "%s has no debug data for %s\n%s", target->name, purpose, fix);
}

/* --- What the kernel tells of itself --- */

static struct btf *btf_of_section(struct elf_image *image)
{
	struct span bytes = elf_image_contents(image, elf_image_section(image, ".BTF"));
	return bytes.size && bytes.size <= UINT32_MAX ? btf__new(bytes.data, bytes.size) : NULL;
}

const struct btf *target_btf(struct target *target)
{
	if (target->tried_btf || target->kind == TARGET_USER)
		return target->btf;
	target->tried_btf = true;
	libbpf_print_fn_t print = libbpf_set_print(NULL);
	if (target->kind == TARGET_KERNEL)
		target->btf = target->code ? btf_of_section(target->code) : btf__parse_raw(RUNNING_BTF "vmlinux");
	else if (target->is_running && (target->kernel_btf = btf__parse_raw(RUNNING_BTF "vmlinux")))
		target->btf = btf__parse_raw_split(arena_printf(&target->arena, RUNNING_BTF "%s", target->name),
						   target->kernel_btf);
	libbpf_set_print(print);
	return target->btf;
}

bool target_kernel_supports(struct target *target, const char *syntax)
{
	if (!target->is_running)
		return true;
	if (!target->features) {
		struct outbuf readme = { 0 };
		error_discard(tracefs_read("README", &readme));
		target->features = outbuf_take(&readme);
	}
	return !strstr(target->features, "fetcharg") || strstr(target->features, syntax);
}
