#include <inttypes.h>

#include "builtin.h"
#include "util/elf/cache.h"
#include "util/elf/image.h"
#include "util/elf/kernel.h"
#include "util/pipeline/hits.h"

static void write_id(struct outbuf *out, const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];
	outbuf_string(out, build_id_text(id, text));
}

static struct error *list_own_id(struct outbuf *out, struct build_id id, const char *owner)
{
	if (!id.size)
		return error_new("%s has no build id", owner);
	write_id(out, &id);
	outbuf_char(out, '\n');
	return NULL;
}

static struct error *list_kernel_maps(struct outbuf *out)
{
	CLEANUP(kallsyms_deinit) struct kallsyms kallsyms = { 0 };
	TRY(kallsyms_read(&kallsyms, RUNNING_KALLSYMS));
	const struct kallsyms_entry *start = kallsyms_find(&kallsyms, "_text") ?: kallsyms_find(&kallsyms, "_stext");
	const struct kallsyms_entry *end = kallsyms_find(&kallsyms, "_etext");
	CLEANUP(kernel_part_vector_deinit) kernel_part_vector parts = { 0 };
	vector_push(&parts, (struct kernel_part){ xstrdup(KERNEL_NAME), start ? start->address : 0,
						  end ? end->address : 0, running_kernel_build_id() });
	running_modules(&parts);
	vector_for_each(part, &parts) {
		write_id(out, &part->build_id);
		outbuf_printf(out, " %16" PRIx64 " %16" PRIx64 " %s\n", part->start, part->end, part->name);
	}
	return NULL;
}

static struct error *list_hits(struct outbuf *out, struct session *session)
{
	auto_vector binary_vector binaries = { 0 };
	TRY(hits_collect(session, &binaries));
	/* Several binaries can print alike, such as a module that was loaded twice. */
	CLEANUP(interner_deinit) struct interner printed = { 0 };
	vector_for_each(binary, &binaries) {
		size_t start = out->size, known = printed.keys.count;
		cache_write_line(out, &(*binary)->identity.build_id, (*binary)->identity.path);
		if (interner_add(&printed, out->data + start, out->size - start) < known)
			out->size = start;
	}
	return NULL;
}

static struct error *list_file(struct outbuf *out, const struct session_options *options, bool with_hits)
{
	AUTO(elf_image_close) struct elf_image *image = NULL;
	if (options->input && !error_discard(elf_image_open(options->input, &image)))
		return list_own_id(out, image->build_id, options->input);

	AUTO(session_close) struct session *session = NULL;
	TRY(session_open(options, &session));
	/* Without a table, the ids are spread over the records. */
	if (with_hits || session->recording->is_pipe || !session->recording->binaries.count)
		return list_hits(out, session);
	vector_for_each(binary, &session->recording->binaries)
		cache_write_line(out, &binary->build_id, binary->path);
	return NULL;
}

int cmd_buildid_list(int argc, char **argv)
{
	struct session_options session = SESSION_DEFAULTS;
	bool with_hits = false, kernel = false, kernel_maps = false;
	const struct option_spec options[] = {
		OPT_STRING('i', "input", &session.input, "FILE", "read this recording or ELF file, not perf.data"),
		OPT_BOOL('H', "with-hits", &with_hits, "leave out binaries that no sample or stack fell in"),
		OPT_BOOL('k', "kernel", &kernel, "print the id of the running kernel"),
		OPT_BOOL('m', "kernel-maps", &kernel_maps, "print the ids and addresses of the kernel and its modules"),
		OPT_BOOL('f', "force", &session.search.force, "use JIT maps that belong to other users"),
		OPT_VERBOSE,
		OPT_END,
	};
	const struct command_line line = { "buildid-list", "[OPTIONS]", options };
	options_parse(&line, &argc, argv);
	options_refuse_arguments(&line, argc, argv);

	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
	struct error *error = kernel	    ? list_own_id(&out, running_kernel_build_id(), "the running kernel")
			      : kernel_maps ? list_kernel_maps(&out)
					    : list_file(&out, &session, with_hits);
	outbuf_print(&out);
	return error_report(error);
}
