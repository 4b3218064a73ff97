/* The operands of SDT markers, which are in the assembler's syntax: -4@%esi, 8@16(%rdi), 4@$5, -8@[sp, 24]. */
#include <ctype.h>

#include "util/base/text.h"
#include "util/probe/fetch.h"

/* The DWARF number of a register under any of its names, or NO_REGISTER. */
static int register_number(const struct arch *arch, const char *name)
{
	static const char *const x86_64_names[] = {
		" rax eax ax al ",  " rdx edx dx dl ",	" rcx ecx cx cl ",  " rbx ebx bx bl ",
		" rsi esi si sil ", " rdi edi di dil ", " rbp ebp bp bpl ", " rsp esp sp spl ",
	};
	bool is_arm64 = arch->id == ARCH_ARM64;
	if (is_arm64 && text_equal(name, "sp"))
		return arch->unwind.stack_pointer;
	if (*name && strchr(is_arm64 ? "xw" : "r", *name) && isdigit((unsigned char)name[1]))
		return (int)MIN(strtoul(name + 1, NULL, 10), DWARF_REGISTER_LIMIT);
	auto_free char *word = xasprintf(" %s ", name);
	for (int i = 0; !is_arm64 && i < (int)ARRAY_SIZE(x86_64_names); i++)
		if (strstr(x86_64_names[i], word))
			return i;
	return NO_REGISTER;
}

static bool set_register(const struct arch *arch, const char *name, struct symbolic_value *value)
{
	int number = register_number(arch, name);
	value->base = BASE_REGISTER;
	value->number = number;
	return number != NO_REGISTER;
}

/* A sum of numbers and at most one symbol: "8", "table+16", "16+table". */
static bool add_displacement(struct target *target, char *text, struct symbolic_value *value)
{
	for (char *term; (term = strsep(&text, "+"));) {
		int64_t number = 0;
		const struct target_symbol *symbol = NULL;
		if (*term && !text_to_i64(term, &number) &&
		    (value->base != BASE_ZERO || !(symbol = target_symbol_named(target, term))))
			return false;
		value->base = symbol ? BASE_FILE : value->base;
		value->offset += symbol ? symbol->address : (uint64_t)number;
	}
	return true;
}

static bool parse_x86_64(struct target *target, char *text, struct symbolic_value *value)
{
	if (*text == '$')
		return add_displacement(target, text + 1, value);
	if (*text == '%')
		return set_register(target->arch, text + 1, value);
	char *base = strchr(text, '(');
	if (base) {
		*base++ = '\0';
		base[strcspn(base, ")")] = '\0';
		if (*base != '%' || strchr(base, ',') ||
		    (!text_equal(base, "%rip") && !set_register(target->arch, base + 1, value)))
			return false;
	}
	return add_displacement(target, text, value) && symbolic_value_load(value, false);
}

static bool parse_arm64(struct target *target, char *text, struct symbolic_value *value)
{
	if (*text != '[')
		return isalpha((unsigned char)*text) ? set_register(target->arch, text, value)
						     : add_displacement(target, text + (*text == '#'), value);
	text[strcspn(text, "]")] = '\0';
	char *offset = text + 1, *base = strsep(&offset, ",");
	return set_register(target->arch, base, value) &&
	       add_displacement(target, offset ? offset + strspn(offset, " #") : NULL, value) &&
	       symbolic_value_load(value, false);
}

static struct field fetch_operand(struct target *target, const struct site *site, char *text)
{
	struct field field = { .missing = "an operand that probes cannot read" };
	char *at = strchr(text, '@');
	long size = at ? strtol(text, NULL, 10) : 8;
	struct symbolic_value value = { 0 };
	const struct arch *arch = target->arch;
	if (!arch || arch->word_size != 8 || size < -8 || size > 8 || __builtin_popcountl(labs(size)) != 1 ||
	    !(arch->id == ARCH_ARM64 ? parse_arm64 : parse_x86_64)(target, at ? at + 1 : text, &value))
		return field;
	field.type = arena_printf(&target->arena, "%c%ld", size < 0 ? 's' : 'u', labs(size) * 8);
	field_spell(&field, target, site, &value);
	return field;
}

void fetch_marker_operands(struct target *target, const struct site *site, field_vector *fields)
{
	const char *next = site->operands;
	for (int number = 1; *(next += strspn(next, " ")) && number <= PROBE_MAX_ARGUMENTS; number++) {
		size_t length = strcspn(next, " [");
		if (next[length] == '[')
			length += strcspn(next + length, "]");
		length += strcspn(next + length, " ");
		struct field field = fetch_operand(target, site, arena_strndup(&target->arena, next, length));
		field.name = arena_printf(&target->arena, "arg%d", number);
		vector_push(fields, field);
		next += length;
	}
}
