/*
 * One field of a tracepoint's raw data. Reading is bounded by the sample: what lies outside it is zero or empty.
 * Look a field up once, with tracepoint_find_field(), and read it from any thread.
 */
#pragma once

#include "util/base/cursor.h"

struct tracepoint_field {
	const char *name;
	uint32_t offset, size;
	uint32_t element_size;
	uint32_t next_dynamic; /* the offset of the next field of this kind, if this one is dynamic; or 0 */
	bool is_signed, is_pointer;
	bool is_array;	  /* of fixed or dynamic length */
	bool is_string;	  /* an array of characters */
	bool is_dynamic;  /* the field only says where the array is, and how long */
	bool is_relative; /* and counts from its own end */
	bool swap;
};

static inline const struct tracepoint_field *tracepoint_field_among(const struct tracepoint_field *fields, size_t count,
								    const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(fields[i].name, name) == 0)
			return &fields[i];
	return NULL;
}

/* Extends the low `size` bytes of a number to 64 bits. */
static inline uint64_t number_resized(uint64_t number, unsigned size, bool is_signed)
{
	return bits_extended(number, 8 * size, is_signed);
}

/* The unsigned number of `size` bytes at `offset`, or 0. */
static inline uint64_t number_at(struct span bytes, uint64_t offset, unsigned size, bool swap)
{
	if (likely(size == sizeof(uint64_t) && !swap && offset < bytes.size && bytes.size - offset >= size))
		return *(const unaligned_u64 *)(bytes.data + offset);
	struct cursor cursor = cursor_over(bytes.data, bytes.size, swap);
	cursor_skip(&cursor, offset);
	return cursor_uint(&cursor, size);
}

/* A field of 1, 2, 4 or 8 bytes, with its sign extended if it has one. */
static inline uint64_t tracepoint_field_number(const struct tracepoint_field *field, struct span raw)
{
	return number_resized(number_at(raw, field->offset, field->size, field->swap), field->size, field->is_signed);
}

/* The field's bytes or, for a dynamic one, those that it points at. */
static inline struct span tracepoint_field_bytes(const struct tracepoint_field *field, struct span raw)
{
	size_t offset = field->offset, size = field->size ?: raw.size;
	if (field->is_dynamic) {
		uint64_t location = number_at(raw, field->offset, field->size, field->swap);
		offset = (location & 0xffff) + (field->is_relative ? field->offset + field->size : 0);
		size = field->size > sizeof(uint16_t) ? location >> 16 & 0xffff : raw.size;
		/* A probe that faults on the way to a string leaves its field pointing at the next string. */
		uint64_t next = field->next_dynamic ? number_at(raw, field->next_dynamic, field->size, field->swap) : 0;
		if (next >> 16 && (uint16_t)next == offset)
			size = 0;
	}
	if (offset >= raw.size)
		return (struct span){ raw.data, 0 };
	return (struct span){ raw.data + offset, MIN(size, raw.size - offset) };
}

static inline uint64_t tracepoint_field_element(const struct tracepoint_field *field, struct span raw, uint32_t index)
{
	unsigned size = field->element_size;
	uint64_t number = number_at(tracepoint_field_bytes(field, raw), (uint64_t)index * size, size, field->swap);
	return number_resized(number, size, field->is_signed);
}

/*
 * The text of a string field, which has no NUL after it. False if the kernel could not read the string: even an
 * empty one would have taken a byte.
 */
static inline bool tracepoint_field_string(const struct tracepoint_field *field, struct span raw, struct span *text)
{
	*text = tracepoint_field_bytes(field, raw);
	if (!text->size)
		return false;
	text->size = strnlen((const char *)text->data, text->size);
	return true;
}
