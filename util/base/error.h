/*
 * A function that can fail returns `struct error *`: NULL on success, or an object that the caller owns and must
 * return, report or free. A message names the file and the cause, starts in lower case and has no final full stop;
 * further lines may give the fix. Only the format's newlines start them: one in an argument shows as \x0a, so that no
 * name can forge a line. The format "%s" alone passes a finished message as it is. The log functions do the same.
 */
#pragma once

#include "util/base/compiler.h"

struct error {
	int number; /* errno, or 0 */
	char *message;
};

struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2) MUST_CHECK __attribute__((returns_nonnull));
/* Appends ": " and strerror(number). */
struct error *error_errno(int number, const char *format, ...) PRINTF_LIKE(2, 3) MUST_CHECK
	__attribute__((returns_nonnull));
/* Puts "CONTEXT: " before the message. NULL stays NULL. */
struct error *error_wrap(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3) MUST_CHECK;
void error_free(struct error *error);
/* Frees the error, if there is one, and says whether there was. */
bool error_discard(struct error *error);
/* Prints and frees the error, if there is one, and gives the exit status: 0 or 1. */
int error_report(struct error *error);

#define TRY(call)                                                                                                      \
	do {                                                                                                           \
		struct error *try_error_ = (call);                                                                     \
		if (unlikely(try_error_))                                                                              \
			return try_error_;                                                                             \
	} while (0)

/*
 * Lines for stderr, from any thread. Each adds its newline, and shows control bytes other than newlines and tabs
 * as escapes.
 */
enum log_level {
	LOG_QUIET = -1, /* -q: errors only */
	LOG_NORMAL,
	LOG_VERBOSE, /* -v */
};

void log_set_level(int level);
int log_level(void);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2); /* "perf: warning: ..." */
void log_note(const char *format, ...) PRINTF_LIKE(1, 2);    /* no prefix */
void log_verbose(const char *format, ...) PRINTF_LIKE(1, 2); /* only with -v */

/* While a full-screen view or a pager owns the terminal, lines are kept, and printed on release. */
void log_hold(void);
void log_release(void);

/* For what no caller could handle. Runs the exit handlers. */
_Noreturn void die(const char *format, ...) PRINTF_LIKE(1, 2);
/* Ends the program by the signal's default action. It can be that signal's handler. */
void die_by_signal(int number);
/* Makes both of those first call the function, or none. It must be safe in a signal's handler. */
void die_after(void (*last_act)(void));
