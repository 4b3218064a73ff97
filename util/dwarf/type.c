#include "util/dwarf/type.h"

#include "util/base/text.h"

enum {
	MAX_MEMBERS = 1 << 16,
	MAX_MEMBER_NESTING = 16,
};

static bool has_user_tag(Dwarf_Die *pointer)
{
	enum {
		TAG_LLVM_ANNOTATION = 0x6000
	};
	die_for_each_child(child, pointer)
		if (dwarf_tag(child) == TAG_LLVM_ANNOTATION &&
		    text_equal(die_string(child, DW_AT_const_value) ?: "", "user"))
			return true;
	return false;
}

static bool is_signed_integer(Dwarf_Die *type)
{
	Dwarf_Die underlying;
	if (!dwarf_hasattr(type, DW_AT_encoding) && die_reference(type, DW_AT_type, &underlying) &&
	    !dwarf_peel_type(&underlying, &underlying))
		type = &underlying;
	uint64_t encoding = die_number(type, DW_AT_encoding, 0);
	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char || encoding == DW_ATE_signed_fixed;
}

/* One DIE describes all the dimensions of an array. */
static void describe_array(struct type_facts *facts)
{
	struct type array = facts->plain, element = type_of_die(&array.die);
	Dwarf_Word size = 0;
	if (element.reader && dwarf_aggregate_size(&element.die, &size))
		size = 0;
	unsigned dimensions = 0;
	die_for_each_child(range, &array.die) {
		if (dwarf_tag(range) != DW_TAG_subrange_type || dimensions++ < array.dimension)
			continue;
		uint64_t length = die_number(range, DW_AT_count, die_number(range, DW_AT_upper_bound, UINT64_MAX) + 1);
		if (dimensions == array.dimension + 1)
			facts->length = length;
		size *= length;
	}
	facts->kind = TYPE_ARRAY;
	facts->size = size;
	facts->target = ++array.dimension < dimensions ? array : element;
}

static struct type_facts dwarf_facts(struct type type)
{
	struct type_facts facts = { .plain = type };
	Dwarf_Die *die = &facts.plain.die;
	if (dwarf_peel_type(&type.die, die))
		return facts;
	/* With type units, a unit holds only a stub. */
	Dwarf_Die full;
	if (die_reference(die, DW_AT_signature, &full))
		*die = full;
	facts.name = dwarf_diename(die);
	facts.size = die_number(die, DW_AT_byte_size, 0);
	int tag = dwarf_tag(die);
	uint8_t address_size = 8;
	switch (tag) {
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
		facts.kind = die_number(die, DW_AT_encoding, 0) == DW_ATE_float ? TYPE_FLOAT : TYPE_INTEGER;
		facts.is_signed = is_signed_integer(die);
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		dwarf_cu_info(die->cu, NULL, NULL, NULL, NULL, NULL, &address_size, NULL);
		facts.kind = TYPE_POINTER;
		facts.size = address_size;
		facts.is_reference = tag != DW_TAG_pointer_type;
		facts.points_to_user = has_user_tag(die);
		facts.target = type_of_die(die);
		break;
	case DW_TAG_array_type:
		describe_array(&facts);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		facts.kind = TYPE_STRUCT;
		facts.is_incomplete = dwarf_hasattr(die, DW_AT_declaration);
		break;
	}
	return facts;
}

/* False for a static member and for a virtual base class, which lie at no fixed offset. */
static bool find_bit_offset(Dwarf_Die *die, struct type_member *member)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
	member->bit_offset = die_number(die, DW_AT_data_bit_offset, 0);
	if (dwarf_attr(die, DW_AT_data_member_location, &attribute)) {
		if (dwarf_getlocation(&attribute, &operations, &count) || count != 1 ||
		    operations->atom != DW_OP_plus_uconst)
			return false;
		member->bit_offset += operations->number * 8;
	}
	/* Before DWARF 5, bits count from the most significant one of the storage unit. */
	if (dwarf_hasattr(die, DW_AT_bit_offset))
		member->bit_offset += die_number(die, DW_AT_byte_size, type_facts(member->type).size) * 8 -
				      die_number(die, DW_AT_bit_offset, 0) - member->bit_size;
	return !dwarf_hasattr(die, DW_AT_declaration);
}

static void dwarf_members(struct type plain, type_member_vector *members)
{
	die_for_each_child(child, &plain.die) {
		if (dwarf_tag(child) != DW_TAG_member && dwarf_tag(child) != DW_TAG_inheritance)
			continue;
		struct type_member member = { dwarf_diename(child), type_of_die(child),
					      .bit_size = die_number(child, DW_AT_bit_size, 0), .declaration = *child };
		if (find_bit_offset(child, &member))
			vector_push(members, member);
	}
}

static struct type_word dwarf_word(struct type type)
{
	struct type_word word = { .name = dwarf_diename(&type.die), .inner = type_of_die(&type.die) };
	switch (dwarf_tag(&type.die)) {
	case DW_TAG_pointer_type:
		word.suffix = "*";
		break;
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		word.suffix = "&";
		break;
	case DW_TAG_array_type:
		word.suffix = "[]";
		break;
	case DW_TAG_subroutine_type:
		word.name = "(function_type)";
		break;
	case DW_TAG_structure_type:
		word.keyword = "struct ";
		break;
	case DW_TAG_union_type:
		word.keyword = "union ";
		break;
	case DW_TAG_enumeration_type:
		word.keyword = "enum ";
		break;
	}
	return word;
}

struct type type_from_die(Dwarf_Die *type)
{
	static const struct type_reader reader = { dwarf_facts, dwarf_members, dwarf_word };
	return (struct type){ &reader, .die = *type };
}

struct type type_of_die(Dwarf_Die *die)
{
	Dwarf_Die type;
	return die_reference(die, DW_AT_type, &type) ? type_from_die(&type) : (struct type){ 0 };
}

struct type_facts type_facts(struct type type)
{
	return type.reader ? type.reader->facts(type) : (struct type_facts){ .name = "void" };
}

static void flatten(struct type type, uint64_t bit_offset, int depth, size_t *budget, type_member_vector *members)
{
	struct type_facts facts = type_facts(type);
	if (facts.kind != TYPE_STRUCT || depth == MAX_MEMBER_NESTING || !*budget)
		return;
	auto_vector type_member_vector own = { 0 };
	type.reader->members(facts.plain, &own);
	*budget -= MIN(*budget, own.count);
	vector_for_each(member, &own) {
		member->bit_offset += bit_offset;
		if (member->name)
			vector_push(members, *member);
	}
	vector_for_each(member, &own)
		if (!member->name)
			flatten(member->type, member->bit_offset, depth + 1, budget, members);
}

void type_members(struct type type, type_member_vector *members)
{
	flatten(type, 0, 0, &(size_t){ MAX_MEMBERS }, members);
}

static void spell(struct type type, int depth, struct outbuf *text)
{
	struct type_word word =
		type.reader && depth < DIE_MAX_DEPTH ? type.reader->word(type) : (struct type_word){ "", "void" };
	if (word.keyword || word.name) {
		outbuf_string(text, word.keyword ?: "");
		outbuf_text(text, word.name ?: "{...}");
	} else {
		spell(word.inner, depth + 1, text);
		outbuf_string(text, word.suffix ?: "");
	}
}

void type_spell(struct type type, struct outbuf *text)
{
	spell(type, 0, text);
}
