#include "util/dwarf/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "util/base/hash.h"
#include "util/base/memory.h"
#include "util/base/outbuf.h"
#include "util/elf/image.h"

enum {
	LONGEST_EXPRESSION = 64,
	/* How far a row is taken to reach, so that neighbouring samples share one look-up. */
	BLOCK_SHIFT = 6,
};

/* Addresses that have one row. */
struct known_range {
	uint64_t start, end;
	const struct cfi_row *row;
	const struct known_range *next;
};

struct cfi_table {
	pthread_mutex_t lock; /* libdw has none */
	struct elf_image *image;
	const struct arch *arch;

	Elf *elf;
	Dwarf_CFI *eh_frame;
	bool tried_debug_frame;
	struct outbuf wrapper;
	Elf *wrapper_elf;
	Dwarf *wrapper_dwarf;

	struct intmap blocks; /* the known ranges that start in each block of addresses */
	/* A large program has a few hundred distinct rows, and sharing them keeps them in the CPU's cache. */
	struct interner rows, parts;
	struct arena arena;
};

static void *table_create(struct binary *binary)
{
	struct cfi_table *table = xnew(struct cfi_table);
	pthread_mutex_init(&table->lock, NULL);
	struct elf_image *image = binary_image(binary);
	if (!image || image->swap || image->type == ET_REL)
		return table;
	table->image = image;
	table->arch = arch_by_elf_machine(image->machine);
	table->elf = elf_memory((char *)image->bytes.data, image->bytes.size);
	table->eh_frame = table->elf ? dwarf_getcfi_elf(table->elf) : NULL;
	return table;
}

static void table_destroy(void *data)
{
	struct cfi_table *table = data;
	dwarf_cfi_end(table->eh_frame);
	elf_end(table->elf);
	dwarf_end(table->wrapper_dwarf);
	elf_end(table->wrapper_elf);
	outbuf_deinit(&table->wrapper);
	intmap_deinit(&table->blocks);
	interner_deinit(&table->rows);
	interner_deinit(&table->parts);
	arena_deinit(&table->arena);
	pthread_mutex_destroy(&table->lock);
	free(table);
}

static struct cfi_table *table_of(struct binary *binary)
{
	return binary_attachment(binary, BINARY_SLOT_CFI, table_create, table_destroy);
}

/* --- .debug_frame --- */

#define DEFINE_WRAP(bits)                                                                                              \
	static void wrap##bits(struct outbuf *out, const struct elf_image *image, struct span frames)                  \
	{                                                                                                              \
		struct wrapper {                                                                                       \
			Elf##bits##_Ehdr file;                                                                         \
			Elf##bits##_Shdr sections[3];                                                                  \
			char names[16];                                                                                \
		} wrapper = {                                                                                          \
			.file = { .e_type = ET_EXEC,                                                                   \
				  .e_machine = image->machine,                                                         \
				  .e_version = EV_CURRENT,                                                             \
				  .e_shoff = offsetof(struct wrapper, sections),                                       \
				  .e_ehsize = sizeof(wrapper.file),                                                    \
				  .e_shentsize = sizeof(wrapper.sections[0]),                                          \
				  .e_shnum = 3,                                                                        \
				  .e_shstrndx = 1 },                                                                   \
			.sections[1] = { .sh_type = SHT_STRTAB,                                                        \
					 .sh_offset = offsetof(struct wrapper, names),                                 \
					 .sh_size = sizeof(wrapper.names) },                                           \
			.sections[2] = { .sh_name = 1,                                                                 \
					 .sh_type = SHT_PROGBITS,                                                      \
					 .sh_offset = sizeof(wrapper),                                                 \
					 .sh_size = frames.size },                                                     \
			.names = "\0.debug_frame",                                                                     \
		};                                                                                                     \
		memcpy(wrapper.file.e_ident, image->bytes.data, EI_NIDENT);                                            \
		outbuf_bytes(out, &wrapper, sizeof(wrapper));                                                          \
		outbuf_bytes(out, frames.data, frames.size);                                                           \
	}

DEFINE_WRAP(32)
DEFINE_WRAP(64)

/* libdw inflates every debug section of a file that it opens, so it is given a file that has only this one. */
static Dwarf_CFI *debug_frame(struct cfi_table *table, struct binary *binary)
{
	if (!table->tried_debug_frame) {
		table->tried_debug_frame = true;
		struct elf_image *image = table->image;
		if (!elf_image_section(image, ".debug_frame"))
			image = binary_debug_image(binary);
		struct elf_section *section = image ? elf_image_section(image, ".debug_frame") : NULL;
		if (!section)
			return NULL;
		(image->word_size == 8 ? wrap64 : wrap32)(&table->wrapper, image, elf_image_contents(image, section));
		table->wrapper_elf = elf_memory(table->wrapper.data, table->wrapper.size);
		if (table->wrapper_elf)
			table->wrapper_dwarf = dwarf_begin_elf(table->wrapper_elf, DWARF_C_READ, NULL);
	}
	return dwarf_getcfi(table->wrapper_dwarf);
}

/* --- From libdw's frames to rows --- */

static const void *share(struct interner *interner, const void *data, size_t size)
{
	uint32_t id = interner_add(interner, data, size);
	return interner->keys.items[id].data;
}

/* Empty if it is too long, which no evaluation survives. */
static struct cfi_expression keep_expression(struct cfi_table *table, const Dwarf_Op *ops, size_t count)
{
	struct cfi_operation operations[LONGEST_EXPRESSION];
	if (!count || count > ARRAY_SIZE(operations))
		return (struct cfi_expression){ 0 };
	for (size_t i = 0; i < count; i++)
		operations[i] = (struct cfi_operation){ ops[i].number, ops[i].number2, ops[i].offset, ops[i].atom };
	return (struct cfi_expression){ share(&table->parts, operations, count * sizeof(*operations)), count };
}

static struct cfi_rule make_rule(struct cfi_table *table, int number, const Dwarf_Op *ops, size_t count)
{
	if (ops[0].atom == DW_OP_call_frame_cfa && (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst)))
		return (struct cfi_rule){ CFI_SAVED_AT_OFFSET, number, count == 2 ? (int64_t)ops[1].number : 0 };
	bool is_value = ops[count - 1].atom == DW_OP_stack_value;
	bool in_register = count == 1 && ops[0].atom == DW_OP_regx;
	return (struct cfi_rule){ is_value || in_register ? CFI_VALUE_OF_EXPRESSION : CFI_SAVED_AT_EXPRESSION, number,
				  0, keep_expression(table, ops, count - is_value) };
}

static bool read_cfa(struct cfi_table *table, Dwarf_Frame *frame, struct cfi_row *row)
{
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number < DWARF_REGISTER_LIMIT &&
	    (int64_t)ops->number2 == (int32_t)ops->number2) {
		row->cfa_register = (int8_t)ops->number;
		row->cfa_offset = (int32_t)ops->number2;
	} else {
		row->cfa_register = NO_REGISTER;
		row->cfa_expression = keep_expression(table, ops, count);
	}
	return true;
}

static void read_rules(struct cfi_table *table, Dwarf_Frame *frame, struct cfi_row *row)
{
	const struct unwind_abi *abi = &table->arch->unwind;
	struct cfi_rule rules[DWARF_REGISTER_LIMIT];
	for (int number = 0; number <= abi->program_counter; number++) {
		Dwarf_Op memory[3], *ops;
		size_t count;
		if (dwarf_frame_register(frame, number, memory, &ops, &count) != 0)
			continue;
		/*
		 * "Undefined" is believed of the return address alone: elfutils 0.188 says it of an untouched rbx. And
		 * that the stack pointer becomes the CFA goes without saying.
		 */
		if (!count)
			row->is_outermost |= number == row->return_register && ops;
		else if (number != abi->stack_pointer || count != 2 || ops[1].atom != DW_OP_stack_value ||
			 ops[0].atom != DW_OP_call_frame_cfa)
			rules[row->rule_count++] = make_rule(table, number, ops, count);
	}
	if (row->rule_count)
		row->rules = share(&table->parts, rules, row->rule_count * sizeof(*rules));
}

static void summarize(const struct arch *arch, struct cfi_row *row)
{
	const struct unwind_abi *abi = &arch->unwind;
	bool simple =
		!row->is_signal && (row->cfa_register == abi->stack_pointer || row->cfa_register == abi->frame_pointer);
	for (uint32_t i = 0; i < row->rule_count; i++) {
		const struct cfi_rule *rule = &row->rules[i];
		bool plain = rule->kind == CFI_SAVED_AT_OFFSET && rule->offset && rule->offset == (int32_t)rule->offset;
		if (plain && rule->number == row->return_register)
			row->return_offset = (int32_t)rule->offset;
		else if (plain && rule->number == abi->frame_pointer)
			row->frame_pointer_offset = (int32_t)rule->offset;
		else if (rule->number == row->return_register || rule->number == abi->frame_pointer ||
			 rule->number == abi->stack_pointer)
			simple = false;
	}
	row->is_simple = simple && (row->return_offset || row->return_register == abi->link_register);
	/* Where calls push, any function may save the frame pointer first and then use it for something else. */
	bool points_at_it =
		abi->link_register != NO_REGISTER ||
		(row->cfa_register == abi->frame_pointer && row->cfa_offset == -(int64_t)row->frame_pointer_offset);
	row->has_frame_record = row->is_simple && abi->frame_records && row->frame_pointer_offset && points_at_it &&
				row->return_offset == (int64_t)row->frame_pointer_offset + arch->word_size;
}

static struct known_range look_up(struct cfi_table *table, struct binary *binary, uint64_t address)
{
	struct known_range range = { address, address + 1 };
	auto_free Dwarf_Frame *frame = NULL;
	if (dwarf_cfi_addrframe(table->eh_frame, address, &frame) != 0 &&
	    dwarf_cfi_addrframe(debug_frame(table, binary), address, &frame) != 0)
		return range;

	struct cfi_row row;
	memset(&row, 0, sizeof(row)); /* its padding too: rows are compared as bytes */
	/* After DW_CFA_restore_state, libdw gives too early a start. */
	Dwarf_Addr end;
	int return_register = dwarf_frame_info(frame, NULL, &end, &row.is_signal);
	if (return_register < 0 || return_register > table->arch->unwind.program_counter ||
	    !read_cfa(table, frame, &row))
		return range;
	row.return_register = (int8_t)return_register;
	read_rules(table, frame, &row);
	summarize(table->arch, &row);
	range.end = MAX(end, range.end);
	range.row = share(&table->rows, &row, sizeof(row));
	return range;
}

const struct cfi_row *cfi_find(struct binary *binary, uint64_t offset)
{
	if (binary->identity.kind != BINARY_FILE && binary->identity.kind != BINARY_VDSO)
		return NULL;
	struct cfi_table *table = table_of(binary);
	uint64_t address;
	if (!table->arch || !elf_image_offset_to_address(table->image, offset, &address))
		return NULL;

	LOCK_SCOPE(&table->lock);
	struct intmap_entry *block = intmap_put(&table->blocks, address >> BLOCK_SHIFT);
	for (const struct known_range *range = block->pointer; range; range = range->next)
		if (range->start <= address && address < range->end)
			return range->row;
	struct known_range range = look_up(table, binary, address);
	range.next = block->pointer;
	block->pointer = arena_memdup(&table->arena, &range, sizeof(range));
	return range.row;
}

const struct arch *cfi_arch(struct binary *binary)
{
	bool is_user_code = binary->identity.kind == BINARY_FILE || binary->identity.kind == BINARY_VDSO;
	return is_user_code ? table_of(binary)->arch : NULL;
}
