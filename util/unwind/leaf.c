#include "util/unwind/leaf.h"

#include "util/dwarf/cfi.h"

/* The one instruction that calls a fixed address. */
struct call_form {
	size_t size;
	/* The first place from `at` on, and before `end`, where such a call could start; or `end`. */
	size_t (*seek)(const uint8_t *code, size_t at, size_t end);
	/* Whether these bytes are such a call, and how far its target is from their start. */
	bool (*decode)(const uint8_t *code, int64_t *distance);
};

enum {
	X86_CALL = 0xe8
};

static size_t seek_x86(const uint8_t *code, size_t at, size_t end)
{
	const uint8_t *call = at < end ? memchr(code + at, X86_CALL, end - at) : NULL;
	return call ? (size_t)(call - code) : end;
}

static size_t seek_arm64(const uint8_t *code, size_t at, size_t end)
{
	return MIN(ALIGN_UP(at, 4), end);
}

static bool decode_x86(const uint8_t *code, int64_t *distance)
{
	*distance = 5 + (int64_t)(int32_t) * (const unaligned_u32 *)(code + 1);
	return code[0] == X86_CALL;
}

static bool decode_arm64(const uint8_t *code, int64_t *distance)
{
	uint32_t word = *(const unaligned_u32 *)code;
	*distance = (int32_t)(word << 6) / 16;
	return word >> 26 == 0x25;
}

static const struct call_form *call_form_of(struct binary *binary)
{
	static const struct call_form x86 = { 5, seek_x86, decode_x86 }, arm64 = { 4, seek_arm64, decode_arm64 };
	const struct arch *arch = cfi_arch(binary);
	return arch == &arch_x86_64 || arch == &arch_i386 ? &x86 : arch == &arch_arm64 ? &arm64 : NULL;
}

/* The function that the call before a return address enters, or NULL. */
static const struct symbol *callee_before(const struct site *site)
{
	const struct call_form *form = site->binary ? call_form_of(site->binary) : NULL;
	if (!form || site->offset < form->size)
		return NULL;
	uint64_t call = site->offset - form->size;
	struct span code = binary_code(site->binary, call);
	int64_t distance;
	if (code.size < form->size || !form->decode(code.data, &distance))
		return NULL;
	const struct symbol *callee = binary_find_symbol(site->binary, call + distance);
	return callee && callee->start == call + distance ? callee : NULL;
}

static const struct cfi_row *simple_row(const struct site *site)
{
	const struct cfi_row *row = site->binary ? cfi_find(site->binary, site->offset) : NULL;
	return row && row->is_simple && !row->is_outermost ? row : NULL;
}

bool leaf_is_frameless(const struct site *leaf)
{
	const struct cfi_row *row = simple_row(leaf);
	if (!row || row->has_frame_record)
		return false;
	/* Between its push and its first change, and after its pop, it is saved and yet the caller's. */
	int word = cfi_arch(leaf->binary)->word_size;
	return !row->frame_pointer_offset || (row->frame_pointer_offset == -2 * word && row->cfa_offset <= 2 * word);
}

bool leaf_link_register(const struct site *leaf, const struct arch *arch, const struct register_set *registers,
			uint64_t *address)
{
	if (!arch || arch->unwind.link_register == NO_REGISTER ||
	    !register_set_get(registers, arch_register_by_dwarf(arch, arch->unwind.link_register), address))
		return false;
	*address &= arch->unwind.code_mask;
	const struct cfi_row *row = simple_row(leaf);
	return row && !row->return_offset && cfi_arch(leaf->binary) == arch;
}

bool leaf_is_called_from(struct site *leaf, const struct site *next)
{
	const struct symbol *callee = leaf->binary == next->binary ? callee_before(next) : NULL;
	return callee && callee == site_symbol(leaf);
}

bool leaf_find_caller(struct site *leaf, const struct site *next, uint64_t *offset)
{
	const struct symbol *skipped = leaf->binary == next->binary ? callee_before(next) : NULL;
	const struct symbol *function = skipped ? site_symbol(leaf) : NULL;
	if (!function || function == skipped || !leaf_is_frameless(leaf))
		return false;

	const struct call_form *form = call_form_of(leaf->binary);
	struct span code = binary_code(leaf->binary, skipped->start);
	unsigned calls = 0;
	size_t end = MAX(MIN(code.size, skipped->size) + 1, form->size) - form->size;
	for (size_t at = 0; calls < 2 && (at = form->seek(code.data, at, end)) < end; at++) {
		int64_t distance;
		if (form->decode(code.data + at, &distance) && skipped->start + at + distance == function->start) {
			*offset = skipped->start + at + form->size;
			calls++;
		}
	}
	return calls == 1;
}
