#include "util/probe/btf.h"

#include <bpf/btf.h>

#include "util/base/text.h"

static struct type btf_type_of(const struct btf *btf, uint32_t id);

static const char *name_at(const struct btf *btf, uint32_t offset)
{
	const char *name = btf__name_by_offset(btf, offset);
	return name && *name ? name : NULL;
}

/* Steps over typedefs, qualifiers and tags. */
static const struct btf_type *peel(const struct btf *btf, uint32_t *id, bool *tagged_user)
{
	for (int depth = 0; depth < DIE_MAX_DEPTH; depth++) {
		const struct btf_type *type = btf__type_by_id(btf, *id);
		if (!type || (!btf_is_mod(type) && !btf_is_typedef(type)))
			return type;
		*tagged_user |= btf_is_type_tag(type) && text_equal(name_at(btf, type->name_off) ?: "", "user");
		*id = type->type;
	}
	return NULL;
}

static struct type_facts btf_facts(struct type original)
{
	const struct btf *btf = original.btf;
	struct type_facts facts = { .plain = original };
	const struct btf_type *type = peel(btf, &facts.plain.id, &(bool){ false });
	if (!type)
		return facts;
	facts.name = name_at(btf, type->name_off);
	facts.size = MAX(btf__resolve_size(btf, facts.plain.id), 0);
	if (btf_is_int(type) || btf_is_any_enum(type)) {
		facts.kind = TYPE_INTEGER;
		facts.is_signed = btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED : btf_kflag(type);
	} else if (btf_is_float(type)) {
		facts.kind = TYPE_FLOAT;
	} else if (btf_is_ptr(type)) {
		facts.kind = TYPE_POINTER;
		facts.target = btf_type_of(btf, type->type);
		peel(btf, &(uint32_t){ type->type }, &facts.points_to_user);
	} else if (btf_is_array(type)) {
		facts.kind = TYPE_ARRAY;
		facts.target = btf_type_of(btf, btf_array(type)->type);
		facts.length = btf_array(type)->nelems;
	} else if (btf_is_composite(type) || btf_is_fwd(type)) {
		facts.kind = TYPE_STRUCT;
		facts.is_incomplete = btf_is_fwd(type);
	}
	return facts;
}

static void btf_list_members(struct type plain, type_member_vector *members)
{
	const struct btf_type *type = btf__type_by_id(plain.btf, plain.id);
	for (unsigned i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		vector_push(members, (struct type_member){
					     name_at(plain.btf, member->name_off), btf_type_of(plain.btf, member->type),
					     btf_member_bit_offset(type, i), btf_member_bitfield_size(type, i) });
	}
}

static struct type_word btf_word(struct type original)
{
	const struct btf *btf = original.btf;
	const struct btf_type *type = btf__type_by_id(btf, original.id);
	if (!type || btf_is_func_proto(type))
		return (struct type_word){ .name = "(function_type)" };
	if (btf_is_array(type))
		return (struct type_word){ .suffix = "[]", .inner = btf_type_of(btf, btf_array(type)->type) };
	if (btf_is_ptr(type) || btf_is_mod(type))
		return (struct type_word){ .suffix = btf_is_ptr(type) ? "*" : "",
					   .inner = btf_type_of(btf, type->type) };
	const char *keyword = btf_is_struct(type) || btf_is_fwd(type) ? "struct "
			      : btf_is_union(type)		      ? "union "
			      : btf_is_any_enum(type)		      ? "enum "
								      : "";
	return (struct type_word){ keyword, name_at(btf, type->name_off) };
}

static struct type btf_type_of(const struct btf *btf, uint32_t id)
{
	static const struct type_reader reader = { btf_facts, btf_list_members, btf_word };
	return id ? (struct type){ &reader, .btf = btf, .id = id } : (struct type){ 0 };
}

static bool takes_one_register(struct type_facts facts)
{
	return facts.size && facts.size <= 8 && facts.kind != TYPE_FLOAT;
}

bool btf_find_function(const struct btf *btf, const char *name, struct btf_function *function)
{
	/* A module's function is the last of its name, after any in the kernel proper. */
	const struct btf_type *found = NULL;
	for (uint32_t id = btf__type_cnt(btf); !found && --id;) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		if (btf_is_func(type) && text_equal(name_at(btf, type->name_off) ?: "", name))
			found = type;
	}
	const struct btf_type *prototype = found ? btf__type_by_id(btf, found->type) : NULL;
	if (!prototype || !btf_is_func_proto(prototype))
		return false;
	function->result = btf_type_of(btf, prototype->type);
	/* A large result adds a hidden argument, and a large argument moves those after it. */
	bool in_order = type_facts(function->result).size <= 16;
	for (unsigned i = 0; i < btf_vlen(prototype); i++) {
		const struct btf_param *parameter = &btf_params(prototype)[i];
		struct type type = btf_type_of(btf, parameter->type);
		in_order = in_order && takes_one_register(type_facts(type));
		if (name_at(btf, parameter->name_off))
			vector_push(&function->parameters, (struct btf_parameter){ name_at(btf, parameter->name_off),
										   type, in_order ? i + 1 : 0 });
	}
	return true;
}
