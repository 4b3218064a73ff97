#include "util/dwarf/needle.h"

#include "util/base/cursor.h"
#include "util/base/hash.h"
#include "util/base/text.h"

enum {
	FEW_STARTS = 8,
	STRIDE = 64,
};

struct needle {
	const char *name;
	size_t length;
	struct intmap offsets;
	uint8_t starts[1 << 16]; /* by their first two bytes */
	uint16_t few_starts[FEW_STARTS];
	size_t start_count;
};

void needle_free(struct needle *needle)
{
	intmap_deinit(&needle->offsets);
	free(needle);
}

static bool name_is_at(const struct needle *needle, const uint8_t *at, const uint8_t *end)
{
	return (size_t)(end - at) > needle->length && memcmp(at, needle->name, needle->length) == 0 &&
	       (!at[needle->length] || at[needle->length] == '<' ||
		(at[needle->length] == ' ' && text_after(needle->name, "operator")));
}

static void add_start(struct needle *needle, uint16_t start)
{
	if (needle->starts[start])
		return;
	needle->starts[start] = true;
	needle->few_starts[needle->start_count++ % FEW_STARTS] = start;
}

struct needle *needle_new(const char *name, struct span strings, bool is_path)
{
	struct needle *needle = xnew(struct needle);
	needle->name = name;
	needle->length = strlen(name);
	add_start(needle, *(const unaligned_u16 *)name);
	if (needle->length == 1)
		add_start(needle, (uint8_t)*name | '<' << 8);
	const uint8_t *end = strings.data + strings.size;
	for (const uint8_t *at = strings.data; strings.size && (at = memmem(at, end - at, name, needle->length));
	     at++) {
		for (size_t offset = at - strings.data; name_is_at(needle, at, end); offset--) {
			intmap_put(&needle->offsets, offset);
			add_start(needle, (uint16_t)offset);
			if (!is_path || !offset || !strings.data[offset - 1])
				break;
		}
	}
	return needle;
}

static bool starts_between(const struct needle *needle, const uint8_t *at, const uint8_t *stop, const uint8_t *end)
{
	for (; at < stop && end - at >= 2; at++)
		if (needle->starts[*(const unaligned_u16 *)at] &&
		    (name_is_at(needle, at, end) ||
		     (end - at >= 4 && intmap_find(&needle->offsets, *(const unaligned_u32 *)at))))
			return true;
	return false;
}

/* Whether any of the next STRIDE bytes can be a start. It reads one more. */
static bool may_start_in_stride(const struct needle *needle, const uint8_t *at)
{
	typedef int16_t lanes __attribute__((vector_size(16), aligned(1)));
	typedef uint64_t halves __attribute__((vector_size(16)));
	if (needle->start_count > FEW_STARTS) {
		uint8_t any = 0;
#pragma GCC unroll 16
		for (int i = 0; i < STRIDE; i++)
			any |= needle->starts[*(const unaligned_u16 *)(at + i)];
		return any;
	}
	lanes found = { 0 };
	for (size_t start = 0; start < needle->start_count; start++) {
		lanes wanted = (lanes){ 0 } + (int16_t)needle->few_starts[start];
#pragma GCC unroll 4
		for (int i = 0; i < STRIDE; i += sizeof(lanes))
			found |= (*(const lanes *)(at + i) == wanted) | (*(const lanes *)(at + i + 1) == wanted);
	}
	return ((halves)found)[0] | ((halves)found)[1];
}

bool needle_is_in(const struct needle *needle, struct span bytes)
{
	const uint8_t *at = bytes.data, *end = at + bytes.size;
	for (; end - at > STRIDE; at += STRIDE)
		if (unlikely(may_start_in_stride(needle, at)) && starts_between(needle, at, at + STRIDE, end))
			return true;
	return starts_between(needle, at, end, end);
}
