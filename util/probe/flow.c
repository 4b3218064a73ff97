#include "util/probe/flow.h"

#include "util/base/text.h"
#include "util/elf/disassembler.h"

struct step {
	uint64_t address, destination;
	enum instruction_flow flow;
	bool has_destination;
	bool is_destination;
	unsigned last_walk;
};

/* The instructions of one out-of-line function. */
struct flow_graph {
	const struct target_symbol *function;
	VECTOR(struct step) steps;
	unsigned walks;
};

typedef VECTOR(struct step *) step_vector;

static void flow_graph_deinit(struct flow_graph *graph)
{
	vector_deinit(&graph->steps);
}

/* The step that runs first from an address of the function, or NULL. */
static struct step *step_at(const struct flow_graph *graph, uint64_t address)
{
	size_t before = count_at_most(graph->steps.items, graph->steps.count, address, address - 1);
	return before < graph->steps.count && address >= graph->function->address ? &graph->steps.items[before] : NULL;
}

static bool falls_through(const struct step *step)
{
	return step->flow != FLOW_JUMP && step->flow != FLOW_RETURN;
}

/* The graph is empty if there is no function, or if any instruction is unknown. */
static void flow_graph_read(struct flow_graph *graph, struct target *target, const struct target_symbol *function)
{
	graph->function = function;
	graph->steps.count = 0;
	struct instruction instruction;
	for (uint64_t offset = 0; function && offset < function->size; offset += instruction.size) {
		uint64_t at = function->address + offset;
		if (!target_decode(target, at, &instruction)) {
			graph->steps.count = 0;
			return;
		}
		if (text_after(instruction.mnemonic, "nop") && graph->steps.count &&
		    !falls_through(vector_last(&graph->steps)))
			continue; /* padding, which would seem to be reached through a table */
		vector_push(&graph->steps, (struct step){ at, instruction.target, instruction.flow,
							  instruction.has_target && instruction.flow != FLOW_CALL });
	}
	vector_for_each(step, &graph->steps) {
		struct step *destination = step->has_destination ? step_at(graph, step->destination) : NULL;
		if (destination)
			destination->is_destination = true;
	}
}

/* Marks, with a new walk's number, what can be reached from the function's start without going on from `barrier`. */
static void walk(struct flow_graph *graph, const range_index *ranges, const range_index *barrier)
{
	auto_vector step_vector pending = { 0 };
	vector_push(&pending, graph->steps.count ? graph->steps.items : NULL);
	graph->walks++;
	for (bool took_table[2] = { 0 }; pending.count;) {
		struct step *step = vector_pop(&pending);
		if (!step || step->last_walk == graph->walks)
			continue;
		step->last_walk = graph->walks;
		if (range_index_find(barrier, step->address))
			continue;
		if (falls_through(step) && step < vector_last(&graph->steps))
			vector_push(&pending, step + 1);
		if (step->has_destination)
			vector_push(&pending, step_at(graph, step->destination));
		bool inside = range_index_find(ranges, step->address);
		if (step->flow != FLOW_JUMP || step->has_destination || took_table[inside])
			continue;
		/* A jump through a table may reach what nothing else leads to, on its own side of the ranges. */
		took_table[inside] = true;
		for (struct step *other = graph->steps.items + 1; other <= vector_last(&graph->steps); other++)
			if (!falls_through(other - 1) && !other->is_destination &&
			    !!range_index_find(ranges, other->address) == inside)
				vector_push(&pending, other);
	}
}

static void list_reached(const struct flow_graph *graph, const range_index *ranges, step_vector *reached)
{
	vector_for_each(step, &graph->steps)
		if (step->last_walk == graph->walks && range_index_find(ranges, step->address))
			vector_push(reached, step);
}

/* Of the ways into the ranges, the one that the most of them lies behind, or NULL. */
static const struct step *main_entry(struct flow_graph *graph, const range_index *ranges, const step_vector *entries)
{
	const struct step *best = NULL;
	size_t least_bypassed = SIZE_MAX;
	vector_for_each(entry, entries) {
		auto_vector range_index barrier = { 0 };
		auto_vector step_vector bypassed = { 0 };
		range_index_add(&barrier, (*entry)->address, (*entry)->address + 1, 0);
		range_index_seal(&barrier);
		walk(graph, ranges, &barrier);
		list_reached(graph, ranges, &bypassed);
		if (bypassed.count < least_bypassed) {
			least_bypassed = bypassed.count;
			best = *entry;
		}
	}
	return best;
}

static bool is_same_statement(struct line_table *table, const struct step *a, const struct step *b)
{
	const struct line_row *left = line_table_find(table, a->address), *right = line_table_find(table, b->address);
	return left && right && left->line && left->line == right->line && left->column == right->column;
}

/* Gives the ranges of a site's copy, and makes the graph that of the function around it. */
static void read_copy(struct flow_graph *graph, struct target *target, const struct site *site, range_index *ranges)
{
	/* Control comes to a cold part from outside its symbol. */
	const struct target_symbol *function =
		site->symbol && !strstr(site->symbol->name, ".cold") ? site->symbol : NULL;
	if (graph->function != function)
		flow_graph_read(graph, target, function);
	debug_file_add_ranges(target->debug.file, &(Dwarf_Die){ site->instance.die.addr, site->instance.die.cu },
			      ranges, 0);
	range_index_seal(ranges);
}

void flow_settle_entries(struct target *target, site_vector *copies)
{
	CLEANUP(flow_graph_deinit) struct flow_graph graph = { 0 };
	for (size_t i = 0, count = copies->count; i < count; i++) {
		struct site copy = copies->items[i];
		if (!copy.instance.entry_is_a_guess)
			continue;
		auto_vector range_index ranges = { 0 };
		auto_vector step_vector entries = { 0 };
		read_copy(&graph, target, &copy, &ranges);
		walk(&graph, &ranges, &ranges);
		list_reached(&graph, &ranges, &entries);
		const struct step *best = main_entry(&graph, &ranges, &entries);
		/* The other ways in are mostly instructions that were moved ahead of the call. */
		vector_for_each(entry, &entries) {
			copy.point.address = copy.instance.entry.address = (*entry)->address;
			if (*entry == best)
				copies->items[i] = copy;
			else if (is_same_statement(dwarf_search_lines(&target->debug, &copy.instance.function), *entry,
						   best))
				vector_push(copies, copy);
		}
	}
}

static bool is_same_line(const struct site *a, const struct site *b)
{
	return a->instance.die.addr == b->instance.die.addr && a->line == b->line && a->symbol == b->symbol;
}

/* Appends those of a line's sites at which control can come to it first. */
static void keep_arrivals(struct flow_graph *graph, struct target *target, const struct site *first,
			  const struct site *end, site_vector *sites)
{
	auto_vector range_index ranges = { 0 }, starts = { 0 };
	read_copy(graph, target, first, &ranges);
	for (const struct site *site = first; site < end; site++)
		if (is_same_line(site, first))
			range_index_add(&starts, site->point.address, site->point.address + 1, 0);
	range_index_seal(&starts);
	walk(graph, &ranges, &starts);
	size_t before = sites->count;
	for (const struct site *site = first; site < end; site++) {
		const struct step *step = is_same_line(site, first) ? step_at(graph, site->point.address) : NULL;
		if (step && step->last_walk == graph->walks)
			vector_push(sites, *site);
	}
	if (sites->count == before)
		vector_push(sites, *first);
}

void flow_settle_lines(struct target *target, site_vector *sites)
{
	CLEANUP(flow_graph_deinit) struct flow_graph graph = { 0 };
	auto_vector site_vector all = *sites;
	*sites = (site_vector){ 0 };
	vector_for_each(site, &all) {
		if (site->may_be_copy)
			continue;
		const struct site *end = site + 1;
		for (const struct site *other = end; other <= vector_last(&all) && other->symbol == site->symbol;
		     other++)
			if (other->may_be_copy && is_same_line(other, site))
				end = other + 1;
		if (end == site + 1)
			vector_push(sites, *site);
		else
			keep_arrivals(&graph, target, site, end, sites);
	}
}
