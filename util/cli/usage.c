#include "util/cli/usage.h"

#include "util/base/outbuf.h"
#include "util/base/text.h"

enum {
	HELP_COLUMN = 30,
	LINE_WIDTH = 100,
};

static bool is_listed(const struct option_spec *option)
{
	return option->kind != OPTION_UNSUPPORTED && !(option->flags & OPTION_HIDDEN);
}

static void write_wrapped(struct outbuf *out, const char *text)
{
	for (size_t column = HELP_COLUMN; *text;) {
		size_t length = strcspn(text, " \n");
		outbuf_bytes(out, text, length);
		text += length;
		column += length + 1;
		if (!*text)
			break;
		if (*text++ == '\n' || column + strcspn(text, " \n") > LINE_WIDTH) {
			outbuf_printf(out, "\n%*s", HELP_COLUMN, "");
			column = HELP_COLUMN;
		} else {
			outbuf_char(out, ' ');
		}
	}
	outbuf_char(out, '\n');
}

static void write_option(struct outbuf *out, const struct option_spec *option)
{
	size_t start = out->size;
	if (option->letter)
		outbuf_printf(out, "  -%c%s", option->letter, option->name ? ", " : "");
	else
		outbuf_repeat(out, ' ', 6);
	if (option->name)
		outbuf_printf(out, "--%s", option->name);
	if (option->value_name && option->flags & OPTION_OPTIONAL_VALUE)
		outbuf_printf(out, "[%s%s]", option->name ? "=" : "", option->value_name);
	else if (option->value_name)
		outbuf_printf(out, option->flags & OPTION_VALUE_IF_WORD ? " [%s]" : " %s", option->value_name);
	if (out->size - start + 2 > HELP_COLUMN) {
		outbuf_char(out, '\n');
		start = out->size;
	}
	outbuf_pad(out, start, -HELP_COLUMN);
	write_wrapped(out, option->help ? option->help : "");
}

static void usage_write(const struct command_line *line, struct outbuf *out)
{
	CLEANUP(string_vector_deinit) string_vector forms = { 0 };
	text_split(line->usage, "\n", &forms);
	vector_for_each(form, &forms)
		outbuf_printf(out, "%s perf %s%s%s\n", form == forms.items ? "Usage:" : "   or:", line->name,
			      *line->name ? " " : "", *form);
	auto_vector option_vector options = { 0 };
	options_flatten(line->options, &options);
	if (options.count && options.items[0].kind != OPTION_HEADING)
		outbuf_char(out, '\n');
	vector_for_each(option, &options) {
		if (option->kind == OPTION_HEADING)
			outbuf_printf(out, "\n%s:\n", option->help);
		else if (is_listed(option))
			write_option(out, option);
	}
}

static void write_option_list(const struct command_line *line, struct outbuf *out)
{
	auto_vector option_vector options = { 0 };
	options_flatten(line->options, &options);
	vector_for_each(option, &options) {
		const char *help = option->help ? option->help : "";
		if (option->name && is_listed(option))
			outbuf_printf(out, "--%s\t%.*s\n", option->name, (int)strcspn(help, "\n"), help);
	}
}

void usage_handle_request(const struct command_line *line, const char *option_name)
{
	struct outbuf out = { 0 };
	if (text_equal(option_name, "help"))
		usage_write(line, &out);
	else if (text_equal(option_name, "list-opts"))
		write_option_list(line, &out);
	else
		return;
	outbuf_print(&out);
	_exit(0);
}
