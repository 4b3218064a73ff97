#include "util/probe/fetch.h"

#include <ctype.h>
#include <inttypes.h>

#include "util/base/text.h"
#include "util/probe/name.h"
#include "util/probe/source.h"

#define mistake(...) probe_error(EINVAL, __VA_ARGS__)

#define MAX_DIMENSIONS 8

static const char too_deep[] = "behind too many pointers";

/* --- The kernel's syntax --- */

void field_spell(struct field *field, struct target *target, const struct site *site,
		 const struct symbolic_value *value)
{
	struct arena *arena = &target->arena;
	const char *text = NULL, *missing = location_computed;
	unsigned next = 0;
	if (value->base == BASE_REGISTER) {
		const char *name = arch_probe_register(target->arch, (int)value->number);
		text = name ? arena_printf(arena, "%%%s", name) : NULL;
		missing = "in a register that probes cannot read";
	} else if (value->base == BASE_ARGUMENT) {
		text = arena_printf(arena, "$arg%u", value->number);
	} else if (value->base == BASE_RETURN_VALUE) {
		text = "$retval";
	} else if (value->base == BASE_FILE) {
		if (value->load_count)
			text = target_spell_data(target, value->loads[next++], site->point.address);
		missing = next ? "per CPU, or at an address that the kernel has no name for"
			       : "an address that is not fixed until the code is loaded";
	} else if (value->load_count) {
		text = arena_printf(arena, "@%#" PRIx64, value->loads[next++]);
	} else {
		field->fetch = arena_printf(arena, "\\%" PRId64, (int64_t)value->offset);
		return;
	}
	for (; text && next < value->load_count; next++) {
		bool negative = value->loads[next] >> 63;
		text = arena_printf(arena, "%c%s%" PRIu64 "(%s)", negative ? '-' : '+',
				    value->user_loads >> next & 1 ? "u" : "",
				    negative ? -value->loads[next] : value->loads[next], text);
	}
	field->fetch = value->offset ? NULL : text;
	field->missing = !text ? missing : value->offset ? location_computed : NULL;
}

/* --- Following members, indexes and pointers --- */

/* Some part of a variable, or of what it leads to. */
struct object {
	struct scope *scope;
	struct location location;
	struct type_facts type;
	uint64_t bit_offset; /* within the location */
	unsigned bit_size;   /* of a bitfield */
	bool in_user_memory;
	bool is_in_rust_string;
	Dwarf_Die declaration; /* of the last variable or member on the way, */
	unsigned depth;	       /* and how many pointers have been followed since */
};

/* Some bytes of the object as a value. In the result, `start` counts the low bytes that are not part of it. */
static struct location_piece object_read(const struct object *object, uint64_t start, uint64_t size)
{
	struct location_piece piece = location_select(&object->location, start, size);
	struct symbolic_value *value = &piece.value;
	if (piece.kind == PIECE_IN_MEMORY && !symbolic_value_load(value, object->in_user_memory))
		return (struct location_piece){ PIECE_MISSING, .reason = too_deep };
	if (piece.kind == PIECE_IS_VALUE && value->base == BASE_ZERO && !value->load_count) {
		value->offset >>= piece.start * 8;
		piece.start = 0;
	}
	return piece;
}

static bool points_to_user(struct object *object)
{
	struct target *target = object->scope->target;
	return target->kind != TARGET_USER &&
	       (object->type.points_to_user || object->in_user_memory ||
		source_user_pointers(target, &object->declaration) >> MIN(object->depth, 31) & 1);
}

/* Moves from a pointer, or an integer taken as one, to what it points to. */
static void object_follow(struct object *object)
{
	struct location_piece pointer = object_read(object, object->bit_offset / 8, 8);
	object->in_user_memory = points_to_user(object);
	object->depth++;
	object->bit_offset = 0;
	object->type = type_facts(object->type.target);
	if (pointer.kind == PIECE_MISSING)
		location_set_missing(&object->location, pointer.reason);
	else
		location_set_in_memory(&object->location, pointer.value);
}

static bool defines_a_struct(Dwarf_Die *die, const void *context)
{
	int tag = dwarf_tag(die);
	return (tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_class_type) &&
	       !dwarf_hasattr(die, DW_AT_declaration);
}

/* A unit that only passes a struct around does not describe it, but others do. They must agree. */
static struct error *object_complete_type(struct object *object)
{
	if (!object->type.is_incomplete)
		return NULL;
	const char *name = object->type.name ?: "";
	struct target *target = object->scope->target;
	auto_vector die_vector definitions = { 0 };
	if (site_has_debug_data(object->scope->site))
		dwarf_search_top_level(&target->debug, name, defines_a_struct, &definitions);
	if (!definitions.count)
		return mistake(
			"the members of struct %s are not described\nWith clang, -fstandalone-debug describes every type.",
			name);
	vector_for_each(definition, &definitions)
		if (dwarf_bytesize(definition) != dwarf_bytesize(definitions.items) ||
		    die_declaring_line(definition) != die_declaring_line(definitions.items))
			return mistake("struct %s is not described here, and several types have that name", name);
	object->type = type_facts(type_from_die(definitions.items));
	return NULL;
}

static bool is_struct_named(struct type_facts type, const char *prefix)
{
	return type.kind == TYPE_STRUCT && text_after(type.name ?: "", prefix);
}

static struct error *object_take_member(struct object *object, const char *name)
{
	/* As in a debugger, "." and "->" both work on a struct and on a pointer to one. */
	if (object->type.is_reference)
		object_follow(object);
	if (object->type.kind == TYPE_POINTER)
		object_follow(object);
	else if (object->type.kind == TYPE_ARRAY)
		object->type = type_facts(object->type.target);
	if (object->type.kind != TYPE_STRUCT)
		return mistake("'%s' is asked of something that is not a struct", name);
	TRY(object_complete_type(object));
	auto_vector type_member_vector members = { 0 };
	type_members(object->type.plain, &members);
	struct near_names near = { name };
	vector_for_each(member, &members) {
		/* Rust calls the first member of a tuple __0. */
		if (text_equal(isdigit((unsigned char)*name) ? text_after(member->name, "__") ?: "" : member->name,
			       name)) {
			object->is_in_rust_string = is_struct_named(object->type, "&str");
			object->type = type_facts(member->type);
			object->bit_offset += member->bit_offset;
			object->bit_size = member->bit_size;
			object->declaration = member->declaration;
			object->depth = 0;
			return NULL;
		}
		near_names_consider(&near, member->name, member->name);
	}
	CLEANUP(outbuf_deinit) struct outbuf advice = { 0 };
	near_names_append(&near, &advice);
	return mistake("%s has no member '%s'%s", object->type.name ?: "the struct", name, outbuf_cstring(&advice));
}

static struct error *object_take_element(struct object *object, int64_t index)
{
	if (object->type.is_reference)
		object_follow(object);
	if (is_struct_named(object->type, "&[") || is_struct_named(object->type, "&mut ["))
		TRY(object_take_member(object, "data_ptr"));
	if (object->type.kind == TYPE_POINTER) {
		object_follow(object);
		if (index)
			TRY(object_complete_type(object));
		object->location.pieces[0].value.offset += (uint64_t)index * object->type.size;
	} else if (object->type.kind == TYPE_ARRAY) {
		/* An array of one is the old way to write one of any length. */
		if (index < 0 || (object->type.length > 1 && (uint64_t)index >= object->type.length))
			return mistake("[%" PRId64 "] is outside an array of %" PRIu64, index, object->type.length);
		object->type = type_facts(object->type.target);
		object->bit_offset += (uint64_t)index * object->type.size * 8;
	} else {
		return mistake("[%" PRId64 "] is asked of something that is neither an array nor a pointer", index);
	}
	return index && !object->type.size ? mistake("the size of an element is not known") : NULL;
}

/* --- Reading the object --- */

/* 0 for a type that is not a number. */
static unsigned type_width(const char *type)
{
	uint64_t bits;
	if (text_equal(type, "char"))
		return 1;
	return strchr("usx", *type) && text_to_u64(type + 1, &bits) ? bits / 8 : 0;
}

static const char *integer_type(bool is_signed, uint64_t size)
{
	static const char *const names[2][9] = { { [1] = "x8", [2] = "x16", [4] = "x32", [8] = "x64" },
						 { [1] = "s8", [2] = "s16", [4] = "s32", [8] = "s64" } };
	return size <= 8 ? names[is_signed][size] : NULL;
}

static void spell_piece(const struct object *object, const struct location_piece *piece, struct field *field)
{
	field->missing = piece->reason;
	if (piece->kind != PIECE_MISSING)
		field_spell(field, object->scope->target, object->scope->site, &piece->value);
}

/* The smallest aligned word that holds a bitfield, or failing that the smallest of any alignment. */
static unsigned container_size(const struct object *object, uint64_t *start)
{
	for (int aligned = 1; aligned >= 0; aligned--) {
		for (unsigned size = 1; size <= 8; size *= 2) {
			*start = object->bit_offset / 8 / (aligned ? size : 1) * (aligned ? size : 1);
			if (object->bit_offset + object->bit_size <= (*start + size) * 8)
				return size;
		}
	}
	return 0;
}

static void read_number(const struct object *object, const char *asked, struct field *field)
{
	uint64_t start = object->bit_offset / 8, size = MIN(object->type.size, 8);
	unsigned asked_size = asked ? type_width(asked) : 0;
	if (object->bit_size)
		size = container_size(object, &start);
	else if (object->type.kind != TYPE_INTEGER && object->type.kind != TYPE_FLOAT && asked_size)
		size = size ? MIN(size, asked_size) : asked_size;
	/* A wider type than the variable's would take in whatever lies next to it. */
	if (asked_size > size && size && !object->bit_size && object->type.kind == TYPE_INTEGER) {
		int letter = *asked == 's' && !object->type.is_signed ? 'u' : *asked;
		asked = arena_printf(&object->scope->target->arena, "%c%u", letter, (unsigned)size * 8);
	}
	field->type = asked ?: integer_type(object->type.is_signed, size);
	struct location_piece piece = object_read(object, start, size);
	if (!field->type || !size) {
		field->missing = piece.reason
					 ?: object->type.is_incomplete ? "of a type that is not described here"
								       : "of a size that probes cannot read";
		return;
	}
	unsigned shift = piece.start * 8 + (object->bit_offset - start * 8), bits = object->bit_size ?: size * 8;
	bool is_signed = asked ? *asked == 's' && asked_size : object->type.is_signed;
	if (piece.kind == PIECE_IS_VALUE && piece.value.base == BASE_ZERO && !piece.value.load_count) {
		piece.value.offset = bits_extended(piece.value.offset >> shift, bits, is_signed);
	} else if (piece.kind != PIECE_MISSING && (shift || bits != size * 8)) {
		if (is_signed) {
			field->missing =
				"a signed part of a word, which probes cannot extend (a type such as :u32 reads its bits)";
			return;
		}
		field->type = arena_printf(&object->scope->target->arena, "b%u@%u/%u", bits, shift,
					   piece.start ? 64 : (unsigned)size * 8);
	}
	spell_piece(object, &piece, field);
}

/* Strings and arrays are fetched from an address. */
static void read_memory(const struct object *object, const char *type, unsigned length, struct field *field)
{
	struct location_piece piece = location_select(&object->location, object->bit_offset / 8, 1);
	struct target *target = object->scope->target;
	bool is_user_string = object->in_user_memory && text_equal(type, "string");
	type = is_user_string ? "ustring" : type;
	field->type = length ? arena_printf(&target->arena, "%s[%u]", type, length) : type;
	if (piece.kind == PIECE_IS_VALUE || (piece.kind == PIECE_IN_MEMORY && object->location.count > 1))
		piece = (struct location_piece){ PIECE_MISSING,
						 .reason = "not in one piece of memory (name its parts)" };
	else if (piece.kind == PIECE_IN_MEMORY && !symbolic_value_load(&piece.value, object->in_user_memory))
		piece = (struct location_piece){ PIECE_MISSING, .reason = too_deep };
	spell_piece(object, &piece, field);
}

/* A string would run past the end of an array that is full, so the array is fetched as it is. */
static void read_characters(const struct object *object, struct field *field)
{
	struct target *target = object->scope->target;
	uint64_t length = object->type.length;
	bool has_char = target->is_running && target_kernel_supports(target, "char, string");
	read_memory(object, has_char ? "char" : "x8", MIN(length, PROBE_MAX_ARRAY_LENGTH), field);
	field->is_text_as_bytes = !has_char;
	if (field->fetch && (length <= 1 || length > PROBE_MAX_ARRAY_LENGTH)) {
		field->fetch = NULL;
		field->missing =
			length > 1
				? "longer than the 64 characters that probes can read whole (:string reads up to a NUL)"
				: "an array of unknown length (:string reads up to a NUL)";
	}
}

static void read_as_declared(struct object *object, struct field *field)
{
	struct type_facts *type = &object->type, element = type_facts(type->target);
	if (type->is_reference && element.kind != TYPE_STRUCT) {
		object_follow(object);
		element = type_facts(type->target);
	}
	/* An array of arrays is read as one row. */
	struct type_facts cell = element;
	for (unsigned i = 0; i < MAX_DIMENSIONS && cell.kind == TYPE_ARRAY; i++)
		cell = type_facts(cell.target);
	const char *cell_type =
		cell.kind == TYPE_STRUCT || cell.kind == TYPE_ARRAY ? NULL : integer_type(cell.is_signed, cell.size);
	uint64_t cells = element.kind == TYPE_ARRAY && cell_type ? type->size / cell.size : type->length;
	uint64_t word = MIN(type->size & -type->size, 8);
	if (type->kind == TYPE_ARRAY && element.size == 1 && text_equal(element.name ?: "", "char"))
		read_characters(object, field);
	else if (type->kind == TYPE_ARRAY && cell_type && cells)
		read_memory(object, cell_type, MIN(cells, PROBE_MAX_ARRAY_LENGTH), field);
	else if (type->size && type->size != word && !object->bit_size)
		read_memory(object, integer_type(false, word), MIN(type->size / word, PROBE_MAX_ARRAY_LENGTH), field);
	else
		read_number(object, NULL, field);
}

/* Moves from a string of C++'s library to its characters. Rust's have no NUL at which the kernel would stop. */
static struct error *object_open_string(struct object *object)
{
	struct type_facts type = object->type.kind == TYPE_POINTER ? type_facts(object->type.target) : object->type;
	if (object->is_in_rust_string || is_struct_named(type, "&str"))
		return mistake("a Rust string does not end in a NUL: read its .length and its .data_ptr:char[N]");
	if (!is_struct_named(type, "basic_string<char,"))
		return NULL;
	TRY(object_take_member(object, "_M_dataplus"));
	return object_take_member(object, "_M_p");
}

static struct error *read_as_asked(struct object *object, const struct probe_argument *argument, struct field *field)
{
	const char *type = argument->type;
	bool is_string = text_ends_with(type, "string"), is_user = argument->is_user;
	if (is_string && !argument->array_length)
		TRY(object_open_string(object));
	enum type_kind kind = object->type.kind;
	if (object->type.is_reference && type_facts(object->type.target).kind != TYPE_STRUCT && !is_string)
		object_follow(object);
	if (!is_string && !argument->array_length) {
		object->in_user_memory |= is_user;
		read_number(object, type, field);
		return NULL;
	}
	bool holds_address = kind == TYPE_POINTER || (kind == TYPE_INTEGER && object->type.size == 8);
	bool is_character = kind == TYPE_INTEGER && object->type.size == 1 && !object->bit_size;
	if (is_string && !holds_address && !is_character && kind != TYPE_ARRAY)
		return mistake("a string needs a pointer or an array");
	struct type_facts target = type_facts(object->type.target);
	if (is_string && !argument->array_length && (target.kind == TYPE_STRUCT || target.kind == TYPE_POINTER))
		return mistake("it leads to a %s, not to characters",
			       target.kind == TYPE_STRUCT ? "struct" : "pointer");
	if (holds_address && (kind == TYPE_POINTER || is_string))
		object_follow(object);
	object->in_user_memory |= is_user;
	if (is_string && argument->array_length && target.kind == TYPE_POINTER && points_to_user(object))
		type = "ustring";
	read_memory(object, type, argument->array_length, field);
	return NULL;
}

/* --- Arguments --- */

static void object_init(struct object *object, struct scope *scope, const struct scope_variable *variable)
{
	*object = (struct object){ scope, .type = type_facts(variable->type), .declaration = variable->variable.die };
	scope_locate(scope, variable, &object->location);
}

struct field fetch_variable(struct scope *scope, const struct scope_variable *variable)
{
	struct field field = { probe_identifier(variable->variable.name, PROBE_MAX_FIELD_NAME, &scope->target->arena) };
	struct object object;
	object_init(&object, scope, variable);
	read_as_declared(&object, &field);
	return field;
}

static struct error *unknown_variable(struct scope *scope, const char *name)
{
	struct near_names near = { name };
	CLEANUP(outbuf_deinit) struct outbuf advice = { 0 };
	vector_for_each(variable, &scope->variables)
		near_names_consider(&near, variable->variable.name, variable->variable.name);
	near_names_append(&near, &advice);
	return probe_error(ENOENT, "this part of %s has no variable '%s'%s", scope->site->function, name,
			   advice.size ? outbuf_cstring(&advice) : ": -V lists those that there are");
}

static struct error *start_at_variable(struct object *object, struct scope *scope, const char *name)
{
	const struct scope_variable *variable = scope_find(scope, name);
	bool is_global = variable && variable->variable.scope == VARIABLE_GLOBAL;
	/* In a method, a member of the object hides a global. */
	vector_for_each(self, &scope->variables) {
		if ((variable && !is_global) || !text_equal(self->variable.name, "this"))
			continue;
		object_init(object, scope, self);
		if (!error_discard(object_take_member(object, name)))
			return NULL;
	}
	if (!variable)
		return unknown_variable(scope, name);
	object_init(object, scope, variable);
	return NULL;
}

static struct error *start_at_return_value(struct object *object, struct scope *scope)
{
	*object = (struct object){ scope, .type = type_facts(scope->result) };
	location_set_value(&object->location, (struct symbolic_value){ BASE_RETURN_VALUE });
	return object->type.kind == TYPE_POINTER ? NULL
						 : mistake("%s does not return a pointer", scope->site->function);
}

/* Nothing is known of the value, so a string or an array is taken to be what it points to. */
static void fetch_raw(struct target *target, const struct probe_argument *argument, struct field *field)
{
	const char *text = argument->expression, *type = argument->type;
	bool needs_memory = type && (text_ends_with(type, "string") || argument->array_length);
	bool is_register = *text == '%' || (*text == '$' && !text_equal(text, "$comm"));
	field->fetch = needs_memory && is_register
			       ? arena_printf(&target->arena, "+%s0(%s)",
					      argument->is_user && target->kind != TARGET_USER ? "u" : "", text)
			       : text;
	field->type =
		argument->array_length ? arena_printf(&target->arena, "%s[%u]", type, argument->array_length) : type;
}

/* The kernel's $retval is the integer register, of which only as much counts as the result is wide. */
static struct error *type_result(const struct scope *scope, struct probe_argument *argument)
{
	struct type_facts result = type_facts(scope->result);
	if (result.kind == TYPE_FLOAT)
		return mistake("%s returns its result in a register that probes cannot read", scope->site->function);
	if (argument->type || (result.kind != TYPE_INTEGER && result.kind != TYPE_STRUCT))
		return NULL;
	if (result.size > 8 && result.size <= 16)
		return mistake("%s returns %" PRIu64 " bytes, which one register cannot hold (:x64 reads the first)",
			       scope->site->function, result.size);
	argument->type = integer_type(result.is_signed, result.size);
	return NULL;
}

struct error *fetch_argument(struct scope *scope, const struct probe_argument *typed, struct field *field)
{
	struct probe_argument argument = *typed;
	argument.is_user &= scope->target->kind != TARGET_USER;
	*field = (struct field){ argument.name };
	if (argument.kind == ARGUMENT_RETURN_VALUE && !argument.step_count)
		TRY(type_result(scope, &argument));
	if (argument.kind == ARGUMENT_RAW || (argument.kind == ARGUMENT_RETURN_VALUE && !argument.step_count)) {
		fetch_raw(scope->target, &argument, field);
		return NULL;
	}
	TRY(scope_check(scope));
	if (scope->site->is_undescribed && !scope->variables.count) {
		field->missing = "in code that the debug data leaves out";
		return NULL;
	}
	struct object object;
	TRY(argument.kind == ARGUMENT_RETURN_VALUE ? start_at_return_value(&object, scope)
						   : start_at_variable(&object, scope, argument.variable));
	array_for_each(step, argument.steps, argument.step_count)
		TRY(step->member ? object_take_member(&object, step->member)
				 : object_take_element(&object, step->index));
	if (argument.type)
		return read_as_asked(&object, &argument, field);
	object.in_user_memory |= argument.is_user && argument.step_count;
	read_as_declared(&object, field);
	return NULL;
}
