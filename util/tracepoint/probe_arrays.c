#include "util/tracepoint/probe_arrays.h"

#include "util/base/text.h"

enum {
	LONGEST_ARRAY = 64,
	MOST_FIELDS = 128,
};

#define CHARACTERS "{'%c'"

static unsigned long number_after(const char *line, const char *label)
{
	const char *at = strstr(line, label);
	return at ? strtoul(at + strlen(label), NULL, 10) : 0;
}

static bool respell_strings(const char *line, struct outbuf *plain)
{
	const char *rest = text_after(line, "\tfield:__data_loc char[]["), *name = rest ? strchr(rest, ' ') : NULL;
	if (!name)
		return false;
	unsigned long offset = number_after(line, "offset:"), count = number_after(line, "size:") / sizeof(uint32_t);
	for (unsigned long i = 0; i < MIN(count, LONGEST_ARRAY); i++)
		outbuf_printf(plain, "%s\tfield:__data_loc char[]%.*s__%lu;\toffset:%lu;\tsize:4;\tsigned:1;",
			      i ? "\n" : "", (int)strcspn(name, ";"), name, i, offset + i * sizeof(uint32_t));
	return true;
}

/* Only the print format tells characters from bytes. */
static bool respell_characters(const char *line, const char *format, struct outbuf *plain)
{
	const char *name = text_after(line, "\tfield:u8 "), *brackets = name ? strstr(name, "[];") : NULL;
	auto_free char *use = brackets ? xasprintf(" %.*s=%s", (int)(brackets - name), name, CHARACTERS) : NULL;
	if (!use || !strstr(format, use))
		return false;
	outbuf_printf(plain, "\tfield:char %.*s[%lu%s", (int)(brackets - name), name, number_after(line, "size:"),
		      brackets + 1);
	return true;
}

static bool respell_numbers(const char *line, struct outbuf *plain)
{
	const char *type = text_after(line, "\tfield:u") ?: text_after(line, "\tfield:s"),
		   *brackets = strstr(line, "[];");
	unsigned long size = type ? strtoul(type, NULL, 10) / 8 : 0;
	if (!brackets || !size || !number_after(line, "size:"))
		return false;
	outbuf_printf(plain, "%.*s[%lu%s", (int)(brackets - line), line, number_after(line, "size:") / size,
		      brackets + 1);
	return true;
}

/* name={'%c','%c'} with REC->name[0], REC->name[1] becomes name="%s" with REC->name. */
static bool join_characters(char *line)
{
	char *list = strstr(line, "=" CHARACTERS), *end = list ? strchr(list, '}') : NULL, *name = list;
	while (end && name > line && name[-1] != ' ')
		name--;
	auto_free char *element = end ? xasprintf(", REC->%.*s[", (int)(list - name), name) : NULL;
	char *first = end ? strstr(end, element) : NULL, *rest = first;
	while (rest && text_after(rest, element))
		rest = strchr(rest, ']') ? strchr(rest, ']') + 1 : NULL;
	if (!rest)
		return false;
	memmove(first + strlen(element) - 1, rest, strlen(rest) + 1);
	static const char text[] = "=\\\"%s\\\"";
	memmove(list + strlen(text), end + 1, strlen(end + 1) + 1);
	memcpy(list, text, sizeof(text) - 1);
	return true;
}

/* __get_str(name[1]) becomes __get_str(name__1). */
static void respell_uses(const char *line, struct outbuf *plain)
{
	for (const char *call; (call = strstr(line, "__get_str("));) {
		const char *end = call + strcspn(call, "[)");
		outbuf_bytes(plain, line, end - line);
		line = end;
		size_t digits = *end == '[' ? strspn(end + 1, "0123456789") : 0;
		if (digits && end[digits + 1] == ']') {
			outbuf_printf(plain, "__%.*s", (int)digits, end + 1);
			line += digits + 2;
		}
	}
	outbuf_string(plain, line);
}

void respell_probe_arrays(const char *format, struct outbuf *plain)
{
	auto_free char *copy = xstrdup(format);
	for (char *next = copy, *line; (line = strsep(&next, "\n"));) {
		for (int field = 0; field < MOST_FIELDS && join_characters(line); field++)
			continue;
		if (!respell_strings(line, plain) && !respell_characters(line, format, plain) &&
		    !respell_numbers(line, plain))
			respell_uses(line, plain);
		outbuf_repeat(plain, '\n', next != NULL);
	}
}
