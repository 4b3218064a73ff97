#include "util/ui/shorten.h"

#include <ctype.h>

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

/* In Rust, <Type as Trait>::method and path::<impl Type>::method have brackets that hold no arguments. */
static bool opens_owner(const char *name, const char *at)
{
	return *at == '<' && (at == name || text_after(at, "<impl "));
}

/* Copies the name with whatever lies inside more than `kept` pairs of arguments' brackets left out. */
static void elide_arguments(const char *name, int kept, const char *ellipsis, struct outbuf *out)
{
	int depth = 0;
	for (const char *at = name; *at;) {
		size_t length = text_after(at, "->") ? 2 : operator_length(at) ?: 1;
		bool opens = (*at == '<' && (depth || !opens_owner(name, at))) || *at == '(';
		depth -= depth && (*at == '>' || *at == ')');
		if (depth <= kept)
			outbuf_bytes(out, at, length);
		if (opens && depth++ == kept && at[1] != '>' && at[1] != ')')
			outbuf_string(out, ellipsis);
		at += length;
	}
}

/* Leaves the modules out of the paths within a Rust name's owner: <Chars as Iterator>::next. */
static void drop_owner_modules(const char *name, const char *end, struct outbuf *out)
{
	size_t word = out->size;
	int depth = 0;
	for (const char *at = name; at < end; at++) {
		if (depth && word < out->size && at + 1 < end && text_after(at, "::")) {
			out->size = word;
			at++;
			continue;
		}
		depth += depth ? (*at == '<') - (*at == '>' && at[-1] != '-') : opens_owner(name, at);
		outbuf_char(out, *at);
		word = isalnum((unsigned char)*at) || *at == '_' ? word : out->size;
	}
}

/* Where the next scope or the name after a return type starts, or NULL. Arguments have been elided. */
static const char *next_component(const char *name)
{
	const char *scope = strstr(name, "::"), *space = name + strcspn(name, " <");
	if (!scope)
		return NULL;
	return *space == ' ' && space < scope ? space + 1 : scope + 2;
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
	CLEANUP(outbuf_deinit) struct outbuf plain = { 0 };
	drop_owner_modules(name + mark, end, &plain);
	for (int kept = DEEPEST_KEPT; kept >= 0; kept--) {
		out->size = mark;
		elide_arguments(outbuf_cstring(&plain), kept, shortener->ellipsis, out);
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
