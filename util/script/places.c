#include "util/script/places.h"

#include "util/base/text.h"

enum {
	ADDRESS_WIDTH = 16,
	LARGEST_CACHE = 24 << 20,
};

typedef VECTOR(uint32_t) position_vector;

static void put_address_room(struct outbuf *out, position_vector *positions)
{
	vector_push(positions, out->size);
	outbuf_repeat(out, ' ', ADDRESS_WIDTH);
}

/* An inlined function has no start of its own, so its offset counts from the symbol that holds it. */
static void put_symbol(struct outbuf *out, field_set fields, struct site *site, const char *inlined)
{
	const struct symbol *symbol = site_symbol(site);
	outbuf_text(out, inlined ?: site_symbol_name(site) ?: "[unknown]");
	if (symbol && (fields & FIELD_SYMOFF)) {
		outbuf_string(out, "+0x");
		outbuf_hex(out, site->offset - symbol->start, 0);
	}
}

static void put_binary(struct outbuf *out, const struct place_style *style, const struct site *site)
{
	if (!(style->fields & FIELD_DSO))
		return;
	outbuf_string(out, " (");
	outbuf_text(out, site->binary ? binary_long_name(site->binary) : "[unknown]");
	if ((style->fields & FIELD_DSOFF) && site->binary && site->binary->identity.kind != BINARY_KERNEL) {
		outbuf_string(out, "+0x");
		outbuf_hex(out, site->offset, 0);
	}
	outbuf_char(out, ')');
}

static void put_source_line(struct outbuf *out, const struct place_style *style, const struct site *site,
			    const struct source_frame *frame)
{
	if (!site->binary)
		return;
	outbuf_string(out, "\n  ");
	if (frame && frame->file) {
		outbuf_text(out, style->full_paths ? frame->file : text_basename(frame->file));
		outbuf_char(out, ':');
		outbuf_unsigned(out, frame->line, 0);
	} else {
		outbuf_text(out, site->binary->short_name);
		outbuf_char(out, '[');
		outbuf_hex(out, site->offset, 0);
		outbuf_char(out, ']');
	}
}

static void put_location(struct outbuf *out, const struct place_style *style, struct site *site, const char *inlined,
			 position_vector *positions)
{
	put_address_room(out, positions);
	if (style->fields & FIELD_SYM) {
		outbuf_char(out, ' ');
		put_symbol(out, style->fields, site, inlined);
	}
	if (!inlined)
		put_binary(out, style, site);
}

static void put_frames(struct outbuf *out, const struct place_style *style, struct site *site,
		       position_vector *positions)
{
	bool lines = style->fields & FIELD_SRCLINE, inlines = style->session->options.inlines;
	const struct source_chain *chain =
		lines || inlines ? site_source(site, lines ? SOURCE_LINES : SOURCE_INLINES) : NULL;
	uint32_t count = chain && inlines ? MAX(chain->count, 1) : 1;
	for (uint32_t i = 0; i < count; i++) {
		const struct source_frame *frame = chain && i < chain->count ? &chain->frames[i] : NULL;
		const char *inlined = i + 1 < count ? frame->function ?: "[unknown]" : NULL;
		outbuf_char(out, '\t');
		put_location(out, style, site, inlined, positions);
		if (lines)
			put_source_line(out, style, site, frame);
		outbuf_string(out, inlined ? " (inlined)\n" : "\n");
	}
}

static void put_place(struct outbuf *out, const struct place_style *style, struct site *site,
		      position_vector *positions)
{
	switch (style->layout) {
	case PLACE_ADDRESS:
		put_location(out, style, site, NULL, positions);
		break;
	case PLACE_FRAMES:
		put_frames(out, style, site, positions);
		break;
	case PLACE_SYMBOL:
		if (style->fields & FIELD_SYM)
			put_symbol(out, style->fields, site, NULL);
		put_binary(out, style, site);
		break;
	case PLACE_SOURCE_LINE: {
		const struct source_chain *chain = site_source(site, SOURCE_LINES);
		put_source_line(out, style, site, chain && chain->count ? chain->frames : NULL);
		break;
	}
	}
}

static struct place *make_place(struct places *places, struct site *site)
{
	/* Starting afresh bounds the memory of each thread, and the busy sites are soon back. */
	if (places->bytes > LARGEST_CACHE) {
		arena_reset(&places->arena);
		places->by_site.count = places->bytes = 0;
	}
	auto_vector position_vector positions = { 0 };
	struct outbuf *text = &places->scratch;
	text->size = 0;
	put_place(text, &places->style, site, &positions);

	struct place *place = arena_alloc(&places->arena, sizeof(*place) + text->size);
	*place = (struct place){ .size = text->size, .address_count = positions.count };
	memcpy(place->text, outbuf_cstring(text), text->size);
	if (positions.count)
		place->address_positions =
			arena_memdup(&places->arena, positions.items, positions.count * sizeof(uint32_t));
	places->bytes += sizeof(*place) + text->size;
	vector_extend_to(&places->by_site, (size_t)site->id + 1);
	return places->by_site.items[site->id] = place;
}

struct place *places_prepare(struct places *places, struct site *site, uint64_t address)
{
	struct place *place = site->id < places->by_site.count ? places->by_site.items[site->id] : NULL;
	if (!place)
		place = make_place(places, site);
	place->address = address;
	places->scratch.size = 0;
	outbuf_hex(&places->scratch, address, ADDRESS_WIDTH);
	for (uint32_t i = 0; i < place->address_count; i++)
		memcpy(place->text + place->address_positions[i], places->scratch.data, ADDRESS_WIDTH);
	return place;
}

void places_deinit(struct places *places)
{
	vector_deinit(&places->by_site);
	arena_deinit(&places->arena);
	outbuf_deinit(&places->scratch);
}
