#include "util/base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "util/base/file.h"
#include "util/base/memory.h"
#include "util/base/outbuf.h"

/* There is one stderr, so there is one log. */
static struct {
	pthread_mutex_t lock;
	int level;
	unsigned holds;
	struct outbuf pending;
} log_state = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* The text of a variadic function's format and arguments, which the caller frees. */
#define FORMATTED(format)                                                                                              \
	({                                                                                                             \
		struct outbuf text_ = { 0 };                                                                           \
		va_list arguments_;                                                                                    \
		va_start(arguments_, format);                                                                          \
		outbuf_vprintf(&text_, format, arguments_);                                                            \
		va_end(arguments_);                                                                                    \
		outbuf_take(&text_);                                                                                   \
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
	error->message = xasprintf("%s: %s", context, cause);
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

void die(const char *format, ...)
{
	/* No allocation: it may be what failed. */
	char text[1024];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, "perf: %s\n", text);
	exit(1);
}
