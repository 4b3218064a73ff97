/*
 * Finds the files that belong to a binary. A file is taken only if it has the recorded build id or, where the
 * recording has none, if nothing suggests that another file ran.
 */
#pragma once

#include "util/elf/binary.h"
#include "util/elf/image.h"

struct locator {
	struct binary_search_options options;
	const char *root;     /* what stands before a recorded path: --symfs, or "" */
	string_vector caches; /* folders in the layout of ~/.debug */
	bool same_host;	      /* the recording was made on this machine, */
	bool same_kernel;     /* under this release, */
	bool same_boot;	      /* since it last started */
};

/* The options' strings must outlive the locator. */
void locator_init(struct locator *locator, const struct binary_search_options *options);
void locator_deinit(struct locator *locator);

/* The file that ran. The error says why there is none, and what to do. */
struct error *locate_code(const struct locator *locator, const struct binary_identity *identity,
			  struct elf_image **image) MUST_CHECK;
/* A separate file with DWARF for `code` or, failing that, with its symbol table. NULL if there is none. */
struct elf_image *locate_debug_data(const struct locator *locator, const struct binary_identity *identity,
				    struct elf_image *code);
/* The file that .gnu_debugaltlink names. NULL, with a warning if it names one. */
struct elf_image *locate_shared_debug_data(const struct locator *locator, struct elf_image *debug);
/* The compressed symbol table in .gnu_debugdata, or NULL. */
struct elf_image *locate_mini_debug_data(struct elf_image *code);

/* These give a path, for the caller to free. */

/* A saved list of the symbols of the kernel or a module, or NULL. */
char *locate_saved_list(const struct locator *locator, const struct binary_identity *identity);
struct error *locate_jit_map(const struct locator *locator, const struct binary_identity *identity, char **path)
	MUST_CHECK;

/* Whether the open file is the one that a mapping's record describes. What is 0 is not known. */
bool file_has_inode(int fd, uint64_t inode, uint64_t generation);

/* Whether the running kernel, or a module that is loaded in it, is the recorded one. */
bool locator_is_running(const struct locator *locator, const struct binary_identity *identity);
