/* A pager, colour and a progress bar, each only where a person is looking. */
#pragma once

#include "util/base/error.h"

/* If standard output is a terminal, sends it through PERF_PAGER, PAGER or less until the program exits. */
void pager_start(void);
/* Makes pager_start() do nothing: --no-pager. */
void pager_disable(void);

/* Whether standard output is a terminal, or was before the pager started. */
bool terminal_is_output(void);

enum color_mode {
	COLOR_AUTO, /* on a terminal, unless NO_COLOR is set or TERM is dumb */
	COLOR_ALWAYS,
	COLOR_NEVER,
};

bool color_wanted(enum color_mode mode);
/* An option callback that reads always, never or auto into an enum color_mode. */
struct error *option_color_mode(void *target, const char *value, bool negated);

#define COLOR_RESET "\033[m"
#define COLOR_BOLD "\033[1m"
#define COLOR_DIM "\033[2m"
#define COLOR_RED "\033[31m"
#define COLOR_GREEN "\033[32m"
#define COLOR_YELLOW "\033[33m"
#define COLOR_BLUE "\033[34m"
#define COLOR_MAGENTA "\033[35m"
#define COLOR_CYAN "\033[36m"

/* A bar on stderr that appears once work has taken half a second. For one thread. */
struct progress {
	const char *label;
	uint64_t next_draw;
	bool enabled, drawn;
};

void progress_init(struct progress *progress, const char *label);
void progress_update(struct progress *progress, uint64_t done, uint64_t total);
/* Wipes the bar. */
void progress_deinit(struct progress *progress);
