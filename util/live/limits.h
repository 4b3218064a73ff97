/* What the kernel lets this process do, and asking it for more. */
#pragma once

#include "util/base/error.h"

/* The value of a setting under /proc/sys/kernel, or `fallback`. */
int64_t kernel_setting(const char *name, int64_t fallback);
bool has_capability(int capability);

/* Raises the soft limit on descriptors to the hard one. False if it was there already. */
bool descriptor_limit_raise(void);
/* Fails unless that many more can be opened. A limit that is getting near is raised first. */
struct error *descriptor_limit_check(unsigned needed) MUST_CHECK;

/* For the thread that empties the kernel's buffers, which cannot wait for its turn. New threads do not inherit it. */
void ask_for_prompt_turns(void);
