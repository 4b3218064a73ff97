/*
 * Saves what a recording will need into the build-id cache while it is still there: a binary may be rebuilt or
 * deleted, or vanish with its container, before the recording ends. These calls only open files. The copying is done
 * by a thread of the capture's own. They may come from any thread.
 */
#pragma once

#include "util/elf/cache.h"

struct capture;

/* With `save` false (-N), the calls below only tell build ids. */
struct capture *capture_start(bool save);

/* A file as a process mapped it. What is not known is 0. */
struct captured_mapping {
	int32_t pid;
	uint64_t start, end;
	const char *path;
	uint64_t inode, inode_generation;
	struct build_id build_id;
};

/* Each gives the build id, of size 0 if there is none. Nothing is saved twice. */

/* Opens the very file that was mapped, through /proc while the process lives. */
struct build_id capture_mapping(struct capture *capture, const struct captured_mapping *mapping);
struct build_id capture_vdso(struct capture *capture);
/* These two save symbols only, never a vmlinux. `path` is the module's in the recording. */
struct build_id capture_kernel(struct capture *capture);
struct build_id capture_module(struct capture *capture, const char *path);

/* Says that a process has mapped anonymous code, so that its JIT map is saved at the end, even from a container. */
void capture_jit(struct capture *capture, int32_t pid);

/*
 * Waits for the copies, trims the cache and frees the capture. JIT maps and files without a build id are saved under
 * made-up ids, which are appended to `stand_ins` unless that is NULL. Readers find them if the recording's table of
 * build ids has these entries.
 */
void capture_finish(struct capture *capture, cache_entry_vector *stand_ins);
