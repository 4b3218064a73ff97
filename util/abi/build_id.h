/* What tells one build of a binary from another. */
#pragma once

#include "util/base/compiler.h"

enum {
	BUILD_ID_SIZE = 20,
	BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_SIZE + 1,
};

/* Bytes past `size` are zero. A size of 0 means that the id is not known. */
struct build_id {
	uint8_t bytes[BUILD_ID_SIZE];
	uint8_t size;
};

/* Longer ids are cut, as the kernel and perf.data cut them. */
static inline struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, BUILD_ID_SIZE) };
	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

/* Older recordings pad every id to 20 bytes, so sizes are not compared. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, BUILD_ID_SIZE) == 0;
}

static inline const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	for (size_t i = 0; i < 2U * id->size; i++)
		text[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
	text[2 * id->size] = '\0';
	return text;
}
