#include "util/ui/shorten.h"

#include "util/base/text.h"

enum {
	DEEPEST_KEPT = 4
};

static const char inlined_suffix[] = " (inlined)";

/* The length of an operator's name at the text, so that its brackets are not taken for real ones; or 0. */
static size_t operator_length(const char *text)
{
	const char *symbols = *text == 'o' ? text_after(text, "operator") : NULL;
	if (!symbols)
		return 0;
	return symbols - text + (text_after(symbols, "()") ? 2 : strspn(symbols, "<>=-*"));
}

/* Copies the name with whatever lies inside more than `kept` pairs of brackets left out. */
static void elide_arguments(const char *name, const char *end, int kept, const char *ellipsis, struct outbuf *out)
{
	for (int depth = 0; name < end;) {
		size_t whole = operator_length(name), length = MIN(MAX(whole, 1), (size_t)(end - name));
		bool opens = *name == '<' || *name == '(';
		depth -= depth && (*name == '>' || *name == ')');
		if (depth <= kept)
			outbuf_bytes(out, name, length);
		if (opens && depth++ == kept && name[1] != '>' && name[1] != ')')
			outbuf_string(out, ellipsis);
		name += length;
	}
}

/* Where the next scope or the name after a return type starts, or NULL. Arguments have been elided. */
static const char *next_component(const char *name)
{
	const char *scope = strstr(name, "::"), *space = strchr(name, ' ');
	if (!scope)
		return NULL;
	return space && space < scope ? space + 1 : scope + 2;
}

static bool fits(struct outbuf *out, const char *suffix, int width, const struct shortener *shortener)
{
	outbuf_string(out, suffix);
	return shortener->width_of(outbuf_cstring(out)) <= width;
}

static void cut_end(struct outbuf *out, int width, const struct shortener *shortener)
{
	if (fits(out, "", width, shortener))
		return;
	/* No character takes more than four bytes for a column. */
	out->size = text_printable_prefix(out->data, MIN(out->size, (size_t)width * 4));
	while (out->size && !fits(out, "", width - 1, shortener))
		while (--out->size && (out->data[out->size] & 0xc0) == 0x80)
			continue;
	outbuf_string(out, shortener->ellipsis);
}

void shorten_name(const char *name, int width, const struct shortener *shortener, struct outbuf *out)
{
	if (fits(out, name, width, shortener))
		return;
	const char *suffix = text_ends_with(name, inlined_suffix) ? inlined_suffix : "";
	const char *end = name + strlen(name) - strlen(suffix);
	size_t mark = name[0] == '[' && end - name > 4 && name[2] == ']' && name[3] == ' ' ? 4 : 0;
	for (int kept = DEEPEST_KEPT; kept >= 0; kept--) {
		out->size = mark;
		elide_arguments(name + mark, end, kept, shortener->ellipsis, out);
		if (fits(out, suffix, width, shortener))
			return;
	}
	out->size -= strlen(suffix);
	auto_free char *bare = xstrdup(outbuf_cstring(out) + mark);
	for (const char *rest = bare; (rest = next_component(rest));) {
		out->size = mark;
		outbuf_string(out, next_component(rest) ? shortener->ellipsis : "");
		outbuf_string(out, rest);
		if (fits(out, suffix, width, shortener))
			return;
		out->size -= strlen(suffix);
	}
	cut_end(out, width, shortener);
}
