/* Listings of events: those about to be added, and those that the kernel has. */
#include <inttypes.h>

#include "util/base/text.h"
#include "util/dwarf/statement.h"
#include "util/elf/demangle.h"
#include "util/probe/define.h"
#include "util/probe/show.h"

void show_event(const struct probe_event *event, const char *description, struct outbuf *out)
{
	size_t start = out->size;
	outbuf_printf(out, "  %s:%s", event->group, event->name);
	outbuf_pad(out, start, -22);
	outbuf_string(out, " (on ");
	outbuf_text(out, description);
	outbuf_string(out, ")\n");
}

void show_definitions(const struct probe_set *set, bool as_bootconfig, struct outbuf *out)
{
	CLEANUP(outbuf_deinit) struct outbuf line = { 0 };
	vector_for_each(event, &set->events) {
		vector_for_each(place, &event->places) {
			bool is_first = place == event->places.items;
			if (!as_bootconfig)
				probe_place_command(event, place, &line);
			else if (is_first)
				outbuf_printf(&line, "ftrace.event.kprobes.%s.probe = ", event->name);
			if (as_bootconfig)
				outbuf_printf(&line, "%s'%s%s%s'", is_first ? "" : ", ", place->where,
					      event->is_return ? "%return" : "", place->arguments);
			if (!as_bootconfig || place == vector_last(&event->places)) {
				outbuf_text_n(out, line.data, line.size);
				outbuf_char(out, '\n');
				line.size = 0;
			}
		}
	}
}

/* --- From a place back to the source --- */

/* The files that the listed probes are in, each opened once. */
struct opened_target {
	char *name;
	struct probe_options options;
	struct target target;
	bool is_usable;
};

typedef VECTOR(struct opened_target *) opened_vector;

static void opened_deinit(opened_vector *opened)
{
	vector_for_each(one, opened) {
		target_close(&(*one)->target);
		free((*one)->name);
		free(*one);
	}
	vector_deinit(opened);
}

static struct target *target_named(opened_vector *opened, const char *name, bool is_user,
				   const struct probe_options *options)
{
	struct opened_target *found = NULL;
	vector_for_each(one, opened)
		if (text_equal((*one)->name, name))
			found = *one;
	if (!found) {
		found = xnew(struct opened_target);
		found->name = xstrdup(name);
		found->options = (struct probe_options){ .executable = is_user ? found->name : NULL,
							 .module = !is_user && *name ? found->name : NULL,
							 .vmlinux = options->vmlinux,
							 .reads = READS_PLACES };
		found->is_usable = !error_discard(target_open(&found->target, &found->options));
		vector_push(opened, found);
	}
	return found->is_usable ? &found->target : NULL;
}

/* Several lines can start at one address. The event's name may tell which was meant; else it is the one that runs. */
static const struct statement *choose_statement(const statement_vector *statements, const char *event_name)
{
	vector_for_each(statement, statements) {
		Dwarf_Die *function = &statement->owner.die;
		int line = statement->line - die_declaring_line(function);
		auto_free char *name = xasprintf(line ? "%s_L%d" : "%s", dwarf_diename(function) ?: "", line);
		const char *rest = text_after(event_name, name);
		if (rest && (!*rest || (*rest == '_' && rest[1] != 'L')))
			return statement;
	}
	return vector_last(statements);
}

static bool describe_by_line(struct target *target, uint64_t address, const struct probe_event *event,
			     struct outbuf *text)
{
	struct instance instance;
	if (!target_instance_at(target, address, &instance))
		return false;
	const struct target_symbol *symbol = target_function_at(target, address);
	bool is_entry = symbol && symbol->address == address;
	auto_vector statement_vector statements = { 0 };
	statements_at(&target->debug, &instance.function, address, &statements);
	struct statement at = { .owner.die = instance.function };
	if (statements.count && !event->is_return)
		at = *choose_statement(&statements, event->name);
	if (is_entry && (at.point.view == 0 || !strstr(event->name, "_L")))
		at = (struct statement){ .point.address = address, .owner.die = instance.function };
	if (at.point.address != address || !dwarf_diename(&at.owner.die))
		return false;
	outbuf_string(text, dwarf_diename(&at.owner.die));
	if (at.line > die_declaring_line(&at.owner.die))
		outbuf_printf(text, ":%d", at.line - die_declaring_line(&at.owner.die));
	const char *file = at.file ?: dwarf_search_declaring_file(&target->debug, &at.owner.die);
	/* The kernel's files go by their path in its tree. */
	const char *tree = dwarf_search_lines(&target->debug, &instance.function)->build_directory;
	const char *inside = file && tree && target->kind != TARGET_USER ? text_after(file, tree) : NULL;
	file = inside && *inside == '/' ? inside + 1 : file;
	outbuf_printf(text, "%s%s%s", event->is_return ? "%return" : "", file ? "@" : "", file ?: "");
	return true;
}

static void describe_place(struct target *target, const char *place, const struct probe_event *event,
			   struct outbuf *text)
{
	uint64_t address;
	bool is_known = target && target_parse_code(target, place, &address);
	if (is_known && describe_by_line(target, address, event, text))
		return;
	const struct target_symbol *symbol = is_known ? target_function_at(target, address) : NULL;
	auto_free char *plain = symbol ? demangle(symbol->name) : NULL;
	outbuf_string(text, plain ?: symbol ? symbol->name : place);
	if (symbol && address != symbol->address)
		outbuf_printf(text, "+%" PRIu64, address - symbol->address);
	outbuf_string(text, event->is_return ? "%return" : "");
}

static void append_field_names(const char *arguments, struct outbuf *text)
{
	CLEANUP(string_vector_deinit) string_vector words = { 0 };
	text_split(arguments, " ", &words);
	vector_for_each(word, &words)
		outbuf_printf(text, "%s %.*s", word == words.items ? " with" : "", (int)strcspn(*word, "="), *word);
}

void show_installed(const struct probe_set *set, const struct probe_options *options, struct outbuf *out)
{
	CLEANUP(opened_deinit) opened_vector opened = { 0 };
	vector_for_each(event, &set->events) {
		vector_for_each(place, &event->places) {
			/* [FILE:]PLACE[(SEMAPHORE)] */
			const char *colon = strrchr(place->where, ':'), *start = colon ? colon + 1 : place->where;
			auto_free char *file = xstrndup(place->where, colon ? colon - place->where : 0);
			auto_free char *within = xstrndup(start, strcspn(start, "("));
			CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
			describe_place(target_named(&opened, file, event->is_user, options), within, event, &text);
			if (*file)
				outbuf_printf(&text, " in %s", file);
			append_field_names(place->arguments, &text);
			show_event(event, outbuf_cstring(&text), out);
		}
	}
}
