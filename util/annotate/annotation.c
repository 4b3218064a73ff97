#include "util/annotate/annotation.h"

#include "util/base/outbuf.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/dwarf/file.h"
#include "util/dwarf/source.h"
#include "util/elf/image.h"

enum {
	LARGEST_FUNCTION = 16 << 20,
	/* In instructions. A longer arrow leaves the screen, and takes a lane from many useful ones. */
	LONGEST_ARROW = 64,
};

struct builder {
	struct annotation *annotation;
	const struct annotation_options *options;
	struct elf_image *image;
	struct outbuf operands;
	struct interner instances;
	VECTOR(struct sort_item) jumps; /* the target's offset, and the index of the jump */
};

/* Appends "4f10 <name+0x10>". Within the function, its name goes without saying. */
static void write_place(struct builder *builder, uint64_t address, const struct symbol *symbol, uint64_t offset)
{
	const struct annotation *annotation = builder->annotation;
	struct outbuf *out = &builder->operands;
	outbuf_hex(out, address, 0);
	if (!symbol)
		return;
	outbuf_string(out, " <");
	if (symbol != annotation->symbol || offset == symbol->start)
		outbuf_string(out, binary_symbol_name(annotation->binary, symbol));
	if (offset != symbol->start) {
		outbuf_string(out, "+0x");
		outbuf_hex(out, offset - symbol->start, 0);
	}
	outbuf_char(out, '>');
}

/* The target takes the place of the last operand. */
static void name_target(struct builder *builder, const struct instruction *decoded,
			struct annotated_instruction *instruction)
{
	struct annotation *annotation = builder->annotation;
	uint64_t offset = instruction->offset + (decoded->target - instruction->address);
	bool inside = offset - annotation->symbol->start < annotation->symbol->size;
	const struct symbol *symbol = inside ? annotation->symbol : binary_find_symbol(annotation->binary, offset);
	if (inside && decoded->flow != FLOW_CALL)
		vector_push(&builder->jumps, (struct sort_item){ offset, { annotation->instructions.count } });
	else
		instruction->callee = symbol;
	const char *last_space = strrchr(decoded->operands, ' ');
	builder->operands.size = last_space ? last_space + 1 - decoded->operands : 0;
	write_place(builder, decoded->target, symbol, offset);
}

static void name_reference(struct builder *builder, const struct instruction *decoded,
			   const struct annotated_instruction *instruction)
{
	struct annotation *annotation = builder->annotation;
	uint64_t offset = instruction->offset + (decoded->reference - instruction->address);
	bool by_file_offset = annotation->binary->identity.kind == BINARY_FILE;
	bool placed = !by_file_offset || elf_image_address_to_offset(builder->image, decoded->reference, &offset);
	outbuf_string(&builder->operands, "  # ");
	write_place(builder, decoded->reference, placed ? binary_find_symbol(annotation->binary, offset) : NULL,
		    offset);
}

static void attribute(struct builder *builder, struct annotated_instruction *instruction)
{
	struct annotation *annotation = builder->annotation;
	const struct source_chain *chain = source_find(annotation->binary, instruction->offset, SOURCE_LINES);
	if (!chain || !chain->count)
		return;
	uint32_t level = chain->count - 1;
	for (; level && !builder->options->no_inlines; level--) {
		const struct source_frame *caller = &chain->frames[level], *callee = caller - 1;
		const uint64_t key[] = { instruction->instance, callee->instance };
		uint32_t instance = 1 + interner_add(&builder->instances, key, sizeof(key));
		if (instance == annotation->instances.count)
			vector_push(&annotation->instances,
				    (struct inline_instance){ callee->function ?: "[unknown]", caller->file,
							      caller->line, instruction->instance,
							      chain->count - level });
		instruction->instance = instance;
	}
	instruction->file = chain->frames[level].file;
	instruction->line = chain->frames[level].line;
}

static void disassemble(struct builder *builder, struct disassembler *disassembler, struct span code)
{
	struct annotation *annotation = builder->annotation;
	uint64_t start = annotation->symbol->start, address = start;
	binary_link_address(annotation->binary, start, &address);
	struct instruction decoded;
	for (size_t at = 0;
	     disassembler_decode(disassembler, (struct span){ code.data + at, code.size - at }, address + at, &decoded);
	     at += decoded.size) {
		struct annotated_instruction instruction = {
			.offset = start + at,
			.address = address + at,
			.bytes = { code.data + at, decoded.size },
			.mnemonic = arena_strdup(&annotation->arena, decoded.mnemonic),
			.jump = NO_ID,
		};
		builder->operands.size = 0;
		outbuf_string(&builder->operands, decoded.operands);
		if (decoded.has_target)
			name_target(builder, &decoded, &instruction);
		else if (decoded.has_reference)
			name_reference(builder, &decoded, &instruction);
		instruction.operands = arena_strdup(&annotation->arena, outbuf_cstring(&builder->operands));
		vector_push(&annotation->instructions, instruction);
	}
}

/* The index of the instruction that holds the offset, or NO_ID. */
static uint32_t instruction_at(const struct annotation *annotation, uint64_t offset)
{
	const struct annotated_instruction *instructions = annotation->instructions.items;
	size_t before = count_at_most(instructions, annotation->instructions.count, offset, offset);
	if (!before || offset - instructions[before - 1].offset >= instructions[before - 1].bytes.size)
		return NO_ID;
	return before - 1;
}

static void draw_arrow(struct annotated_instruction *instructions, uint32_t top, uint32_t bottom)
{
	for (unsigned lane = 0; lane < ARROW_LANES; lane++) {
		uint32_t free_until = top;
		while (free_until <= bottom && !instructions[free_until].arrows[lane])
			free_until++;
		if (free_until <= bottom)
			continue;
		for (uint32_t i = top; i <= bottom; i++)
			instructions[i].arrows[lane] = i == top	     ? ARROW_TOP
						       : i == bottom ? ARROW_BOTTOM
								     : ARROW_THROUGH;
		return;
	}
}

/* Short jumps get the inner lanes, so that arrows nest. */
static void connect_jumps(struct builder *builder)
{
	struct annotated_instruction *instructions = builder->annotation->instructions.items;
	vector_for_each(jump, &builder->jumps) {
		uint32_t from = jump->number, to = instruction_at(builder->annotation, jump->key);
		jump->key = 0;
		if (to == NO_ID)
			continue;
		instructions[from].jump = to;
		instructions[to].is_jump_target = true;
		jump->key = MAX(from, to) - MIN(from, to);
	}
	sort_by_key(builder->jumps.items, builder->jumps.count);
	vector_for_each(jump, &builder->jumps) {
		uint32_t from = jump->number, to = instructions[from].jump;
		if (jump->key && jump->key <= LONGEST_ARROW)
			draw_arrow(instructions, MIN(from, to), MAX(from, to));
	}
}

uint32_t annotation_ancestor(const struct annotation *annotation, uint32_t instance, uint32_t depth)
{
	while (annotation->instances.items[instance].depth > depth)
		instance = annotation->instances.items[instance].parent;
	return instance;
}

/* Labels each level that is entered, or else the one that is returned to. */
static void add_labels(struct annotation *annotation, uint32_t index, uint32_t from, uint32_t to)
{
	uint32_t depth = annotation->instances.items[to].depth;
	for (uint32_t level = 1; level <= depth; level++) {
		uint32_t instance = annotation_ancestor(annotation, to, level);
		if (level == depth || instance != annotation_ancestor(annotation, from, level))
			vector_push(&annotation->rows, (struct annotation_row){ ROW_INSTANCE, index, instance });
	}
}

static void lay_out_rows(struct annotation *annotation, bool with_source)
{
	struct annotated_instruction before = { 0 };
	for (uint32_t i = 0; i < annotation->instructions.count; i++) {
		const struct annotated_instruction *instruction = &annotation->instructions.items[i];
		bool moved = instruction->instance != before.instance;
		if (moved)
			add_labels(annotation, i, before.instance, instruction->instance);
		if (with_source && instruction->file && instruction->line &&
		    (moved || instruction->line != before.line || !before.file ||
		     !text_equal(instruction->file, before.file)))
			vector_push(&annotation->rows, (struct annotation_row){ ROW_SOURCE, i, instruction->instance });
		vector_push(&annotation->rows, (struct annotation_row){ ROW_INSTRUCTION, i, instruction->instance });
		before = *instruction;
	}
}

static struct error *no_code(struct binary *binary)
{
	if (binary->identity.kind == BINARY_KERNEL)
		return error_new("the kernel's code is not at hand: name its vmlinux with -k");
	const char *problem = binary_problem(binary);
	return error_new("the code of %s is not at hand%s%s", binary->short_name, problem ? ": " : "", problem ?: "");
}

struct error *annotation_new(struct binary *binary, const struct symbol *symbol,
			     const struct annotation_options *options, struct annotation **annotation)
{
	struct span code = binary_code(binary, symbol->start);
	struct elf_image *image = binary_image(binary);
	code.size = MIN(code.size, symbol->size);
	if (!code.size)
		return no_code(binary);
	if (code.size > LARGEST_FUNCTION)
		return error_new("it is larger than %d MiB", LARGEST_FUNCTION >> 20);
	const struct arch *arch = arch_by_elf_machine(image->machine);
	AUTO(disassembler_free) struct disassembler *disassembler = disassembler_new(arch, options->syntax);
	if (!disassembler)
		return error_new("%s is neither x86 nor arm64 code", binary->short_name);

	struct annotation *made = *annotation = xnew(struct annotation);
	*made = (struct annotation){ .binary = binary, .symbol = symbol };
	vector_push(&made->instances, (struct inline_instance){ .function = binary_symbol_name(binary, symbol) });
	struct builder builder = { made, options, image };
	disassemble(&builder, disassembler, code);
	connect_jumps(&builder);
	/* Debug data comes last, since another thread may still be preparing it. */
	if (annotation_needs_debug_data(options))
		vector_for_each(instruction, &made->instructions)
			attribute(&builder, instruction);
	lay_out_rows(made, !options->no_source);
	interner_deinit(&builder.instances);
	outbuf_deinit(&builder.operands);
	vector_deinit(&builder.jumps);
	return NULL;
}

void annotation_free(struct annotation *annotation)
{
	if (!annotation)
		return;
	vector_deinit(&annotation->instructions);
	vector_deinit(&annotation->instances);
	vector_deinit(&annotation->rows);
	vector_deinit(&annotation->summary);
	arena_deinit(&annotation->arena);
	free(annotation);
}

void annotation_add(struct annotation *annotation, uint64_t offset, struct annotation_count count)
{
	uint32_t index = instruction_at(annotation, offset);
	if (index != NO_ID)
		annotation_count_add(&annotation->instructions.items[index].count, count);
	annotation_count_add(&annotation->total, count);
}
