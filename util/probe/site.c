#include "util/probe/site.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "util/base/text.h"
#include "util/probe/flow.h"
#include "util/probe/function.h"
#include "util/probe/name.h"
#include "util/probe/sdt.h"
#include "util/probe/source.h"

int site_line_number(const struct site *site, const struct probe_point *point)
{
	Dwarf_Die function = site->instance.die;
	return point->file && !point->function ? site->line : site->line - die_declaring_line(&function);
}

void append_nearest_lines(struct outbuf *text, const int *numbers, size_t count, int wanted)
{
	/* The nearest above, then the two nearest from there on. */
	int above = -1, next = INT_MAX, after_next = INT_MAX;
	for (size_t i = 0; i < count; i++) {
		int number = numbers[i];
		if (number < wanted)
			above = MAX(above, number);
		else if (number != next)
			after_next = MIN(after_next, MAX(next, number)), next = MIN(next, number);
	}
	int chosen[3], total = 0;
	if (above >= 0)
		chosen[total++] = above;
	if (next != INT_MAX)
		chosen[total++] = next;
	if (after_next != INT_MAX)
		chosen[total++] = after_next;
	outbuf_string(text, total == 1 ? "line" : "lines");
	for (int i = 0; i < total; i++)
		outbuf_printf(text, "%s%d", !i ? " " : i + 1 < total ? ", " : " and ", chosen[i]);
}

/* --- By line --- */

static void add_statement(struct target *target, struct statement *statement, const char *function, site_vector *sites)
{
	if (!target_holds_code(target, statement->point.address))
		return;
	struct site site = { statement->point,
			     function ?: dwarf_diename(&statement->owner.die),
			     target_function_at(target, statement->point.address),
			     statement->owner,
			     statement->file,
			     statement->line,
			     .may_be_copy = statement->may_be_copy };
	/* The second half of a split function repeats the line of its name. */
	if (statement->line != die_declaring_line(&site.instance.die) ||
	    function_copy_starts_calls(&site, &(struct probe_point){ .function = "" }))
		vector_push(sites, site);
}

static void add_lines_of_copies(struct target *target, const struct site *copies, size_t count, site_vector *sites)
{
	CLEANUP(intmap_deinit) struct intmap names = { 0 };
	for (size_t i = 0; i < count; i++)
		intmap_put(&names, (uintptr_t)copies[i].instance.die.addr)->pointer = (void *)copies[i].function;
	/* Copies come function by function, and mostly from one file. */
	const void *previous_function = NULL;
	const char *previous_file = NULL;
	for (size_t i = 0; i < count; i++) {
		struct instance copy = copies[i].instance;
		const char *file = copy.die.addr ? dwarf_search_declaring_file(&target->debug, &copy.die) : NULL;
		if (!file || (copy.function.addr == previous_function && text_equal(file, previous_file)))
			continue;
		previous_function = copy.function.addr;
		previous_file = file;
		auto_vector statement_vector statements = { 0 };
		statements_in_function(&target->debug, &copy.function, file, &statements);
		vector_for_each(statement, &statements) {
			const struct intmap_entry *name = intmap_find(&names, (uintptr_t)statement->owner.die.addr);
			if (name)
				add_statement(target, statement, name->pointer, sites);
		}
	}
}

void sites_around(struct target *target, const struct site *site, site_vector *sites)
{
	add_lines_of_copies(target, site, 1, sites);
}

static struct error *add_lines_of_file(struct target *target, const char *file, int first, int last, site_vector *sites)
{
	auto_vector die_vector units = { 0 };
	dwarf_search_units_using(&target->debug, file, &units);
	if (!units.count)
		return probe_error(ENODEV, "%s was not built from a file %s", target->name, file);
	auto_vector statement_vector statements = { 0 };
	vector_for_each(unit, &units)
		statements_in_unit(&target->debug, unit, file, first, last, &statements);
	vector_for_each(statement, &statements)
		if (!statement->owner.depth || !target->options->no_inlines)
			add_statement(target, statement, NULL, sites);
	return NULL;
}

struct error *sites_of_lines(struct target *target, const struct probe_point *point, int first, int last,
			     site_vector *sites)
{
	if (!target->debug.file)
		return target_needs_debug_data(target, "source lines");
	if (!point->function)
		return add_lines_of_file(target, point->file, first, last, sites);
	auto_vector site_vector copies = { 0 }, all = { 0 };
	TRY(function_copies(target, point, &copies));
	add_lines_of_copies(target, copies.items, copies.count, &all);
	/* Line 0 is the entry, even where the table gives that to the line of the brace. */
	vector_for_each(copy, &copies) {
		if (first || !site_has_debug_data(copy) || !function_copy_starts_calls(copy, point))
			continue;
		copy->file = dwarf_search_declaring_file(&target->debug, &copy->instance.die);
		copy->line = die_declaring_line(&copy->instance.die);
		vector_push(sites, *copy);
	}
	vector_for_each(site, &all)
		if (site_line_number(site, point) >= MAX(first, 1) && site_line_number(site, point) <= last)
			vector_push(sites, *site);
	return NULL;
}

static struct error *find_line(struct target *target, const struct probe_point *point, site_vector *sites)
{
	enum {
		NEARBY_LINES = 50
	};
	TRY(sites_of_lines(target, point, point->line, point->line, sites));
	if (sites->count)
		return NULL;
	auto_vector site_vector nearby = { 0 };
	TRY(sites_of_lines(target, point, point->function ? 0 : point->line - NEARBY_LINES, point->line + NEARBY_LINES,
			   &nearby));
	auto_vector int_vector numbers = { 0 };
	vector_for_each(site, &nearby)
		vector_push(&numbers, site_line_number(site, point));
	CLEANUP(outbuf_deinit) struct outbuf advice = { 0 };
	if (numbers.count)
		append_nearest_lines(&advice, numbers.items, numbers.count, point->line);
	return probe_error(ENODEV, "no code starts at %s%s%s", point->text, advice.size ? ": try " : "",
			   outbuf_cstring(&advice));
}

static struct error *find_pattern(struct target *target, const struct probe_point *point, site_vector *sites)
{
	auto_vector site_vector all = { 0 };
	TRY(sites_of_lines(target, point, 0, INT_MAX, &all));
	vector_for_each(site, &all) {
		const struct source_file *file = source_file_get(target, site->file);
		if (!file->path)
			return source_file_missing(target, file);
		if (source_line_matches(source_line(file, site->line), point->pattern))
			vector_push(sites, *site);
	}
	if (!sites->count)
		return probe_error(ENODEV, "no line of %s that has code matches '%s', which must cover the whole line",
				   point->function ?: point->file, point->pattern);
	return NULL;
}

/* --- By address --- */

static struct site site_at(struct target *target, uint64_t address)
{
	struct site site = { { address, LAST_VIEW }, .symbol = target_function_at(target, address) };
	if (target_instance_at(target, address, &site.instance) && site.symbol && site.symbol->address == address) {
		site.point.view = 0;
		site.instance = (struct instance){ site.instance.function, site.instance.function, site.point };
	}
	return site;
}

static struct error *find_address(struct target *target, const struct probe_point *point, site_vector *sites)
{
	uint64_t address = target_own_address(target, point->offset);
	if (!target_holds_code(target, address))
		return probe_error(EINVAL, "%s has no code at %#" PRIx64, target->name, point->offset);
	struct site site = site_at(target, address);
	site.function = arena_printf(&target->arena, "abs_%" PRIx64, point->offset);
	if (point->is_return && site.symbol && site.symbol->address != address)
		return probe_error(EINVAL, "%%return needs the entry of a function, and %#" PRIx64 " is inside %s",
				   point->offset, site.symbol->name);
	vector_push(sites, site);
	return target_check_instruction(target, address);
}

static struct error *find_markers(struct target *target, const struct probe_point *point, site_vector *sites)
{
	if (target->kind != TARGET_USER)
		return probe_error(EINVAL, "name the file that holds %s with -x", point->text);
	CLEANUP(sdt_markers_deinit) sdt_marker_vector markers = { 0 };
	sdt_markers_of_image(target->code, &markers);
	struct near_names near = { point->marker };
	vector_for_each(marker, &markers) {
		const char *whole = arena_printf(&target->arena, "%s:%s", marker->provider, marker->name);
		near_names_consider(&near, marker->name, whole);
		if (fnmatch(point->provider, marker->provider, 0) || fnmatch(point->marker, marker->name, 0) ||
		    !target_holds_code(target, marker->address))
			continue;
		struct site site = site_at(target, marker->address);
		site.function = arena_strdup(&target->arena, marker->name);
		site.provider = arena_strdup(&target->arena, marker->provider);
		site.operands = arena_strdup(&target->arena, marker->arguments);
		site.semaphore = marker->semaphore;
		vector_push(sites, site);
	}
	CLEANUP(outbuf_deinit) struct outbuf advice = { 0 };
	near_names_append(&near, &advice);
	return sites->count ? NULL
			    : probe_error(ENOENT, "%s has no SDT marker %s:%s%s", target->name, point->provider,
					  point->marker, outbuf_cstring(&advice));
}

/* --- By function --- */

static struct error *move_by_offset(struct target *target, const struct probe_point *point, struct site *copy)
{
	uint64_t address = copy->point.address + point->offset;
	if (copy->symbol && target_function_at(target, address) != target_function_at(target, copy->point.address))
		return probe_error(ENOENT, "%s is past the end of the function, which has %" PRIu32 " bytes",
				   point->text, copy->symbol->size);
	copy->point = (struct code_point){ address, LAST_VIEW };
	return target_check_instruction(target, address);
}

static struct error *find_entries(struct target *target, const struct probe_point *point, site_vector *sites)
{
	auto_vector site_vector copies = { 0 };
	TRY(function_copies(target, point, &copies));
	if (!point->is_return && !point->offset)
		flow_settle_entries(target, &copies);
	size_t inlined = 0;
	const char *part = NULL;
	vector_for_each(copy, &copies) {
		if (!function_copy_starts_calls(copy, point)) {
			part = copy->instance.depth ? part : copy->symbol->name;
		} else if (copy->instance.depth && (point->is_return || point->offset)) {
			inlined++;
		} else {
			if (point->offset)
				TRY(move_by_offset(target, point, copy));
			vector_push(sites, *copy);
		}
	}
	const char *lacking = point->is_return ? "a return" : "an offset";
	if (!sites->count && inlined)
		return probe_error(ENOENT,
				   "'%s' is always inlined, so it has no such thing as %s: probe a line instead",
				   point->function, lacking);
	if (!sites->count)
		return probe_error(ENOENT, "only the second half of '%s' can be found%s%s", point->function,
				   part ? ": probe it as " : "", part ?: "");
	if (inlined && point->is_return)
		log_warning("%s leaves out %zu inlined cop%s, since inlined code does not return", point->text, inlined,
			    inlined == 1 ? "y" : "ies");
	return NULL;
}

/* --- All forms --- */

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;
	return COMPARE(a->point.address, b->point.address) ?: COMPARE(a->instance.depth, b->instance.depth) ?:
							      COMPARE(a->point.view, b->point.view) ?:
							      strcmp(a->function ?: "", b->function ?: "");
}

/* Where gcc merges two copies of a line, it can leave the mark of one on a jump to the other. */
static void drop_jumps_to_same_line(struct target *target, site_vector *sites)
{
	auto_vector site_vector all = { 0 };
	vector_append(&all, sites->items, sites->count);
	sites->count = 0;
	vector_for_each(site, &all) {
		uint64_t to = 0;
		bool jumps = site->line && all.count > 1 && target_jumps(target, site->point.address, &to);
		size_t before = jumps ? count_at_most(all.items, all.count, point.address, to) : 0;
		const struct site *there = before ? &all.items[before - 1] : NULL;
		if (!there || there->point.address != to || there->line != site->line || target_jumps(target, to, &to))
			vector_push(sites, *site);
	}
}

/* Drops repeats, and code that cannot take a probe. */
static struct error *keep_usable(struct target *target, const struct probe_point *point, site_vector *sites)
{
	vector_sort(sites, compare_sites);
	drop_jumps_to_same_line(target, sites);
	size_t kept = 0, refused = 0;
	const char *reason = NULL;
	vector_for_each(site, sites) {
		const char *refusal = target_refuses(target, site->point.address);
		const struct site *previous = kept ? &sites->items[kept - 1] : NULL;
		site->function = site->function ?: "unnamed";
		reason = refusal ?: reason;
		refused += refusal != NULL;
		if (!refusal && !(previous && previous->point.address == site->point.address &&
				  text_equal(previous->function, site->function)))
			sites->items[kept++] = *site;
	}
	sites->count = kept;
	if (!kept)
		return probe_error(ENOENT, "%s is %s", point->text, reason);
	if (refused)
		log_warning("%s leaves out %zu place%s %s", point->text, refused, refused == 1 ? "" : "s", reason);
	return NULL;
}

struct error *sites_find(struct target *target, const struct probe_point *point, site_vector *sites)
{
	if (point->marker)
		TRY(find_markers(target, point, sites));
	else if (point->is_address)
		TRY(find_address(target, point, sites));
	else if (point->pattern)
		TRY(find_pattern(target, point, sites));
	else if (point->line)
		TRY(find_line(target, point, sites));
	else
		TRY(find_entries(target, point, sites));
	flow_settle_lines(target, sites);
	TRY(keep_usable(target, point, sites));
	bool any_is_described = false;
	vector_for_each(site, sites)
		any_is_described |= site_has_debug_data(site);
	vector_for_each(site, sites)
		site->is_undescribed = any_is_described && !site_has_debug_data(site);
	size_t limit = target->options->max_places ?: PROBE_DEFAULT_MAX_PLACES;
	if (sites->count > limit)
		return probe_error(ENOENT, "%s is at %zu places, and --max-probes allows %zu", point->text,
				   sites->count, limit);
	return NULL;
}
