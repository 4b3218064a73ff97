/*
 * The symbols of the kernel or of one module, looked up by bisecting the text of kallsyms. It has over 100,000 lines,
 * of which a profile needs hundreds, so parsing them all would take longer than the rest of a small report.
 */
#pragma once

#include "util/base/hash.h"
#include "util/elf/binary.h"
#include "util/elf/kernel.h"

/* A zeroed one is empty. Searching is thread-safe. */
struct kernel_symbols {
	struct span lines; /* rising, each with an address of 16 digits */
	uint64_t slide;	   /* from those addresses to the recorded ones */
	/* Private. */
	struct outbuf rewritten;
	pthread_mutex_t lock;
	struct intmap found; /* by address */
	struct arena arena;
};

/* Takes the lines of a module, or of the kernel proper for NULL. The text must outlive the symbols. */
void kernel_symbols_init(struct kernel_symbols *symbols, struct span kallsyms, const char *module);
void kernel_symbols_deinit(struct kernel_symbols *symbols);

const struct symbol *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address);

/* These three are about addresses as they are listed. */

/* Whether every one reads as 0. */
bool kernel_symbols_hidden(const struct kernel_symbols *symbols);
bool kernel_symbols_address_of(const struct kernel_symbols *symbols, const char *name, uint64_t *address);
/* The page in which the code starts, or 0 if there is none. */
uint64_t kernel_symbols_code_start(const struct kernel_symbols *symbols);
