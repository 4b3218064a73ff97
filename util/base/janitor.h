/* A process that cleans up once ours has ended, which not even SIGKILL can prevent. A zeroed one is none. */
#pragma once

#include <sys/types.h>

#include "util/base/error.h"

struct janitor {
	pid_t pid;
	int lifeline;
};

/* `clean` sees memory as it is now, and no descriptor but stderr. Call this before starting threads. */
struct error *janitor_start(struct janitor *janitor, void (*clean)(void *context), void *context) MUST_CHECK;
/* Has it clean up now, and waits for that. */
void janitor_finish(struct janitor *janitor);
/* Ends it without its cleaning up. */
void janitor_dismiss(struct janitor *janitor);
