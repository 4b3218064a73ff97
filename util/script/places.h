/*
 * The finished text of sites: "    7f01 main+0x1f (/bin/app)", or a call chain's lines for a site and the functions
 * inlined there. A text is made once, so printing a frame is one copy. Each thread has its own caches.
 */
#pragma once

#include "util/script/fields.h"

enum place_layout {
	PLACE_ADDRESS,	   /* ADDRESS SYM (DSO) */
	PLACE_FRAMES,	   /* a line of that for the site and each inlined function, with source lines */
	PLACE_SYMBOL,	   /* SYM (DSO) */
	PLACE_SOURCE_LINE, /* a newline and FILE:LINE */
};

struct place_style {
	enum place_layout layout;
	field_set fields;
	bool full_paths;
	const struct session *session;
};

struct place {
	uint64_t address; /* that the text now shows: a site has another in each process */
	uint32_t size, address_count;
	const uint32_t *address_positions;
	char text[];
};

struct places {
	struct place_style style;
	VECTOR(struct place *) by_site;
	struct arena arena;
	size_t bytes;
	struct outbuf scratch;
};

void places_deinit(struct places *places);
struct place *places_prepare(struct places *places, struct site *site, uint64_t address);

static inline void places_print(struct places *places, struct site *site, uint64_t address, struct outbuf *out)
{
	const struct place *place = site->id < places->by_site.count ? places->by_site.items[site->id] : NULL;
	if (unlikely(!place || place->address != address))
		place = places_prepare(places, site, address);
	outbuf_bytes(out, place->text, place->size);
}
