#include "util/dwarf/lines.h"

#include <dwarf.h>

#include "util/base/cursor.h"

struct line_reader {
	struct line_table *table;
	struct debug_file *file;
	VECTOR(const char *) directories;
	/* From the header. */
	uint16_t version;
	uint8_t offset_size, instruction_size, line_range, opcode_base;
	int8_t line_base;
	const uint8_t *operand_counts;
	struct line_row first_row;
};

static struct cursor section_cursor(struct elf_image *image, const char *name, uint64_t position)
{
	struct span contents = elf_image_contents(image, elf_image_section(image, name));
	struct cursor cursor = cursor_over(contents.data, contents.size, image->swap);
	cursor_seek(&cursor, position);
	return cursor;
}

static const char *string_in(struct elf_image *image, const char *section, uint64_t position)
{
	struct cursor cursor = section_cursor(image, section, position);
	return cursor_string(&cursor);
}

static void add_file(struct line_reader *reader, const char *name, uint64_t directory)
{
	vector_push(&reader->table->files,
		    (struct line_file){
			    directory < reader->directories.count ? reader->directories.items[directory] : "", name });
}

static void read_old_file_lists(struct line_reader *reader, struct cursor *header)
{
	vector_push(&reader->directories, "");
	for (const char *name; *(name = cursor_string(header));)
		vector_push(&reader->directories, name);
	add_file(reader, "", 0);
	for (const char *name; *(name = cursor_string(header));) {
		add_file(reader, name, cursor_uleb128(header));
		cursor_uleb128(header); /* time */
		cursor_uleb128(header); /* size */
	}
}

struct field {
	const char *text;
	uint64_t number;
};

static struct field read_field(const struct line_reader *reader, struct cursor *header, uint64_t form)
{
	struct field field = { .text = "" };
	switch (form) {
	case DW_FORM_string:
		field.text = cursor_string(header);
		break;
	case DW_FORM_line_strp:
	case DW_FORM_strp:
		field.text = string_in(reader->file->image, form == DW_FORM_strp ? ".debug_str" : ".debug_line_str",
				       cursor_uint(header, reader->offset_size));
		break;
	case DW_FORM_udata:
		field.number = cursor_uleb128(header);
		break;
	case DW_FORM_data1:
		field.number = cursor_u8(header);
		break;
	case DW_FORM_data2:
		field.number = cursor_u16(header);
		break;
	case DW_FORM_data4:
	case DW_FORM_data8:
	case DW_FORM_data16:
		cursor_skip(header, form == DW_FORM_data4 ? 4 : form == DW_FORM_data8 ? 8 : 16);
		break;
	case DW_FORM_block:
		cursor_skip(header, cursor_uleb128(header));
		break;
	default:
		cursor_fail(header);
	}
	return field;
}

/* In DWARF 5, each list starts by describing the fields of its entries. */
static void read_described_list(struct line_reader *reader, struct cursor *header, bool of_files)
{
	uint8_t field_count = cursor_u8(header);
	const struct cursor description = *header;
	for (int i = 0; i < 2 * field_count; i++)
		cursor_uleb128(header);
	for (uint64_t left = cursor_uleb128(header); left && field_count && cursor_ok(header); left--) {
		struct cursor fields = description;
		struct field entry = { .text = "" };
		for (int i = 0; i < field_count; i++) {
			uint64_t meaning = cursor_uleb128(&fields);
			struct field field = read_field(reader, header, cursor_uleb128(&fields));
			if (meaning == DW_LNCT_path)
				entry.text = field.text;
			else if (meaning == DW_LNCT_directory_index)
				entry.number = field.number;
		}
		if (of_files)
			add_file(reader, entry.text, entry.number);
		else /* The first directory is the one that the unit was built in, which every path gets anyway. */
			vector_push(&reader->directories,
				    reader->directories.count || entry.text[0] == '/' ? entry.text : "");
	}
}

/* Leaves `unit` at the program. */
static bool read_header(struct line_reader *reader, struct cursor *unit)
{
	reader->version = cursor_u16(unit);
	if (reader->version >= 5)
		cursor_skip(unit, 2); /* the sizes of addresses and segments */
	struct cursor header = cursor_slice(unit, cursor_uint(unit, reader->offset_size));
	reader->instruction_size = cursor_u8(&header);
	cursor_skip(&header, reader->version >= 4); /* operations per instruction */
	reader->first_row = (struct line_row){ .file = 1, .line = 1, .is_statement = cursor_u8(&header) != 0 };
	reader->line_base = (int8_t)cursor_u8(&header);
	reader->line_range = cursor_u8(&header);
	reader->opcode_base = cursor_u8(&header);
	reader->operand_counts = cursor_bytes(&header, reader->opcode_base - 1U);
	if (reader->version < 2 || reader->version > 5 || !reader->line_range)
		return false;
	if (reader->version < 5) {
		read_old_file_lists(reader, &header);
	} else {
		read_described_list(reader, &header, false);
		read_described_list(reader, &header, true);
	}
	return cursor_ok(&header);
}

static size_t sequence_start(const struct line_table *table, size_t sequence)
{
	return sequence ? table->sequence_ends.items[sequence - 1] : 0;
}

static void end_sequence(struct line_reader *reader, uint64_t end)
{
	struct line_table *table = reader->table;
	size_t number = table->sequence_ends.count, first = sequence_start(table, number);
	if (first == table->rows.count || !debug_file_has_code_at(reader->file, table->rows.items[first].address)) {
		table->rows.count = first;
		return;
	}
	range_index_add(&table->sequences, table->rows.items[first].address, end, number);
	vector_push(&table->sequence_ends, table->rows.count);
}

static void run_extended_opcode(struct line_reader *reader, struct cursor *program, struct line_row *row)
{
	struct cursor operands = cursor_slice(program, cursor_uleb128(program));
	uint8_t opcode = cursor_u8(&operands);
	if (opcode == DW_LNE_set_address) {
		row->address = cursor_uint(&operands, cursor_left(&operands));
	} else if (opcode == DW_LNE_end_sequence) {
		end_sequence(reader, row->address);
		*row = reader->first_row;
	}
}

static void run_program(struct line_reader *reader, struct cursor *program)
{
	/* What each special opcode adds, worked out once because it takes a division. */
	struct line_row steps[256] = { 0 };
	for (unsigned opcode = reader->opcode_base; opcode < ARRAY_SIZE(steps); opcode++) {
		unsigned code = opcode - reader->opcode_base;
		steps[opcode].address = code / reader->line_range * reader->instruction_size;
		steps[opcode].line = reader->line_base + code % reader->line_range;
	}
	struct line_row row = reader->first_row;
	while (cursor_left(program)) {
		uint8_t opcode = cursor_u8(program);
		if (opcode >= reader->opcode_base || opcode == DW_LNS_copy) {
			row.address += steps[opcode].address;
			row.line += steps[opcode].line;
			vector_push(&reader->table->rows, row);
			row.ends_prologue = false;
		} else if (opcode == DW_LNS_set_column) {
			row.column = cursor_uleb128(program);
		} else if (opcode == DW_LNS_negate_stmt) {
			row.is_statement = !row.is_statement;
		} else if (opcode == DW_LNS_set_prologue_end) {
			row.ends_prologue = true;
		} else if (opcode == DW_LNS_advance_line) {
			row.line += cursor_sleb128(program);
		} else if (opcode == DW_LNS_set_file) {
			row.file = cursor_uleb128(program);
		} else if (opcode == DW_LNS_advance_pc) {
			row.address += cursor_uleb128(program) * reader->instruction_size;
		} else if (opcode == DW_LNS_const_add_pc) {
			row.address += steps[UINT8_MAX].address;
		} else if (opcode == DW_LNS_fixed_advance_pc) {
			row.address += cursor_u16(program);
		} else if (opcode == 0) {
			run_extended_opcode(reader, program, &row);
		} else {
			for (int i = 0; i < reader->operand_counts[opcode - 1]; i++)
				cursor_uleb128(program);
		}
	}
}

/* dwarf_formudata() would check the offset against the section, which libdw has not been shown. */
static bool find_offset(Dwarf_Die *unit, bool swap, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	uint8_t size;
	if (!dwarf_attr(unit, DW_AT_stmt_list, &attribute) || !dwarf_diecu(unit, &(Dwarf_Die){ 0 }, NULL, &size))
		return false;
	if (attribute.form != DW_FORM_sec_offset && attribute.form != (size == 4 ? DW_FORM_data4 : DW_FORM_data8))
		return false;
	struct cursor value = cursor_over(attribute.valp, size, swap);
	*offset = cursor_uint(&value, size);
	return true;
}

struct error *line_table_read(struct line_table *table, struct debug_file *file, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	uint64_t offset;
	if (!find_offset(unit, file->image->swap, &offset))
		return NULL;
	table->build_directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)) ?: "";

	struct line_reader reader = { .table = table, .file = file, .offset_size = 4 };
	struct cursor section = section_cursor(file->image, ".debug_line", offset);
	uint64_t size = cursor_u32(&section);
	if (size == UINT32_MAX) {
		reader.offset_size = 8;
		size = cursor_u64(&section);
	}
	struct cursor contents = cursor_slice(&section, size);
	bool sound = read_header(&reader, &contents);
	if (sound)
		run_program(&reader, &contents);
	range_index_seal(&table->sequences);
	vector_deinit(&reader.directories);
	if (!sound || !cursor_ok(&contents))
		return error_new("the line table at offset %#jx is damaged or of an unknown form", (uintmax_t)offset);
	return NULL;
}

void line_table_deinit(struct line_table *table)
{
	vector_deinit(&table->rows);
	vector_deinit(&table->sequence_ends);
	vector_deinit(&table->sequences);
	vector_deinit(&table->files);
	arena_deinit(&table->paths);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
	const struct range *sequence = range_index_find(&table->sequences, address);
	if (!sequence)
		return NULL;
	size_t first = sequence_start(table, sequence->value);
	const struct line_row *rows = &table->rows.items[first];
	size_t before = count_at_most(rows, table->sequence_ends.items[sequence->value] - first, address, address);
	return before ? &rows[before - 1] : NULL;
}

size_t line_table_rows_from(const struct line_table *table, uint64_t address, const struct line_row **rows)
{
	const struct range *sequence = range_index_find(&table->sequences, address);
	if (!sequence)
		return 0;
	size_t first = sequence_start(table, sequence->value), end = table->sequence_ends.items[sequence->value];
	if (address)
		first += count_at_most(&table->rows.items[first], end - first, address, address - 1);
	*rows = &table->rows.items[first];
	return end - first;
}

static const char *join(struct arena *arena, const char *directory, const char *path)
{
	return path[0] == '/' || !directory[0] ? path : arena_printf(arena, "%s/%s", directory, path);
}

const char *line_table_path(struct line_table *table, uint64_t file)
{
	if (file >= table->files.count || !table->files.items[file].name[0])
		return NULL;
	struct line_file *entry = &table->files.items[file];
	if (!entry->path)
		entry->path =
			join(&table->paths, table->build_directory, join(&table->paths, entry->directory, entry->name));
	return entry->path;
}
