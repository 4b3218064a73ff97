#include "util/base/error.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "util/base/file.h"
#include "util/base/memory.h"
#include "util/base/outbuf.h"
#include "util/base/text.h"

/* There is one stderr, so there is one log. */
static struct {
	pthread_mutex_t lock;
	int level;
	unsigned holds;
	struct outbuf pending;
} log_state = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Formats a message, in which only the format's own newlines start a line. The caller frees it. */
PRINTF_LIKE(1, 0) static char *format_message(const char *format, va_list arguments)
{
	int number = errno;
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 }, flat = { 0 }, message = { 0 };
	outbuf_vprintf(&text, format, arguments);
	if (!strcmp(format, "%s") || !strchr(outbuf_cstring(&text), '\n'))
		return outbuf_take(&text);

	/* With the format's newlines blanked, those that remain came from the arguments. */
	auto_free char *flat_format = xstrdup(format);
	for (char *next = flat_format; (next = strchr(next, '\n'));)
		*next = ' ';
	errno = number;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	outbuf_vprintf(&flat, flat_format, arguments);
#pragma GCC diagnostic pop
	for (size_t i = 0; i < MIN(text.size, flat.size); i++) {
		if (flat.data[i] == '\n')
			outbuf_string(&message, "\\x0a");
		else
			outbuf_char(&message, text.data[i]);
	}
	return outbuf_take(&message);
}

/* The same, of a variadic function's format and arguments. */
#define FORMATTED(format)                                                                                              \
	({                                                                                                             \
		va_list arguments_;                                                                                    \
		va_start(arguments_, format);                                                                          \
		char *text_ = format_message(format, arguments_);                                                      \
		va_end(arguments_);                                                                                    \
		text_;                                                                                                 \
	})

struct error *error_new(const char *format, ...)
{
	struct error *error = xnew(struct error);
	error->message = FORMATTED(format);
	return error;
}

struct error *error_errno(int number, const char *format, ...)
{
	auto_free char *context = FORMATTED(format);
	struct error *error = error_new("%s: %s", context, strerror(number));
	error->number = number;
	return error;
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	auto_free char *context = FORMATTED(format);
	auto_free char *cause = error->message;
	auto_free char *line = text_printable(context);
	error->message = xasprintf("%s: %s", line, cause);
	return error;
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}

bool error_discard(struct error *error)
{
	bool failed = error != NULL;
	error_free(error);
	return failed;
}

static void flush_unless_held(void)
{
	if (log_state.holds)
		return;
	(void)write_all(STDERR_FILENO, log_state.pending.data, log_state.pending.size);
	outbuf_deinit(&log_state.pending);
}

static void log_lines(const char *prefix, const char *text)
{
	LOCK_SCOPE(&log_state.lock);
	struct outbuf *out = &log_state.pending;
	outbuf_string(out, prefix);
	while (*text) {
		size_t length = strcspn(text, "\n\t");
		outbuf_text_n(out, text, length);
		text += length;
		if (*text)
			outbuf_char(out, *text++);
	}
	outbuf_char(out, '\n');
	flush_unless_held();
}

int error_report(struct error *error)
{
	if (error)
		log_lines("perf: ", error->message);
	return error_discard(error);
}

void log_set_level(int level)
{
	log_state.level = level;
}

int log_level(void)
{
	return log_state.level;
}

#define DEFINE_LOGGER(name, least_level, prefix)                                                                       \
	void name(const char *format, ...)                                                                             \
	{                                                                                                              \
		if (log_state.level < (least_level))                                                                   \
			return;                                                                                        \
		auto_free char *text = FORMATTED(format);                                                              \
		log_lines(prefix, text);                                                                               \
	}

DEFINE_LOGGER(log_warning, LOG_NORMAL, "perf: warning: ")
DEFINE_LOGGER(log_note, LOG_NORMAL, "")
DEFINE_LOGGER(log_verbose, LOG_VERBOSE, "")

void log_hold(void)
{
	LOCK_SCOPE(&log_state.lock);
	log_state.holds++;
}

void log_release(void)
{
	LOCK_SCOPE(&log_state.lock);
	log_state.holds--;
	flush_unless_held();
}

static _Atomic(void (*)(void)) before_death;

void die_after(void (*last_act)(void))
{
	before_death = last_act;
}

static void prepare_to_die(void)
{
	void (*last_act)(void) = atomic_exchange(&before_death, NULL);
	if (last_act)
		last_act();
}

void die_by_signal(int number)
{
	prepare_to_die();
	signal(number, SIG_DFL);
	raise(number);
}

void die(const char *format, ...)
{
	/* No allocation: it may be what failed. */
	char text[1024];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	prepare_to_die();
	fprintf(stderr, "perf: %s\n", text);
	exit(1);
}
