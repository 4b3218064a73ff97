#include "util/hwtrace/itrace.h"

#include <ctype.h>

#include "util/base/text.h"

/* Events of Intel PT and Arm SPE. The traces that we decode hold none, so asking for them changes nothing. */
static const char absent_events[] = "xwpoIfmtaM";

static const struct {
	char letter;
	const char *meaning;
} refused_letters[] = {
	{ 'y', "cycle samples" },
	{ 'd', "the decoder's log" },
	{ 'G', "call chains on ordinary samples" },
	{ 'L', "last branches on ordinary samples" },
	{ 'q', "quick decoding" },
	{ 'A', "approximate IPC" },
};

static const struct {
	const char *suffix;
	enum itrace_unit unit;
	uint64_t scale;
} units[] = {
	{ "ms", ITRACE_NANOSECONDS, NSEC_PER_MSEC },
	{ "us", ITRACE_NANOSECONDS, NSEC_PER_USEC },
	{ "ns", ITRACE_NANOSECONDS, 1 },
	{ "i", ITRACE_INSTRUCTIONS, 1 },
	{ "t", ITRACE_TICKS, 1 },
};

static const char *after_blanks(const char *text)
{
	return text + strspn(text, " \t,");
}

/* Steps over a number, if one comes next. One that is too large reads as UINT64_MAX. */
static bool take_number(const char **text, uint64_t *number)
{
	const char *digits = after_blanks(*text);
	if (!isdigit((unsigned char)*digits))
		return false;
	char *end;
	*number = strtoull(digits, &end, 10);
	*text = end;
	return true;
}

static struct error *take_period(const char **text, struct itrace_options *options)
{
	options->instructions = true;
	options->unit = ITRACE_INSTRUCTIONS;
	options->period = ITRACE_DEFAULT_PERIOD;
	if (!take_number(text, &options->period))
		return NULL;
	uint64_t scale = 1;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		const char *rest = text_after(after_blanks(*text), units[i].suffix);
		if (rest) {
			*text = rest;
			options->unit = units[i].unit;
			scale = units[i].scale;
			break;
		}
	}
	if (options->period > INT64_MAX / scale)
		return error_new("the period after 'i' is too long");
	options->period *= scale;
	if (options->period <= 1) {
		options->period = 1;
		options->unit = ITRACE_INSTRUCTIONS;
	}
	return NULL;
}

static struct error *take_length(const char **text, char letter, unsigned preset, unsigned *length)
{
	uint64_t number = preset;
	if (take_number(text, &number) && (!number || number > ITRACE_MOST_ENTRIES))
		return error_new("the length after '%c' must be from 1 to %d", letter, ITRACE_MOST_ENTRIES);
	*length = number;
	return NULL;
}

static struct error *check_other_letter(char letter)
{
	if (strchr(absent_events, letter))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(refused_letters); i++)
		if (refused_letters[i].letter == letter)
			return error_new("'%c' (%s) is not supported", letter, refused_letters[i].meaning);
	return error_new("unknown letter '%c'\nThe letters are i, b, c, r, e, g, l, s, T and Z.", letter);
}

struct error *itrace_parse(struct itrace_options *options, const char *letters)
{
	options->given = true;
	options->disabled = false;
	for (const char *next = after_blanks(letters); *next; next = after_blanks(next)) {
		char letter = *next++;
		switch (letter) {
		case 'i':
			TRY(take_period(&next, options));
			break;
		case 'b':
			options->branches = true;
			break;
		case 'c':
			options->branches = options->calls = true;
			break;
		case 'r':
			options->branches = options->returns = true;
			break;
		case 'e':
			if (*next == '+' || *next == '-')
				return error_new("choosing errors with 'e%c' is not supported", *next);
			options->errors = true;
			break;
		case 'g':
			TRY(take_length(&next, letter, ITRACE_MOST_ENTRIES, &options->chain_depth));
			break;
		case 'l':
			TRY(take_length(&next, letter, ITRACE_DEFAULT_LAST_BRANCHES, &options->last_branches));
			break;
		case 's':
			if (!take_number(&next, &options->skip))
				return error_new("'s' needs the number of samples to skip");
			break;
		case 'T':
			options->ticks_are_time = true;
			break;
		case 'Z':
			options->ignore_timestamps = true;
			break;
		default:
			TRY(check_other_letter(letter));
		}
	}
	return NULL;
}

struct error *itrace_option(void *target, const char *value, bool negated)
{
	struct itrace_options *options = target;
	options->disabled = negated;
	return negated || !value ? NULL : itrace_parse(options, value);
}
