/* A target's addresses: what lies at them, and how the kernel spells them. */
#include <inttypes.h>

#include "util/base/text.h"
#include "util/elf/disassembler.h"
#include "util/probe/spec.h"
#include "util/probe/target.h"

/* A few questions about symbols are cheaper to answer by search than by an index. */
enum {
	SEARCHES_BEFORE_INDEXING = 6
};

const struct target_symbol *target_symbol_named(const struct target *target, const char *name)
{
	const struct target_symbol *found = NULL;
	for (size_t i = target->symbols.count; i-- && !(found && found->is_global);) {
		const struct target_symbol *symbol = &target->symbols.items[i];
		if (text_equal(symbol->name, name))
			found = symbol;
	}
	return found;
}

/* --- Symbols by address --- */

static bool is_better_alias(const struct target_symbol *alias, const struct target_symbol *best)
{
	return !best || alias->is_global > best->is_global ||
	       (alias->is_global == best->is_global && strspn(alias->name, "_") < strspn(best->name, "_"));
}

/* Among the symbols that start last at or before the address. Without a size, one reaches to the next. */
static const struct target_symbol *covering(const struct sort_item *aliases, size_t count, bool is_last,
					    uint64_t address)
{
	const struct target_symbol *best = NULL;
	for (size_t i = 0; i < count; i++) {
		const struct target_symbol *alias = aliases[i].pointer;
		bool covers = alias->size ? address - alias->address < alias->size
					  : !is_last || address - alias->address < 4096;
		if (covers && is_better_alias(alias, best))
			best = alias;
	}
	return best;
}

static const struct target_symbol *search_function_at(const struct target *target, uint64_t address)
{
	auto_vector VECTOR(struct sort_item) aliases = { 0 };
	uint64_t start = 0;
	bool is_last = true;
	vector_for_each(symbol, &target->symbols) {
		is_last &= symbol->kind != SYMBOL_FUNCTION || symbol->address <= address;
		if (symbol->address - start > address - start || symbol->kind != SYMBOL_FUNCTION)
			continue;
		aliases.count = symbol->address == start ? aliases.count : 0;
		start = symbol->address;
		vector_push(&aliases, (struct sort_item){ start, .pointer = symbol });
	}
	return covering(aliases.items, aliases.count, is_last, address);
}

const struct target_symbol *target_function_at(struct target *target, uint64_t address)
{
	if (target->address_searches++ < SEARCHES_BEFORE_INDEXING)
		return search_function_at(target, address);
	if (!target->by_address.count) {
		vector_for_each(symbol, &target->symbols)
			if (symbol->kind == SYMBOL_FUNCTION)
				vector_push(&target->by_address,
					    (struct sort_item){ symbol->address, .pointer = symbol });
		sort_by_key(target->by_address.items, target->by_address.count);
	}
	const struct sort_item *items = target->by_address.items;
	size_t end = count_at_most(items, target->by_address.count, key, address), first = end;
	while (first && items[first - 1].key == items[end - 1].key)
		first--;
	return end ? covering(items + first, end - first, end == target->by_address.count, address) : NULL;
}

bool target_instance_at(struct target *target, uint64_t address, struct instance *instance)
{
	Dwarf_Die unit;
	return dwarf_search_unit_at(&target->debug, address, &unit) && instance_at(&unit, address, instance);
}

static const struct elf_section *section_at(const struct target *target, uint64_t address)
{
	vector_for_each(section, &target->code->sections)
		if (section->header.sh_flags & SHF_ALLOC && !(section->header.sh_flags & SHF_TLS) &&
		    address - section->header.sh_addr < section->header.sh_size)
			return section;
	return NULL;
}

bool target_holds_code(struct target *target, uint64_t address)
{
	if (!target->code)
		return target_function_at(target, address);
	const struct elf_section *section = section_at(target, address);
	return section && section->header.sh_flags & SHF_EXECINSTR;
}

const char *target_refuses(const struct target *target, uint64_t address)
{
	/* A module's start-up code can be probed ahead of loading it. */
	const struct elf_section *section =
		target->code && target->kind == TARGET_KERNEL ? section_at(target, address) : NULL;
	if (section && (text_after(section->name, ".init") || text_after(section->name, ".exit")))
		return "in code that the kernel frees once it has started";
	return NULL;
}

bool target_decode(struct target *target, uint64_t address, struct instruction *instruction)
{
	if (!target->disassembler)
		target->disassembler = disassembler_new(target->arch, SYNTAX_ATT);
	return target->disassembler && target->code &&
	       disassembler_decode(target->disassembler, elf_image_bytes_at(target->code, address), address,
				   instruction) &&
	       !text_equal(instruction->mnemonic, "(unknown)");
}

bool target_jumps(struct target *target, uint64_t address, uint64_t *destination)
{
	struct instruction instruction;
	if (!target_decode(target, address, &instruction) || instruction.flow != FLOW_JUMP || !instruction.has_target)
		return false;
	*destination = instruction.target;
	return true;
}

bool target_first_branch(struct target *target, const struct target_symbol *function, uint64_t *destination)
{
	struct instruction instruction;
	for (uint64_t offset = 0;
	     offset < function->size && target_decode(target, function->address + offset, &instruction);
	     offset += instruction.size) {
		if (instruction.flow != FLOW_NEXT) {
			*destination = instruction.target;
			return instruction.has_target;
		}
	}
	return false;
}

struct error *target_check_instruction(struct target *target, uint64_t address)
{
	const struct target_symbol *symbol = target_function_at(target, address);
	/* The kernel checks its own code. */
	if (!symbol || target->kind != TARGET_USER)
		return NULL;
	uint64_t wanted = address - symbol->address, offset = 0;
	struct instruction instruction = { 0 };
	for (; offset < wanted; offset += instruction.size)
		if (!target_decode(target, symbol->address + offset, &instruction))
			return NULL;
	if (offset == wanted)
		return NULL;
	return probe_error(EILSEQ,
			   "%s+%" PRIu64
			   " is inside an instruction, where a probe would corrupt the program: the nearest "
			   "start at +%" PRIu64 " and +%" PRIu64,
			   symbol->name, wanted, offset - instruction.size, offset);
}

/* --- The kernel's spelling --- */

static const struct target_symbol *kernel_text(struct target *target)
{
	if (!target->text && target->kind == TARGET_KERNEL && !target->kallsyms.hidden)
		target->text = target_symbol_named(target, "_text");
	return target->text;
}

uint64_t target_own_address(struct target *target, uint64_t address)
{
	if (target->kind != TARGET_KERNEL || !target->is_running || !target->code || !kernel_text(target))
		return address;
	CLEANUP(kallsyms_deinit) struct kallsyms running = { 0 };
	const struct kallsyms_entry *text =
		error_discard(kallsyms_read(&running, RUNNING_KALLSYMS)) ? NULL : kallsyms_find(&running, "_text");
	return text && text->address ? address - text->address + target->text->address : address;
}

/* The kernel takes the first symbol of a name, or refuses the name, so only unique ones will do. */
static bool is_unique(struct target *target, const struct target_symbol *symbol)
{
	unsigned uses = 0;
	if (target->name_searches++ < SEARCHES_BEFORE_INDEXING) {
		vector_for_each(other, &target->symbols)
			uses += *other->name == *symbol->name && text_equal(other->name, symbol->name);
		return uses == 1;
	}
	for (size_t i = target->name_uses.count ? target->symbols.count : 0; i < target->symbols.count; i++) {
		const char *name = target->symbols.items[i].name;
		uint32_t id = interner_add(&target->names, name, strlen(name));
		vector_extend_to(&target->name_uses, id + 1);
		target->name_uses.items[id]++;
	}
	return target->name_uses.items[interner_find(&target->names, symbol->name, strlen(symbol->name))] == 1;
}

/* A symbol from which the kernel can count to the address: `nearest`, if its name is its own. */
static const struct target_symbol *anchor_for(struct target *target, uint64_t address,
					      const struct target_symbol *nearest)
{
	const struct target_symbol *text = kernel_text(target), *best = NULL;
	if (text && target->is_running)
		return text;
	if (nearest && is_unique(target, nearest))
		return nearest;
	if (text || !nearest || target->kallsyms.hidden)
		return text;
	vector_for_each(symbol, &target->symbols)
		if (symbol->section == nearest->section && symbol->address <= address &&
		    (!best || symbol->address > best->address) && is_unique(target, symbol))
			best = symbol;
	return best;
}

static const char *spell_user_place(struct target *target, uint64_t address, uint64_t semaphore)
{
	uint64_t offset, counter;
	if (!elf_image_address_to_offset(target->code, address, &offset))
		return NULL;
	if (semaphore && elf_image_address_to_offset(target->code, semaphore, &counter))
		return arena_printf(&target->arena, "%s:%#" PRIx64 "(%#" PRIx64 ")", target->name, offset, counter);
	return arena_printf(&target->arena, "%s:%#" PRIx64, target->name, offset);
}

const char *target_spell_place(struct target *target, uint64_t address, uint64_t semaphore)
{
	if (target->kind == TARGET_USER)
		return spell_user_place(target, address, semaphore);
	const struct target_symbol *anchor = anchor_for(target, address, target_function_at(target, address));
	bool in_module = target->kind == TARGET_MODULE;
	return anchor ? arena_printf(&target->arena, "%s%s%s+%" PRIu64, in_module ? target->name : "",
				     in_module ? ":" : "", anchor->name, address - anchor->address)
		      : NULL;
}

/* A symbol of that name in the running kernel, outside the target. */
static const struct kallsyms_entry *find_elsewhere(struct target *target, const char *name)
{
	if (target->is_running && !target->kallsyms.entries.count)
		error_discard(kallsyms_read(&target->kallsyms, RUNNING_KALLSYMS));
	vector_for_each(entry, &target->kallsyms.entries)
		if (text_equal(entry->name, name) &&
		    !text_equal(entry->module ?: "", target->kind == TARGET_MODULE ? target->name : ""))
			return entry;
	return NULL;
}

const char *target_module_with(struct target *target, const char *function)
{
	const struct kallsyms_entry *entry = target->kind == TARGET_USER ? NULL : find_elsewhere(target, function);
	return entry ? entry->module : NULL;
}

bool target_slot_of(struct target *target, const char *name, uint64_t *slot)
{
	struct elf_image *image = target->code;
	if (target->kind != TARGET_USER)
		return false;
	struct elf_symbols symbols = elf_image_symbols(image, elf_image_section_of_type(image, SHT_DYNSYM));
	Elf_Data *table = elf_image_table(image, elf_image_section(image, ".rela.dyn"));
	unsigned wanted = image->machine == EM_AARCH64 ? R_AARCH64_GLOB_DAT : R_X86_64_GLOB_DAT;
	GElf_Rela relocation;
	struct elf_symbol symbol;
	for (size_t i = 0; table && elf_relocation_get(table, i, &relocation); i++) {
		*slot = relocation.r_offset;
		if (GELF_R_TYPE(relocation.r_info) == wanted &&
		    elf_symbols_get(&symbols, GELF_R_SYM(relocation.r_info), &symbol) && text_equal(symbol.name, name))
			return true;
	}
	return false;
}

const char *target_spell_data(struct target *target, uint64_t address, uint64_t probe_address)
{
	uint64_t offset;
	/* The kernel counts from where the start of the file would be if all of it were mapped like the probed code. */
	if (target->kind == TARGET_USER)
		return elf_image_address_to_offset(target->code, probe_address, &offset)
			       ? arena_printf(&target->arena, "@+%#" PRIx64, address - (probe_address - offset))
			       : NULL;
	const struct elf_section *section = target->code ? section_at(target, address) : NULL;
	if (target->code && (!section || strstr(section->name, "percpu")))
		return NULL;
	const struct target_symbol *nearest = NULL;
	vector_for_each(symbol, &target->symbols)
		if (symbol->address <= address && (!section || symbol->address >= section->header.sh_addr) &&
		    (!nearest || symbol->address > nearest->address))
			nearest = symbol;
	const struct target_symbol *anchor = anchor_for(target, address, nearest);
	/* The syntax for data has no way to name a module. */
	if (!anchor || (target->kind == TARGET_MODULE && find_elsewhere(target, anchor->name)))
		return NULL;
	int64_t distance = (int64_t)(address - anchor->address);
	return distance ? arena_printf(&target->arena, "@%s%+" PRId64, anchor->name, distance)
			: arena_printf(&target->arena, "@%s", anchor->name);
}

bool target_parse_code(struct target *target, const char *place, uint64_t *address)
{
	uint64_t offset = 0;
	if (text_to_u64(place, &offset)) {
		*address = target_own_address(target, offset);
		return target->kind != TARGET_USER || elf_image_offset_to_address(target->code, offset, address);
	}
	const char *plus = strchr(place, '+');
	auto_free char *name = xstrndup(place, strcspn(place, "+"));
	const struct target_symbol *symbol = target_symbol_named(target, name);
	if (!symbol || (plus && !text_to_u64(plus + 1, &offset)) || target->kallsyms.hidden)
		return false;
	*address = symbol->address + offset;
	return true;
}

bool target_frame_address(void *source, uint64_t address, struct symbolic_value *value)
{
	struct target *target = source;
	if (!target->eh_frame && target->code->type != ET_REL)
		target->eh_frame = dwarf_getcfi_elf(target->code->elf);
	auto_free Dwarf_Frame *frame = NULL;
	Dwarf_Op *operations;
	size_t count;
	if ((dwarf_cfi_addrframe(target->eh_frame, address, &frame) &&
	     dwarf_cfi_addrframe(dwarf_getcfi(target->debug.file->dwarf), address, &frame)) ||
	    dwarf_frame_cfa(frame, &operations, &count))
		return false;
	struct location location;
	location_evaluate(operations, count, NULL, &(struct location_context){ 0 }, &location);
	*value = location.pieces[0].value;
	return location.count == 1 && location.pieces[0].kind == PIECE_IN_MEMORY;
}
