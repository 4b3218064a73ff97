#include "util/probe/show.h"

#include <inttypes.h>

#include "util/base/text.h"
#include "util/elf/demangle.h"
#include "util/probe/fetch.h"
#include "util/probe/source.h"

/* --- Lines --- */

/* Tabs stay, and other control characters are shown as text. */
static void append_source(struct outbuf *out, const char *line)
{
	for (; *line; line += *line == '\t') {
		size_t length = strcspn(line, "\t");
		outbuf_text_n(out, line, length);
		line += length;
		outbuf_repeat(out, '\t', *line == '\t');
	}
	outbuf_char(out, '\n');
}

/* A function or a file, and which of its lines have code. */
struct listing {
	struct site *first;
	int base; /* what is taken off the file's numbers */
	int last_with_code;
	struct intmap with_code;
};

typedef VECTOR(struct listing) listing_vector;

static void listings_deinit(listing_vector *listings)
{
	vector_for_each(listing, listings)
		intmap_deinit(&listing->with_code);
	vector_deinit(listings);
}

static void add_to_listings(listing_vector *listings, struct site *site, const struct probe_point *point)
{
	int base = site->line - site_line_number(site, point);
	struct listing *found = NULL;
	vector_for_each(listing, listings)
		if (listing->base == base && source_path_matches(listing->first->file, site->file))
			found = listing;
	if (!found)
		*(found = vector_add(listings)) = (struct listing){ site, base };
	intmap_put(&found->with_code, site->line);
	found->last_with_code = MAX(found->last_with_code, site->line);
}

static struct error *print_listing(struct target *target, const struct listing *listing,
				   const struct probe_line_range *range, struct outbuf *out)
{
	const char *function = range->point.function ? listing->first->function : NULL;
	const struct source_file *file = source_file_get(target, listing->first->file);
	if (!file->path)
		return source_file_missing(target, file);
	int first = MAX(listing->base + range->point.line, 1), last = (int)MIN(file->lines.count, INT_MAX / 2);
	if (listing->last_with_code > last)
		log_warning("%s is shorter than the file that was compiled", file->path);
	if (function)
		last = MIN(last, MAX(source_function_end(file, listing->base), listing->last_with_code));
	if (range->last != INT_MAX)
		last = MIN(last, listing->base + range->last);
	if (first > last)
		return probe_error(ENOENT, "%s ends at line %d", function ?: file->path, last - listing->base);
	outbuf_char(out, '<');
	outbuf_text(out, function ?: "");
	outbuf_string(out, function ? "@" : "");
	outbuf_text(out, file->path);
	outbuf_printf(out, ":%d>\n", range->point.line);
	for (int line = first; line <= last; line++) {
		if (intmap_find(&listing->with_code, line))
			outbuf_signed(out, line - listing->base, 7);
		else
			outbuf_repeat(out, ' ', 7);
		outbuf_string(out, "  ");
		append_source(out, source_line(file, line));
	}
	return NULL;
}

struct error *show_lines(struct target *target, const struct probe_line_range *range, struct outbuf *out)
{
	auto_vector site_vector sites = { 0 };
	struct error *error = sites_of_lines(target, &range->point, 0, INT_MAX, &sites);
	if (error) {
		error->number = ENOENT;
		return error;
	}
	CLEANUP(listings_deinit) listing_vector listings = { 0 };
	vector_for_each(site, &sites)
		if (site->file)
			add_to_listings(&listings, site, &range->point);
	if (!listings.count)
		return probe_error(ENOENT, "no line of %s has code", range->point.function ?: range->point.file);
	vector_for_each(listing, &listings)
		TRY(print_listing(target, listing, range, out));
	return NULL;
}

/* --- Variables --- */

static bool can_be_read_at(const struct scope *scope, const struct scope_variable *variable, uint64_t address)
{
	struct site site = *scope->site;
	struct scope there = *scope;
	site.point = (struct code_point){ address, LAST_VIEW };
	there.site = &site;
	return fetch_variable(&there, variable).fetch;
}

/* The offsets in the site's function at which the variable can be read. */
static void append_ranges(const struct scope *scope, struct scope_variable *variable, struct outbuf *line)
{
	const struct target_symbol *symbol = scope->site->symbol;
	Dwarf_Die *die = &variable->variable.die;
	Dwarf_Attribute attribute;
	if (!symbol || !die->addr)
		return;
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	auto_vector range_index ranges = { 0 };
	Dwarf_Addr base, low, high;
	Dwarf_Op *operations;
	size_t count;
	for (ptrdiff_t next = 0;
	     dwarf_attr(die, DW_AT_location, &attribute) &&
	     (next = dwarf_getlocations(&attribute, next, &base, &low, &high, &operations, &count)) > 0;) {
		low = MAX(low, symbol->address);
		high = MIN(high, symbol->address + symbol->size);
		if (low < high && can_be_read_at(scope, variable, high - 1))
			range_index_add(&ranges, low, high, 0);
	}
	range_index_seal(&ranges);
	vector_for_each(range, &ranges) {
		uint64_t start = range->start;
		while (range < vector_last(&ranges) && range[1].start == range->end)
			range++;
		outbuf_printf(&text, "%s%" PRIu64 "-%" PRIu64, text.size ? "," : "", start - symbol->address,
			      range->end - symbol->address);
	}
	if (!text.size)
		return;
	outbuf_string(line, "\t@<");
	outbuf_text(line, symbol->name);
	outbuf_printf(line, "+[%s]>", outbuf_cstring(&text));
}

static char *variable_line(struct scope *scope, struct scope_variable *variable, bool with_ranges)
{
	struct outbuf line = { 0 };
	const char *missing = fetch_variable(scope, variable).missing;
	/* A probe that needs the prologue to have run moves past it. */
	if (missing == scope_in_prologue && scope_body_start(scope) > scope->site->point.address && !scope->is_return)
		missing = NULL;
	if (with_ranges)
		outbuf_string(&line, missing ? "[INV]\t" : "[VAL]\t");
	type_spell(variable->type, &line);
	outbuf_char(&line, '\t');
	outbuf_text(&line, variable->variable.name);
	if (with_ranges)
		append_ranges(scope, variable, &line);
	if (missing)
		outbuf_printf(&line, "\t(cannot be read: %s)", missing);
	return outbuf_take(&line);
}

static struct error *print_variables(struct scope *scope, const struct variable_listing *listing, struct outbuf *out)
{
	TRY(scope_check(scope));
	if (listing->with_globals)
		scope_add_globals(scope);
	const struct site *site = scope->site;
	auto_free char *plain = site->symbol ? demangle(site->symbol->name) : NULL;
	outbuf_string(out, "\t@<");
	outbuf_text(out, plain ?: site->symbol ? site->symbol->name : site->function);
	outbuf_printf(out, "+%" PRIu64 ">\n", site->symbol ? site->point.address - site->symbol->address : 0);
	CLEANUP(string_vector_deinit) string_vector lines = { 0 };
	vector_for_each(variable, &scope->variables)
		if (probe_filter_matches(listing->filter, variable->variable.name) &&
		    (variable->variable.scope != VARIABLE_GLOBAL ||
		     scope_find(scope, variable->variable.name) == variable))
			vector_push(&lines, variable_line(scope, variable, listing->with_ranges));
	show_sorted(lines.items, lines.count, "\t\t", out);
	if (!lines.count)
		outbuf_string(out, site->is_undescribed ? "\t\t(No debug data)\n" : "\t\t(No matched variables)\n");
	return NULL;
}

struct error *show_variables(struct target *target, const struct probe_point *point,
			     const struct variable_listing *listing, struct outbuf *out)
{
	auto_vector site_vector sites = { 0 };
	TRY(sites_find(target, point, &sites));
	outbuf_string(out, "Available variables at ");
	outbuf_text(out, point->text);
	outbuf_char(out, '\n');
	vector_for_each(site, &sites) {
		CLEANUP(scope_deinit) struct scope scope;
		scope_init(&scope, target, site, point->is_return);
		TRY(print_variables(&scope, listing, out));
	}
	return NULL;
}
