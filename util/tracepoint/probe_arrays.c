#include "util/tracepoint/probe_arrays.h"

#include "util/base/text.h"

enum {
	LONGEST_ARRAY = 64
};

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
		if (!respell_strings(line, plain) && !respell_numbers(line, plain))
			respell_uses(line, plain);
		outbuf_repeat(plain, '\n', next != NULL);
	}
}
