/* As much reading of C as probes need. */
#include <ctype.h>
#include <fnmatch.h>

#include "util/base/text.h"
#include "util/probe/name.h"
#include "util/probe/source.h"

/* Appends a line without its comments, strings and characters. `in_comment` carries over from line to line. */
static void append_code(struct outbuf *code, const char *line, bool *in_comment)
{
	for (const char *next = line; *next; next++) {
		if (text_after(next, *in_comment ? "*/" : "/*")) {
			*in_comment = !*in_comment;
			next++;
		} else if (*in_comment) {
			continue;
		} else if (text_after(next, "//")) {
			break;
		} else if (*next == '"' || (*next == '\'' && next[1] && (next[1] == '\\' || next[2] == '\''))) {
			for (char quote = *next++; *next && *next != quote;)
				next += *next == '\\' && next[1] ? 2 : 1;
			next -= !*next;
		} else {
			outbuf_char(code, *next);
		}
	}
	outbuf_char(code, ' ');
}

int source_function_end(const struct source_file *file, int first)
{
	CLEANUP(outbuf_deinit) struct outbuf code = { 0 };
	bool in_comment = false, opened = false;
	int depth = 0;
	for (int number = first; (size_t)number <= file->lines.count; number++) {
		code.size = 0;
		append_code(&code, source_line(file, number), &in_comment);
		for (size_t i = 0; i < code.size; i++) {
			opened |= code.data[i] == '{';
			depth += (code.data[i] == '{') - (code.data[i] == '}');
		}
		if (opened && depth <= 0)
			return number;
	}
	return 0;
}

static const char *find_word(const char *text, const char *word)
{
	for (const char *at = text; *word && (at = strstr(at, word)); at++)
		if ((at == text || !is_identifier_byte(at[-1])) && !is_identifier_byte(at[strlen(word)]))
			return at;
	return NULL;
}

/* Reads a declarator backwards from its name. */
static unsigned user_pointers_before(const char *text, const char *at)
{
	/* SYSCALL_DEFINE() puts a comma between a type and its name. */
	while (at > text && isspace((unsigned char)at[-1]))
		at--;
	at -= at > text && at[-1] == ',';
	unsigned levels = 0, stars = 0;
	for (; at > text && !strchr(",;({", at[-1]); at--) {
		stars += at[-1] == '*';
		if (stars && stars < 32 && find_word(at - 1, "__user") == at - 1 &&
		    (at - 1 == text || !is_identifier_byte(at[-2])))
			levels |= 1U << (stars - 1);
	}
	return levels;
}

unsigned source_text_user_pointers(const char *text, const char *name)
{
	/* The name can also be the tag of its own type, or the name of a system call. */
	for (const char *at = text; (at = find_word(at, name)); at += strlen(name)) {
		const char *after = at + strlen(name);
		after += strspn(after, " \t");
		bool opens_a_list = at > text && at[-1] == '(';
		if (!opens_a_list && *after != '*' &&
		    (!is_identifier_byte(*after) || (text_after(after, "__") && !text_after(after, "__user"))))
			return user_pointers_before(text, at);
	}
	return 0;
}

unsigned source_user_pointers(struct target *target, Dwarf_Die *declaration)
{
	enum {
		MACRO_LINES = 8 /* what a macro declares is given the macro's first line */
	};
	if (target->kind == TARGET_USER || !declaration->addr || !dwarf_diename(declaration))
		return 0;
	const struct source_file *file =
		source_file_get(target, dwarf_search_declaring_file(&target->debug, declaration));
	CLEANUP(outbuf_deinit) struct outbuf code = { 0 };
	bool in_comment = false;
	for (int i = 0; i < MACRO_LINES; i++) {
		const char *line = source_line(file, die_declaring_line(declaration) + i);
		append_code(&code, line, &in_comment);
		if (strpbrk(outbuf_cstring(&code), ";{"))
			break;
	}
	return source_text_user_pointers(outbuf_cstring(&code), dwarf_diename(declaration));
}

/* Without white space, and with "." for "->". */
static char *plain_expression(const char *start, const char *end)
{
	struct outbuf plain = { 0 };
	for (; start < end; start++) {
		if (text_after(start, "->"))
			outbuf_char(&plain, '.'), start++;
		else if (!isspace((unsigned char)*start))
			outbuf_char(&plain, *start);
	}
	return outbuf_take(&plain);
}

static const char *operand_start(const char *code, const char *end)
{
	while (end > code && isspace((unsigned char)end[-1]))
		end--;
	while (end > code) {
		if (end - code >= 2 && text_after(end - 2, "->"))
			end -= 2;
		else if (is_identifier_byte(end[-1]) || strchr(".[]", end[-1]))
			end--;
		else
			break;
	}
	return end;
}

static const char *operand_end(const char *start)
{
	while (is_identifier_byte(*start) || (*start && strchr(".[]", *start)) || text_after(start, "->"))
		start += *start == '-' ? 2 : 1;
	return start;
}

static bool operand_leads_to(const char *code, const char *start, const char *end, const char *expression)
{
	auto_free char *stored = plain_expression(start, end);
	const char *rest = *stored ? text_after(expression, stored) : NULL;
	if (!rest || is_identifier_byte(*rest))
		return false;
	if (start == code || start[-1] != '*')
		return true;
	/* `*p = x` stores to what p points to, but `int *p = x` stores to p. */
	const char *before = start;
	while (before > code && (before[-1] == '*' || isspace((unsigned char)before[-1])))
		before--;
	return (before > code && is_identifier_byte(before[-1]) && find_word(code, "else") != before - 4) ||
	       *rest == '.' || text_after(rest, "[0]");
}

/* Where the assignment operator that ends at this '=' starts, or NULL for a comparison. */
static const char *assignment_start(const char *code, const char *equals)
{
	if (equals == code || equals[1] == '=' || strchr("=!", equals[-1]))
		return NULL;
	if (strchr("<>", equals[-1]))
		return equals - code >= 2 && equals[-2] == equals[-1] ? equals - 2 : NULL;
	return strchr("+-*/%&|^", equals[-1]) ? equals - 1 : equals;
}

bool source_line_stores(const char *line, const char *expression)
{
	CLEANUP(outbuf_deinit) struct outbuf buffer = { 0 };
	append_code(&buffer, line, &(bool){ false });
	const char *code = outbuf_cstring(&buffer);
	auto_free char *wanted = plain_expression(expression, expression + strlen(expression));
	for (const char *at = code; *at; at++) {
		bool steps = text_after(at, "++") || text_after(at, "--");
		const char *end = steps ? at : *at == '=' ? assignment_start(code, at) : NULL;
		const char *once = text_after(at, "WRITE_ONCE("), *start = steps ? at + 2 : once;
		if ((end && operand_leads_to(code, operand_start(code, end), end, wanted)) ||
		    (start && operand_leads_to(code, start, operand_end(start), wanted)))
			return true;
	}
	return false;
}

static char *without_spaces(const char *text)
{
	struct outbuf rest = { 0 };
	for (; *text; text++)
		if (!isspace((unsigned char)*text))
			outbuf_char(&rest, *text);
	return outbuf_take(&rest);
}

bool source_line_matches(const char *line, const char *pattern)
{
	auto_free char *text = without_spaces(line), *glob = without_spaces(pattern);
	return fnmatch(glob, text, 0) == 0;
}
