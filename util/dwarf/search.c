#include "util/dwarf/search.h"

#include "util/base/cursor.h"
#include "util/base/hash.h"
#include "util/base/parallel.h"
#include "util/base/text.h"
#include "util/dwarf/entries.h"
#include "util/dwarf/needle.h"
#include "util/dwarf/statement.h"

/* A thread takes about this many bytes of units at a time, and then gives their pages back. */
enum {
	BATCH_SIZE = 4 << 20
};

struct searched_unit {
	Dwarf_Die die;
	struct span bytes;
	struct span names; /* the bytes that hold its names or their offsets; empty if it borrows any */
	uint64_t line_offset;
};

void dwarf_search_deinit(struct dwarf_search *search)
{
	vector_deinit(&search->units);
	intmap_for_each(entry, &search->line_tables) {
		line_table_deinit(entry->pointer);
		free(entry->pointer);
	}
	intmap_deinit(&search->line_tables);
}

/* The DIE's unit, or under -gsplit-dwarf its skeleton. */
static bool unit_with_lines(const Dwarf_Die *die, Dwarf_Die *unit)
{
	uint8_t type;
	return !dwarf_cu_info(die->cu, NULL, &type, unit, NULL, NULL, NULL, NULL) &&
	       (type != DW_UT_split_compile ||
		(!dwarf_cu_info(die->cu, NULL, NULL, NULL, unit, NULL, NULL, NULL) && unit->addr));
}

struct line_table *dwarf_search_lines(struct dwarf_search *search, const Dwarf_Die *die)
{
	struct intmap_entry *entry = intmap_put(&search->line_tables, (uintptr_t)die->cu);
	if (entry->pointer)
		return entry->pointer;
	entry->pointer = xnew(struct line_table);
	Dwarf_Die unit;
	if (!unit_with_lines(die, &unit))
		return entry->pointer;
	struct debug_file *file = search->file;
	if (file->shared && dwarf_cu_getdwarf(die->cu) == file->shared->dwarf)
		file = file->shared;
	struct error *error = line_table_read(entry->pointer, file, &unit);
	if (error)
		log_warning("%s: %s", file->image->path, error->message);
	error_free(error);
	return entry->pointer;
}

const char *dwarf_search_declaring_file(struct dwarf_search *search, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index))
		return NULL;
	return line_table_path(dwarf_search_lines(search, &(Dwarf_Die){ .cu = attribute.cu }), index);
}

struct span dwarf_search_section(struct dwarf_search *search, const char *name)
{
	return elf_image_contents(search->file->image, elf_image_section(search->file->image, name));
}

static bool open_unit(struct dwarf_search *search, Dwarf_Die *unit, Dwarf_Die *full)
{
	struct error *error = debug_file_full_unit(search->file, unit, full);
	if (error)
		log_warning("%s: %s", search->file->image->path, error->message);
	return !error_discard(error);
}

bool dwarf_search_unit_at(struct dwarf_search *search, uint64_t address, Dwarf_Die *unit)
{
	Dwarf_Die found;
	return search->file && debug_file_unit_at(search->file, address, &found) && open_unit(search, &found, unit);
}

/* --- Where each unit's names are --- */

enum unit_trait {
	SURVEYED = 1 << 0,
	BORROWS_NAMES = 1 << 1, /* from other units or other files */
	INDEXES_NAMES = 1 << 2, /* through .debug_str_offsets */
};

static unsigned trait_of(uint64_t attribute, uint64_t form)
{
	bool leads_to_name = attribute == DW_AT_name || attribute == DW_AT_abstract_origin ||
			     attribute == DW_AT_specification || attribute == DW_AT_signature;
	bool leaves_unit = form == DW_FORM_ref_addr || form == DW_FORM_ref_sig8 || form == DW_FORM_indirect ||
			   form == DW_FORM_ref_sup4 || form == DW_FORM_strp_sup || form == DW_FORM_ref_sup8 ||
			   form > DW_FORM_addrx4;
	if ((leads_to_name && leaves_unit) || attribute == DW_AT_dwo_name || attribute == DW_AT_GNU_dwo_name)
		return BORROWS_NAMES;
	return attribute == DW_AT_str_offsets_base ? INDEXES_NAMES : 0;
}

/* A unit's abbreviations show every form that its entries can have. */
static unsigned survey_forms(struct span section, uint64_t offset)
{
	unsigned traits = SURVEYED;
	struct cursor table = cursor_over(section.data, section.size, false);
	for (cursor_seek(&table, offset); cursor_uleb128(&table);) {
		cursor_uleb128(&table); /* the tag */
		cursor_u8(&table);	/* whether it has children */
		for (uint64_t name, form; (name = cursor_uleb128(&table)) | (form = cursor_uleb128(&table));) {
			if (form == DW_FORM_implicit_const)
				cursor_sleb128(&table);
			traits |= trait_of(name, form);
		}
	}
	return traits;
}

/* The unit's part of .debug_str_offsets, which follows a length and four more bytes. */
static struct span name_index(struct dwarf_search *search, Dwarf_Die *unit)
{
	struct span section = dwarf_search_section(search, ".debug_str_offsets");
	struct cursor table = cursor_over(section.data, section.size, false);
	cursor_seek(&table, die_number(unit, DW_AT_str_offsets_base, 0) - 8);
	struct cursor part = cursor_slice(&table, cursor_u32(&table));
	return (struct span){ part.start, cursor_left(&part) };
}

static void add_unit(struct dwarf_search *search, Dwarf_Die *die, uint64_t end, struct intmap *traits_by_table)
{
	struct searched_unit unit = { *die,
				      { die->addr, end - dwarf_dieoffset(die) },
				      .line_offset = die_number(die, DW_AT_stmt_list, UINT64_MAX) };
	Dwarf_Off table = 0;
	uint8_t offset_size = 0;
	dwarf_cu_die(die->cu, &(Dwarf_Die){ 0 }, NULL, &table, NULL, &offset_size, NULL, NULL);
	struct intmap_entry *traits = intmap_put(traits_by_table, table);
	traits->number = traits->number ?: survey_forms(dwarf_search_section(search, ".debug_abbrev"), table);
	if (!(traits->number & BORROWS_NAMES) && offset_size == 4)
		unit.names = traits->number & INDEXES_NAMES ? name_index(search, die) : unit.bytes;
	if (!unit.names.size && !open_unit(search, die, &unit.die))
		return;
	search->has_other_strings |= unit.die.addr != die->addr || search->file->shared;
	vector_push(&search->units, unit);
}

/* Listing every unit first also means that libdw changes nothing shared while threads each read their own. */
static void survey(struct dwarf_search *search)
{
	if (search->surveyed)
		return;
	search->surveyed = true;
	CLEANUP(intmap_deinit) struct intmap traits_by_table = { 0 };
	uint64_t section_size = dwarf_search_section(search, ".debug_info").size;
	Dwarf_Die die;
	for (uint64_t at = 0, next; debug_file_unit_from(search->file, at, &die, &next) && next <= section_size;
	     at = next)
		add_unit(search, &die, next, &traits_by_table);
}

/* --- Visiting units --- */

static bool can_use_needles(const struct dwarf_search *search)
{
	return !search->file->image->swap && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
}

struct batch {
	size_t first, end;
	bool borrows_names; /* reading such a unit makes libdw change what it keeps of others */
	instance_vector instances;
	die_vector entries;
};

struct sweep {
	struct dwarf_search *search;
	const char *name;
	void (*visit)(const struct sweep *sweep, Dwarf_Die *unit, struct batch *batch);
	bool with_inlined;
	instance_filter *wanted;
	const void *context;
	struct needle *needle;
	VECTOR(struct batch) batches;
};

static void sweep_deinit(struct sweep *sweep)
{
	vector_for_each(batch, &sweep->batches) {
		vector_deinit(&batch->instances);
		vector_deinit(&batch->entries);
	}
	vector_deinit(&sweep->batches);
	if (sweep->needle)
		needle_free(sweep->needle);
}

static void sweep_batch(const struct sweep *sweep, struct batch *batch)
{
	struct searched_unit *first = &sweep->search->units.items[batch->first],
			     *end = first + (batch->end - batch->first);
	for (struct searched_unit *unit = first; unit < end; unit++)
		if (!sweep->needle || batch->borrows_names || needle_is_in(sweep->needle, unit->names))
			sweep->visit(sweep, &unit->die, batch);
	debug_file_release_entries(sweep->search->file, first->bytes.data, end[-1].bytes.data + end[-1].bytes.size);
}

static void sweep_batch_on_thread(void *context, size_t index, unsigned thread)
{
	const struct sweep *sweep = context;
	if (!sweep->batches.items[index].borrows_names)
		sweep_batch(sweep, &sweep->batches.items[index]);
}

static void sweep_run(struct sweep *sweep)
{
	struct dwarf_search *search = sweep->search;
	survey(search);
	if (sweep->name && *sweep->name && can_use_needles(search))
		sweep->needle = needle_new(sweep->name, dwarf_search_section(search, ".debug_str"), false);
	size_t size = 0;
	for (size_t i = 0; i < search->units.count; i++) {
		bool borrows_names = !search->units.items[i].names.size;
		if (!i || size > BATCH_SIZE || borrows_names != vector_last(&sweep->batches)->borrows_names) {
			vector_push(&sweep->batches, (struct batch){ i, .borrows_names = borrows_names });
			size = 0;
		}
		vector_last(&sweep->batches)->end = i + 1;
		size += search->units.items[i].bytes.size;
	}
	parallel_for(sweep->batches.count, sweep_batch_on_thread, sweep);
	vector_for_each(batch, &sweep->batches)
		if (batch->borrows_names)
			sweep_batch(sweep, batch);
}

void dwarf_search_unit(const struct dwarf_search *search, Dwarf_Die *unit, bool with_inlined, instance_filter *wanted,
		       const void *context, instance_vector *instances)
{
	size_t first = instances->count;
	Dwarf_Die with_lines;
	instances_in_unit(unit, with_inlined, wanted, context, instances);
	if (instances->count > first && unit_with_lines(unit, &with_lines))
		instances_add_entries(search->file, &with_lines, instances, first);
}

static void visit_instances(const struct sweep *sweep, Dwarf_Die *unit, struct batch *batch)
{
	dwarf_search_unit(sweep->search, unit, sweep->with_inlined, sweep->wanted, sweep->context, &batch->instances);
}

void dwarf_search_instances(struct dwarf_search *search, const char *name, bool with_inlined, instance_filter *wanted,
			    const void *context, instance_vector *instances)
{
	CLEANUP(sweep_deinit) struct sweep sweep = { search, name, visit_instances, with_inlined, wanted, context };
	sweep_run(&sweep);
	vector_for_each(batch, &sweep.batches)
		vector_append(instances, batch->instances.items, batch->instances.count);
}

bool dwarf_search_may_hold(struct dwarf_search *search, bool (*is_wanted)(const char *context, const char *name),
			   const char *context)
{
	struct span section = dwarf_search_section(search, ".debug_str");
	for (struct cursor strings = cursor_over(section.data, section.size, false); cursor_left(&strings);)
		if (is_wanted(context, cursor_string(&strings)))
			return true;
	survey(search);
	return search->has_other_strings;
}

static void find_in_scope(const struct sweep *sweep, Dwarf_Die *scope, int nesting, die_vector *entries)
{
	die_for_each_child(child, scope) {
		if (dwarf_tag(child) == DW_TAG_namespace && nesting < DIE_MAX_DEPTH)
			find_in_scope(sweep, child, nesting + 1, entries);
		else if (sweep->wanted(child, NULL) && text_equal(dwarf_diename(child) ?: "", sweep->name))
			vector_push(entries, *child);
	}
}

static void visit_top_level(const struct sweep *sweep, Dwarf_Die *unit, struct batch *batch)
{
	find_in_scope(sweep, unit, 0, &batch->entries);
}

void dwarf_search_top_level(struct dwarf_search *search, const char *name, instance_filter *wanted, die_vector *entries)
{
	CLEANUP(sweep_deinit) struct sweep sweep = { search, name, visit_top_level, .wanted = wanted };
	sweep_run(&sweep);
	vector_for_each(batch, &sweep.batches)
		vector_append(entries, batch->entries.items, batch->entries.count);
}

/* The header of a unit's line table, which lists its files. Empty if the unit does not say where that is. */
static struct span line_header(struct span section, uint64_t offset)
{
	struct cursor table = cursor_over(section.data, section.size, false);
	cursor_seek(&table, offset);
	size_t offset_size = cursor_u32(&table) == UINT32_MAX ? 8 : 4;
	cursor_skip(&table, offset_size == 8 ? 8 : 0);
	cursor_skip(&table, cursor_u16(&table) >= 5 ? 2 : 0);
	struct cursor header = cursor_slice(&table, cursor_uint(&table, offset_size));
	return (struct span){ header.start, cursor_left(&header) };
}

static bool lists_file(struct line_table *table, const char *path)
{
	for (size_t i = 0; i < table->files.count; i++)
		if (source_path_matches(line_table_path(table, i), path))
			return true;
	return false;
}

void dwarf_search_units_using(struct dwarf_search *search, const char *path, die_vector *units)
{
	survey(search);
	if (!*text_basename(path))
		return;
	struct span lines = dwarf_search_section(search, ".debug_line");
	AUTO(needle_free)
	struct needle *needle = needle_new(text_basename(path), dwarf_search_section(search, ".debug_line_str"), true);
	vector_for_each(unit, &search->units) {
		struct span header =
			can_use_needles(search) ? line_header(lines, unit->line_offset) : (struct span){ 0 };
		if ((!header.size || needle_is_in(needle, header)) &&
		    lists_file(dwarf_search_lines(search, &unit->die), path))
			vector_push(units, unit->die);
	}
}
