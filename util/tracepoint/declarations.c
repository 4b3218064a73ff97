#include "util/tracepoint/declarations.h"

#include "util/base/text.h"

enum {
	MOST_FIELDS = 4096
};

#define DIGITS "0123456789"
#define WORD DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

struct copier {
	const char *next;
	struct outbuf *out;
};

static bool copy(struct copier *copier, size_t length)
{
	outbuf_bytes(copier->out, copier->next, length);
	copier->next += length;
	return length > 0;
}

static bool copy_exact(struct copier *copier, const char *text)
{
	return text_after(copier->next, text) && copy(copier, strlen(text));
}

static bool copy_any(struct copier *copier, const char *characters)
{
	return copy(copier, strspn(copier->next, characters));
}

static bool copy_labelled(struct copier *copier, const char *label, const char *characters, const char *end)
{
	return copy_exact(copier, label) && copy_any(copier, characters) && copy_exact(copier, end);
}

/* Such as __attribute__((btf_type_tag("user"))), which only some versions of the library know. */
static void skip_spaces_and_attributes(struct copier *copier)
{
	for (const char *rest; copy_any(copier, " "), (rest = text_after(copier->next, "__attribute__(("));)
		copier->next = rest + strspn(rest, WORD "(\")");
}

/* "const char * name", "u8 name[sizeof(int)]" or "__data_loc char[] name" */
static bool copy_declaration(struct copier *copier)
{
	unsigned parts = 0;
	for (; skip_spaces_and_attributes(copier), copy_any(copier, WORD) || (parts && copy_exact(copier, "*"));)
		parts++;
	if (copy_exact(copier, "[")) {
		copy_any(copier, WORD " ()+-*/%<>&|^~!=?:,.");
		if (!copy_exact(copier, "]"))
			return false;
		copy_any(copier, " ");
		copy_any(copier, WORD);
	}
	return parts >= 2;
}

static bool copy_field(struct copier *copier)
{
	if (!copy_exact(copier, "\tfield:") || !copy_declaration(copier) ||
	    !copy_labelled(copier, ";\toffset:", DIGITS, ";") || !copy_labelled(copier, "\tsize:", DIGITS, ";"))
		return false;
	/* The oldest kernels give no sign. */
	return copy_exact(copier, "\n") || copy_labelled(copier, "\tsigned:", DIGITS, ";\n");
}

bool declarations_copy_checked(const char *text, struct outbuf *out)
{
	struct copier copier = { text, out };
	if (!copy_labelled(&copier, "name: ", WORD, "\n") || !copy_labelled(&copier, "ID: ", DIGITS, "\nformat:\n"))
		return false;
	/* An empty line ends the common fields, and another the event's own. */
	for (unsigned fields = 0, lists = 0; lists < 2;) {
		if (copy_exact(&copier, "\n"))
			lists++;
		else if (++fields > MOST_FIELDS || !copy_field(&copier))
			return false;
	}
	return !*copier.next;
}
