/* Three indexes, each built when an address first falls in it: units, a unit's functions, a function's calls. */
#include "util/dwarf/source.h"

#include <dwarf.h>

#include "util/base/parallel.h"
#include "util/dwarf/die.h"
#include "util/dwarf/lines.h"
#include "util/dwarf/qualify.h"
#include "util/dwarf/walk.h"

enum {
	BYTES_PER_LANE = 1 << 20,
	MOST_LANES = 8,
};

/* An inlined call. */
struct call {
	Dwarf_Die die;
	uint32_t caller; /* the call that it lies in, or NO_ID */
	uint32_t depth;	 /* 1 for a call made by the function itself */
	const char *name;
	const struct source_chain *without_lines;
	const char *file; /* where it is made, once `placed` */
	uint32_t line;
	bool placed;
};

struct function {
	VECTOR(struct call) calls; /* callers first, so that the innermost wins in the index */
	range_index calls_by_address;
};

enum search_depth {
	NOT_SEARCHED,
	SEARCHED_NAMESPACES, /* where nearly all functions are */
	SEARCHED_EVERYWHERE, /* also in types and in other functions */
};

struct unit {
	Dwarf_Die die;
	Dwarf_Die full; /* in the .dwo file, if there is one */
	enum search_depth searched;
	struct intmap functions; /* by the entry's address */
	range_index functions_by_address;
	bool read_lines;
	struct line_table lines;
};

/* libdw serves one thread at a time, so the units of a large binary are dealt out among several handles. */
struct lane {
	pthread_mutex_t lock; /* for all below */
	struct source *source;
	struct debug_file *file; /* opened on first use */
	struct intmap units;	 /* by offset */
	struct qualifier qualifier;
	struct arena arena;
};

struct source {
	struct binary *binary;
	atomic_bool warned;
	size_t lane_count;
	struct lane lanes[];
};

static void warn(struct source *source, const char *loss, struct error *error)
{
	if (!error)
		return;
	(atomic_exchange(&source->warned, true) ? log_verbose : log_warning)(
		"%s lacks some %s: %s", source->binary->identity.path, loss, error->message);
	error_free(error);
}

static bool open_lane(struct lane *lane)
{
	struct binary *binary = lane->source->binary;
	if (!lane->file)
		warn(lane->source, "inlined functions and lines",
		     debug_file_open(binary_debug_image(binary), binary_shared_debug_image(binary), DEBUG_FUNCTIONS,
				     &lane->file));
	return lane->file;
}

static void *source_new(struct binary *binary)
{
	struct elf_image *image = binary_debug_image(binary);
	const struct elf_section *entries = image ? elf_image_section(image, ".debug_info") : NULL;
	if (!entries)
		return NULL;
	size_t most = parallel_width() > 1 ? MOST_LANES : 1,
	       count = MIN(1 + entries->header.sh_size / BYTES_PER_LANE, most);
	struct source *source = xcalloc(1, sizeof(*source) + count * sizeof(*source->lanes));
	source->binary = binary;
	source->lane_count = count;
	for (size_t i = 0; i < count; i++)
		source->lanes[i] = (struct lane){ PTHREAD_MUTEX_INITIALIZER, source, .qualifier.binary = binary };
	if (!open_lane(source->lanes))
		free(take_pointer(source));
	return source;
}

static void unit_deinit(struct unit *unit)
{
	intmap_for_each(entry, &unit->functions) {
		struct function *function = entry->pointer;
		vector_deinit(&function->calls);
		vector_deinit(&function->calls_by_address);
	}
	intmap_deinit(&unit->functions);
	vector_deinit(&unit->functions_by_address);
	line_table_deinit(&unit->lines);
}

static void source_free(void *data)
{
	struct source *source = data;
	array_for_each(lane, source->lanes, source->lane_count) {
		intmap_for_each(entry, &lane->units)
			unit_deinit(entry->pointer);
		intmap_deinit(&lane->units);
		qualifier_deinit(&lane->qualifier);
		arena_deinit(&lane->arena);
		debug_file_close(lane->file);
	}
	free(source);
}

static bool find_unit(struct source *source, uint64_t address, uint64_t *offset)
{
	if (debug_file_listed_unit(source->lanes->file, address, offset))
		return true;
	LOCK_SCOPE(&source->lanes->lock);
	return debug_file_find_unit(source->lanes->file, address, offset);
}

static struct unit *unit_from(struct lane *lane, uint64_t offset)
{
	struct unit *unit = intmap_get(&lane->units, offset);
	Dwarf_Die die;
	if (unit || !open_lane(lane) || !debug_file_reach_unit(lane->file, offset, &die))
		return unit;
	unit = intmap_put(&lane->units, offset)->pointer = arena_new(&lane->arena, struct unit);
	unit->die = die;
	warn(lane->source, "inlined functions", debug_file_full_unit(lane->file, &unit->die, &unit->full));
	return unit;
}

/* One of the two is being indexed. */
struct indexing {
	const struct debug_file *file;
	struct unit *unit;
	struct function *function;
};

static bool index_function(void *context, Dwarf_Die *entry, int tag, uint32_t *unused)
{
	const struct indexing *indexing = context;
	struct unit *unit = indexing->unit;
	if (tag == DW_TAG_subprogram)
		debug_file_add_ranges(indexing->file, entry, &unit->functions_by_address, (uintptr_t)entry->addr);
	return tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       (unit->searched == SEARCHED_EVERYWHERE && tag != DW_TAG_inlined_subroutine);
}

static bool index_call(void *context, Dwarf_Die *entry, int tag, uint32_t *caller)
{
	if (tag != DW_TAG_inlined_subroutine)
		return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
	const struct indexing *indexing = context;
	struct function *function = indexing->function;
	uint32_t depth = *caller == NO_ID ? 1 : function->calls.items[*caller].depth + 1;
	vector_push(&function->calls, (struct call){ *entry, *caller, depth });
	*caller = function->calls.count - 1;
	debug_file_add_ranges(indexing->file, entry, &function->calls_by_address, *caller);
	return true;
}

static struct function *function_at(struct lane *lane, struct unit *unit, uint64_t address)
{
	const struct range *range;
	while (!(range = range_index_find(&unit->functions_by_address, address))) {
		if (unit->searched == SEARCHED_EVERYWHERE)
			return NULL;
		unit->searched++;
		unit->functions_by_address.count = 0;
		walk_entries(&unit->full, index_function, &(struct indexing){ lane->file, .unit = unit }, 0);
		range_index_seal(&unit->functions_by_address);
	}
	struct intmap_entry *entry = intmap_put(&unit->functions, range->value);
	if (!entry->pointer) {
		struct function *function = entry->pointer = arena_new(&lane->arena, struct function);
		Dwarf_Die die = { .addr = (void *)range->value, .cu = unit->full.cu };
		walk_entries(&die, index_call, &(struct indexing){ lane->file, .function = function }, NO_ID);
		range_index_seal(&function->calls_by_address);
	}
	return entry->pointer;
}

static struct call *caller_of(struct function *function, const struct call *call)
{
	return call->caller == NO_ID ? NULL : &function->calls.items[call->caller];
}

static struct source_chain *chain_from(struct lane *lane, struct function *function, struct call *innermost,
				       uint64_t unit_offset)
{
	uint32_t count = innermost ? innermost->depth + 1 : 1;
	struct source_chain *chain = arena_zalloc(&lane->arena, sizeof(*chain) + count * sizeof(*chain->frames));
	chain->count = count;
	struct source_frame *frame = chain->frames;
	for (struct call *call = innermost; call; call = caller_of(function, call), frame++) {
		if (!call->name)
			call->name = qualifier_name(&lane->qualifier, &call->die) ?: "??";
		frame->function = call->name;
		/* Offsets repeat from one .dwo file to the next. */
		frame->instance = unit_offset << 32 | dwarf_cuoffset(&call->die);
	}
	return chain;
}

static struct source_chain *chain_with_lines(struct lane *lane, struct unit *unit, struct function *function,
					     struct call *innermost, uint64_t address)
{
	if (!unit->read_lines)
		warn(lane->source, "lines", line_table_read(&unit->lines, lane->file, &unit->die));
	unit->read_lines = true;
	const struct line_row *row = line_table_find(&unit->lines, address);
	if (!row && !innermost)
		return NULL;
	struct source_chain *chain = chain_from(lane, function, innermost, dwarf_dieoffset(&unit->die));
	struct source_frame *frame = chain->frames;
	if (row) {
		frame->file = line_table_path(&unit->lines, row->file);
		frame->line = row->line;
	}
	for (struct call *call = innermost; call; call = caller_of(function, call)) {
		if (!call->placed) {
			call->file =
				line_table_path(&unit->lines, die_own_number(&call->die, DW_AT_call_file, UINT64_MAX));
			call->line = die_own_number(&call->die, DW_AT_call_line, 0);
			call->placed = true;
		}
		frame++;
		frame->file = call->file;
		frame->line = call->line;
	}
	return chain;
}

static struct source *source_of(struct binary *binary)
{
	return binary_attachment(binary, BINARY_SLOT_SOURCE, source_new, source_free);
}

void source_prepare(struct binary *binary, enum source_detail detail)
{
	if (detail == SOURCE_LINES && binary_debug_image(binary))
		debug_file_inflate(binary_debug_image(binary), DEBUG_FUNCTIONS, true);
	source_of(binary);
}

const struct source_chain *source_find(struct binary *binary, uint64_t offset, enum source_detail detail)
{
	uint64_t address, unit_offset;
	struct source *source = binary_link_address(binary, offset, &address) ? source_of(binary) : NULL;
	if (!source || !find_unit(source, address, &unit_offset))
		return NULL;

	struct lane *lane = &source->lanes[hash_word(unit_offset) % source->lane_count];
	LOCK_SCOPE(&lane->lock);
	struct unit *unit = unit_from(lane, unit_offset);
	if (!unit)
		return NULL;
	struct function *function = function_at(lane, unit, address);
	const struct range *range = function ? range_index_find(&function->calls_by_address, address) : NULL;
	struct call *innermost = range ? &function->calls.items[range->value] : NULL;
	if (detail == SOURCE_LINES)
		return chain_with_lines(lane, unit, function, innermost, address);
	if (innermost && !innermost->without_lines)
		innermost->without_lines = chain_from(lane, function, innermost, dwarf_dieoffset(&unit->die));
	return innermost ? innermost->without_lines : NULL;
}
