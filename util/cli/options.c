#include "util/cli/options.h"

#include <limits.h>

#include "util/base/text.h"
#include "util/cli/usage.h"

struct parser {
	option_vector options;
	char **next_word; /* ends at NULL */
	bool offers_help;
	const struct command_line *line;
};

static void parser_deinit(struct parser *parser)
{
	vector_deinit(&parser->options);
}

void options_flatten(const struct option_spec *table, option_vector *flat)
{
	for (; table->kind != OPTION_END; table++) {
		if (table->kind == OPTION_INCLUDE) {
			options_flatten(table->target, flat);
			continue;
		}
		struct option_spec option = *table;
		vector_for_each(earlier, flat) {
			if (earlier->letter == option.letter)
				option.letter = 0;
			if (earlier->name && option.name && text_equal(earlier->name, option.name))
				option.name = NULL;
		}
		if (option.letter || option.name || option.kind == OPTION_HEADING)
			vector_push(flat, option);
	}
}

static struct error *store_int(int *target, const char *value)
{
	int64_t number;
	if (!text_to_i64(value, &number) || number < INT_MIN || number > INT_MAX)
		return error_new("'%s' is not a whole number in range", value);
	*target = (int)number;
	return NULL;
}

static struct error *store(const struct option_spec *option, const char *value, bool negated)
{
	switch (option->kind) {
	case OPTION_BOOL:
		*(bool *)option->target = !negated;
		return NULL;
	case OPTION_COUNT:
		*(int *)option->target = negated ? 0 : *(int *)option->target + 1;
		return NULL;
	case OPTION_INT:
		return store_int(option->target, value ? value : "0");
	case OPTION_U64:
		if (!text_to_u64(value ? value : "0", option->target))
			return error_new("'%s' is not a whole number of 0 or more", value);
		return NULL;
	case OPTION_DOUBLE:
		return text_to_double(value ? value : "0", option->target) ? NULL
									   : error_new("'%s' is not a number", value);
	case OPTION_STRING:
		*(const char **)option->target = value;
		return NULL;
	case OPTION_STRINGS:
		if (value)
			vector_push((argument_vector *)option->target, value);
		else
			((argument_vector *)option->target)->count = 0;
		return NULL;
	case OPTION_CALLBACK:
		if (negated && !(option->flags & OPTION_NEGATABLE))
			return error_new("cannot be negated");
		return option->callback(option->target, value, negated);
	default:
		return NULL;
	}
}

/* `value` is the text attached to the option, if any. */
static struct error *apply(struct parser *parser, const struct option_spec *option, const char *value, bool negated)
{
	auto_free char *spelling = option->name ? xasprintf("--%s", option->name) : xasprintf("-%c", option->letter);
	if (option->kind == OPTION_UNSUPPORTED) {
		/* Turning off what we never do changes nothing. */
		if (negated && !text_after(option->name, "no-"))
			return NULL;
		return error_new("%s%s%.1s%s is not implemented%s%s", spelling,
				 option->name && option->letter ? " (-" : "", option->name ? &option->letter : "",
				 option->name && option->letter ? ")" : "", option->help ? ": " : "",
				 option->help ? option->help : "");
	}
	bool takes_value = option->value_name && !negated;
	if (value && !takes_value)
		return error_new("%s takes no value%s", spelling, negated ? " when negated" : "");
	if (!value && takes_value) {
		const char *word = *parser->next_word;
		if (option->flags & OPTION_OPTIONAL_VALUE ||
		    (option->flags & OPTION_VALUE_IF_WORD && (!word || *word == '-')))
			value = option->preset;
		else if (word)
			value = *parser->next_word++;
		else
			return error_new("%s needs a value: %s", spelling, option->value_name);
	}
	if (option->given)
		*option->given = true;
	return error_wrap(store(option, value, negated), "%s", spelling);
}

enum match {
	MATCH_NONE,
	MATCH_PREFIX,
	MATCH_NEGATED_WHOLE,
	MATCH_WHOLE,
};

static enum match match_name(const char *name, const char *typed, bool *negated)
{
	const char *plain_name = text_after(name, "no-"), *plain_typed = text_after(typed, "no-");
	*negated = false;
	if (text_after(name, typed))
		return text_equal(name, typed) ? MATCH_WHOLE : MATCH_PREFIX;
	if (!plain_name == !plain_typed || (plain_typed && !*plain_typed))
		return MATCH_NONE;
	*negated = true;
	name = plain_name ? plain_name : name;
	typed = plain_typed ? plain_typed : typed;
	if (text_equal(name, typed))
		return MATCH_NEGATED_WHOLE;
	return plain_typed && text_after(name, typed) ? MATCH_PREFIX : MATCH_NONE;
}

static bool same_effect(const struct option_spec *a, const struct option_spec *b)
{
	return a->target && a->target == b->target && a->kind == b->kind && a->callback == b->callback &&
	       (a->flags | b->flags) & OPTION_HIDDEN;
}

static struct error *unknown_long_option(const struct parser *parser, const char *typed)
{
	const char *plain = text_after(typed, "no-");
	struct suggestion whole = { .typed = typed }, negated = { .typed = plain ? plain : typed };
	vector_for_each(option, &parser->options) {
		if (option->name && option->kind != OPTION_UNSUPPORTED) {
			suggestion_consider(&whole, option->name);
			suggestion_consider(&negated, option->name);
		}
	}
	if (plain && negated.best && (!whole.best || negated.distance < whole.distance))
		return error_new("unknown option --%s: did you mean --no-%s?", typed, negated.best);
	if (whole.best)
		return error_new("unknown option --%s: did you mean --%s?", typed, whole.best);
	return error_new("unknown option --%s", typed);
}

static struct error *parse_long(struct parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');
	auto_free char *typed = xstrndup(word, strcspn(word, "="));
	const struct option_spec *best = NULL, *rival = NULL;
	enum match best_match = MATCH_NONE;
	bool best_negated = false;
	vector_for_each(option, &parser->options) {
		bool negated;
		enum match match = option->name ? match_name(option->name, typed, &negated) : MATCH_NONE;
		if (match > best_match) {
			best = option;
			best_match = match;
			best_negated = negated;
			rival = NULL;
		} else if (match == MATCH_PREFIX && best_match == MATCH_PREFIX && !same_effect(option, best)) {
			rival = option;
		}
	}
	if (best_match != MATCH_WHOLE && parser->offers_help)
		usage_handle_request(parser->line, typed);
	if (!best)
		return unknown_long_option(parser, typed);
	if (rival)
		return error_new("--%s is ambiguous: it could be --%s or --%s", typed, best->name, rival->name);
	return apply(parser, best, equals ? equals + 1 : NULL, best_negated);
}

static const struct option_spec *find_letter(const struct parser *parser, char letter)
{
	vector_for_each(option, &parser->options)
		if (option->letter == letter)
			return option;
	return NULL;
}

static struct error *parse_letters(struct parser *parser, const char *letters)
{
	vector_for_each(option, &parser->options)
		if (strlen(letters) > 3 && option->name && text_equal(option->name, letters))
			return error_new("did you mean --%s, with two dashes?", letters);
	for (; *letters; letters++) {
		const struct option_spec *option = find_letter(parser, *letters);
		if (!option && *letters == 'h' && parser->offers_help)
			usage_handle_request(parser->line, "help");
		if (!option)
			return error_new("unknown option -%c", *letters);
		if (option->value_name && letters[1]) {
			bool skip_equals = letters[1] == '=' && option->flags & OPTION_OPTIONAL_VALUE;
			return apply(parser, option, letters + 1 + skip_equals, false);
		}
		TRY(apply(parser, option, NULL, false));
	}
	return NULL;
}

static struct error *parse(const struct command_line *line, int *argc, char **argv, bool offers_help)
{
	CLEANUP(parser_deinit)
	struct parser parser = { .next_word = argv + 1, .offers_help = offers_help, .line = line };
	options_flatten(line->options, &parser.options);
	int kept = 0;
	for (bool options_ended = false; *parser.next_word;) {
		char *word = *parser.next_word++;
		if (options_ended || word[0] != '-' || !word[1]) {
			argv[kept++] = word;
			options_ended |= line->stop_at_argument;
		} else if (text_equal(word, "--")) {
			options_ended = true;
		} else {
			TRY(word[1] == '-' ? parse_long(&parser, word + 2) : parse_letters(&parser, word + 1));
		}
	}
	argv[kept] = NULL;
	*argc = kept;
	return NULL;
}

struct error *options_try_parse(const struct command_line *line, int *argc, char **argv)
{
	return parse(line, argc, argv, false);
}

void options_parse(const struct command_line *line, int *argc, char **argv)
{
	struct error *mistake = parse(line, argc, argv, true);
	if (mistake)
		options_fail(line, mistake);
}

void options_fail(const struct command_line *line, struct error *mistake)
{
	const char *space = *line->name ? " " : "";
	char *message = xasprintf("%s\nRun 'perf%s%s -h' for the options.", mistake->message, space, line->name);
	error_report(error_new("%s", message));
	free(message);
	error_free(mistake);
	_exit(EXIT_USAGE);
}

void options_refuse_arguments(const struct command_line *line, int argc, char **argv)
{
	if (argc)
		options_fail(line, error_new("unexpected argument '%s'", argv[0]));
}

struct error *option_verbose(void *target, const char *value, bool negated)
{
	log_set_level(MAX(log_level(), LOG_NORMAL) + 1);
	return NULL;
}

struct error *option_quiet(void *target, const char *value, bool negated)
{
	log_set_level(LOG_QUIET);
	return NULL;
}
