#include "util/elf/symbols.h"

#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/elf/demangle.h"
#include "util/elf/plt.h"

/* The ELF tables of one binary, and their useful entries in address order. */
struct candidates {
	struct elf_symbols full, dynamic;
	VECTOR(struct sort_item) order; /* `number` counts through `full` and on through `dynamic` */
};

static struct elf_symbol candidate(const struct candidates *candidates, size_t number)
{
	struct elf_symbol symbol = { .name = "" };
	if (number < candidates->full.count)
		elf_symbols_get(&candidates->full, number, &symbol);
	else
		elf_symbols_get(&candidates->dynamic, number - candidates->full.count, &symbol);
	return symbol;
}

static bool names_a_place(const struct elf_symbol *symbol)
{
	if (!symbol->section || !(symbol->section->header.sh_flags & SHF_ALLOC))
		return false;
	if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC || symbol->type == STT_OBJECT)
		return true;
	/* Labels name assembly code, except for the assembler's own: $x, $d, .L1. */
	return symbol->type == STT_NOTYPE && (symbol->section->header.sh_flags & SHF_EXECINSTR) && symbol->name[0] &&
	       symbol->name[0] != '$' && !text_after(symbol->name, ".L") && !text_after(symbol->name, ".annobin");
}

/* The variants of a constructor or destructor differ in one digit, and demangle alike. */
static bool are_variants(const char *a, const char *b)
{
	size_t same = 0;
	while (a[same] && a[same] == b[same])
		same++;
	return same && a[same] && b[same] && (a[same - 1] == 'C' || a[same - 1] == 'D') &&
	       text_equal(a + same + 1, b + same + 1);
}

static bool reads_better(const char *raw, const char *raw_rival)
{
	if (name_is_mangled(raw) && are_variants(raw, raw_rival))
		return false;
	auto_free char *demangled = demangle(raw), *demangled_rival = demangle(raw_rival);
	const char *name = demangled ?: raw, *rival = demangled_rival ?: raw_rival;
	size_t underscores = strspn(name, "_"), rival_underscores = strspn(rival, "_");
	return underscores != rival_underscores ? underscores < rival_underscores : strlen(name) > strlen(rival);
}

static int standing(const struct elf_symbol *symbol)
{
	return (symbol->size != 0) << 3 | (symbol->type != STT_NOTYPE) << 2 | (symbol->binding != STB_WEAK) << 1 |
	       (symbol->binding == STB_GLOBAL);
}

/* Steps over the symbols at one address, and gives the one that upstream would show. */
static struct elf_symbol choose_alias(const struct candidates *candidates, size_t *next)
{
	const struct sort_item *order = candidates->order.items;
	struct elf_symbol best = candidate(candidates, order[*next].number);
	while (++*next < candidates->order.count && order[*next].key == best.address) {
		struct elf_symbol alias = candidate(candidates, order[*next].number);
		int lead = standing(&alias) - standing(&best);
		if (lead > 0 || (lead == 0 && reads_better(alias.name, best.name)))
			best = alias;
	}
	return best;
}

static void add_at_address(struct symbol_table *table, const struct symbol_source *source, uint64_t address,
			   uint64_t size, const char *name)
{
	uint64_t offset = address + source->slide;
	if (source->by_address || elf_image_address_to_offset(source->code, address, &offset))
		symbol_table_add(table, offset, size, name);
}

static void add_candidates(struct symbol_table *table, const struct symbol_source *source,
			   const struct candidates *candidates)
{
	size_t count = candidates->order.count;
	uint64_t covered_to = 0;
	for (size_t next = 0; next < count;) {
		struct elf_symbol symbol = choose_alias(candidates, &next);
		if (symbol.size) {
			covered_to = MAX(covered_to, symbol.address + symbol.size);
		} else {
			/* A label runs to the next symbol, but only a full table shows where that is. */
			const GElf_Shdr *section = &symbol.section->header;
			uint64_t end = section->sh_addr + section->sh_size;
			if (next < count)
				end = MIN(end, candidates->order.items[next].key);
			if (symbol.address < covered_to || symbol.address >= end)
				continue;
			symbol.size = candidates->full.count ? end - symbol.address : 1;
		}
		add_at_address(table, source, symbol.address, symbol.size, symbol.name);
	}
}

/* Lower for the name that a caller is likelier to have written: strchr, not index; cosf, not __cosf or cosf32x. */
static size_t obscurity(const struct elf_symbol *symbol)
{
	return strspn(symbol->name, "_") << 17 | (symbol->binding == STB_WEAK) << 16 | strcspn(symbol->name, "@");
}

/* A stub for an indirect function knows only the address of the resolver. */
static const char *indirect_function_at(const struct candidates *candidates, uint64_t address)
{
	const struct sort_item *order = candidates->order.items;
	struct elf_symbol best = { 0 };
	for (size_t i = count_at_most(order, candidates->order.count, key, address);
	     i && order[i - 1].key == address;) {
		struct elf_symbol symbol = candidate(candidates, order[--i].number);
		if (symbol.type == STT_GNU_IFUNC && (!best.name || obscurity(&symbol) < obscurity(&best)))
			best = symbol;
	}
	return best.name;
}

static void add_plt_stubs(struct symbol_table *table, const struct symbol_source *source,
			  const struct candidates *candidates)
{
	auto_vector plt_stub_vector stubs = { 0 };
	plt_find_stubs(source->code, &stubs);
	vector_for_each(stub, &stubs) {
		const char *callee = stub->callee ?: indirect_function_at(candidates, stub->resolver);
		if (!callee)
			continue;
		size_t length = strcspn(callee, "@");
		char *name = arena_alloc(&table->names, length + sizeof("@plt"));
		memcpy(mempcpy(name, callee, length), "@plt", sizeof("@plt"));
		add_at_address(table, source, stub->address, stub->size, name);
	}
}

void symbol_table_read_elf(struct symbol_table *table, const struct symbol_source *source)
{
	struct candidates candidates = { 0 };
	if (source->names)
		candidates.full =
			elf_image_symbols(source->names, elf_image_section_of_type(source->names, SHT_SYMTAB));
	if (!candidates.full.count || source->names_are_partial)
		candidates.dynamic =
			elf_image_symbols(source->code, elf_image_section_of_type(source->code, SHT_DYNSYM));

	size_t total = candidates.full.count + candidates.dynamic.count;
	vector_reserve(&candidates.order, total);
	for (size_t number = 0; number < total; number++) {
		struct elf_symbol symbol = candidate(&candidates, number);
		if (names_a_place(&symbol))
			vector_push(&candidates.order, (struct sort_item){ .key = symbol.address, .number = number });
	}
	sort_by_key(candidates.order.items, candidates.order.count);

	vector_reserve(&table->symbols, total);
	vector_reserve(&table->index, total);
	add_candidates(table, source, &candidates);
	if (!source->by_address)
		add_plt_stubs(table, source, &candidates);
	symbol_table_seal(table);
	vector_deinit(&candidates.order);
}
