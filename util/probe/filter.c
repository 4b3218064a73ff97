/* Filters on names. They are short, so each use reads the text again. */
#include <fnmatch.h>

#include "util/base/memory.h"
#include "util/probe/spec.h"

enum {
	DEEPEST_NESTING = 64
};

struct filter_reader {
	const char *next;
	const char *name, *whole_name;
	bool malformed;
};

static bool take(struct filter_reader *reader, char symbol)
{
	while (*reader->next == ' ' || *reader->next == '\t')
		reader->next++;
	if (*reader->next != symbol)
		return false;
	reader->next++;
	return true;
}

static bool read_glob(struct filter_reader *reader)
{
	const char *start = reader->next, *end = start;
	while (*end && !strchr("&|() \t", *end))
		end += *end == '\\' && end[1] ? 2 : 1;
	reader->malformed |= end == start;
	reader->next = end;
	/* Most globs start with a letter that most names do not. */
	if (!reader->whole_name && !strchr("*?[\\", *start) && *start != *reader->name)
		return false;
	auto_free char *glob = xstrndup(start, end - start);
	return fnmatch(glob, reader->whole_name && strchr(glob, ':') ? reader->whole_name : reader->name, 0) == 0;
}

static bool read_alternatives(struct filter_reader *reader, int depth);

static bool read_factor(struct filter_reader *reader, int depth)
{
	bool negated = false;
	while (take(reader, '!'))
		negated = !negated;
	if (depth == DEEPEST_NESTING || !take(reader, '('))
		return read_glob(reader) != negated;
	bool matches = read_alternatives(reader, depth + 1);
	reader->malformed |= !take(reader, ')');
	return matches != negated;
}

static bool read_alternatives(struct filter_reader *reader, int depth)
{
	bool any = false;
	do {
		bool all = true;
		do
			all &= read_factor(reader, depth);
		while (take(reader, '&'));
		any |= all;
	} while (take(reader, '|'));
	return any;
}

struct error *probe_filter_check(const char *filter)
{
	struct filter_reader reader = { filter, "" };
	read_alternatives(&reader, 0);
	if (reader.malformed || *reader.next)
		return probe_error(EINVAL, "'%s' is not a filter: join globs with !, &, | and parentheses", filter);
	return NULL;
}

bool probe_filter_matches(const char *filter, const char *name)
{
	return read_alternatives(&(struct filter_reader){ filter, name }, 0);
}

bool probe_filter_matches_event(const char *filter, const char *group, const char *name)
{
	auto_free char *whole_name = xasprintf("%s:%s", group, name);
	return read_alternatives(&(struct filter_reader){ filter, name, whole_name }, 0);
}
