/* Types, as far as reading a value needs them. The same questions can be put to DWARF and to BTF. */
#pragma once

#include "util/base/outbuf.h"
#include "util/base/vector.h"
#include "util/dwarf/die.h"

/* A zeroed type is void. */
struct type {
	const struct type_reader *reader;
	union {
		struct {
			Dwarf_Die die;
			unsigned dimension; /* how many of an array's have been indexed away */
		};
		struct {
			const struct btf *btf;
			uint32_t id;
		};
	};
};

/* What is left of a type without its typedefs and qualifiers. */
struct type_facts {
	enum type_kind {
		TYPE_OPAQUE,
		TYPE_INTEGER,
		TYPE_FLOAT,
		TYPE_POINTER,
		TYPE_ARRAY,
		TYPE_STRUCT, /* or a union, or a class */
	} kind;
	struct type plain;
	const char *name; /* or NULL */
	uint64_t size;
	bool is_signed;
	bool is_reference;
	bool points_to_user; /* as far as the type tells: gcc drops __user */
	bool is_incomplete;
	struct type target; /* of a pointer or an array */
	uint64_t length;    /* of an array, or 0 if it has no bound */
};

struct type_member {
	const char *name; /* NULL for a base class or an anonymous member */
	struct type type;
	uint64_t bit_offset;
	unsigned bit_size;     /* 0 unless it is a bitfield */
	Dwarf_Die declaration; /* zeroed in BTF */
};

typedef VECTOR(struct type_member) type_member_vector;

/* The outermost part of a type's name: "struct " and "file", or a suffix such as "*" that follows an inner type. */
struct type_word {
	const char *keyword, *name;
	const char *suffix;
	struct type inner;
};

struct type_reader {
	struct type_facts (*facts)(struct type type);
	void (*members)(struct type plain, type_member_vector *members);
	struct type_word (*word)(struct type type);
};

/* The type of a variable, a member or a function's result. */
struct type type_of_die(Dwarf_Die *die);
struct type type_from_die(Dwarf_Die *type);
struct type_facts type_facts(struct type type);
/* Appends the named members of a struct, with those of its base classes and anonymous members after its own. */
void type_members(struct type type, type_member_vector *members);
/* Appends a type in short: "struct file*", "int[]". */
void type_spell(struct type type, struct outbuf *text);
