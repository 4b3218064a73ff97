/*
 * Saves what a recording will need into the build-id cache while it is still there: a binary may be rebuilt or
 * deleted, or vanish with its container, before the recording ends. These calls only open files. The copying is done
 * by a thread of the capture's own. They may come from any thread.
 */
#pragma once

#include "util/abi/build_id.h"
#include "util/base/vector.h"

struct capture;

/* With `save` false (-N), the calls below only tell build ids. */
struct capture *capture_start(bool save);

/* A file as a process mapped it. What is not known is 0. */
struct captured_mapping {
	int32_t pid;
	uint64_t start, end;
	const char *path;
	uint64_t inode;
	struct build_id build_id;
};

/* Opens the very file that was mapped, through /proc while the process lives. Gives -1 if it is gone. */
int capture_open_mapping(const struct captured_mapping *mapping);

/* Each gives the build id, of size 0 if there is none. Nothing is saved twice. */

/* `fd` stays the caller's. `path` is the recorded one. */
struct build_id capture_file(struct capture *capture, int fd, const char *path);
struct build_id capture_vdso(struct capture *capture);
/* These two save symbols only, never a vmlinux. `path` is the module's in the recording. */
struct build_id capture_kernel(struct capture *capture);
struct build_id capture_module(struct capture *capture, const char *path);

/* Says that a process has mapped anonymous code, so that its JIT map is saved at the end, even from a container. */
void capture_jit(struct capture *capture, int32_t pid);

/* A saved JIT map. Readers find it if the recording lists `id` as the build id of /tmp/perf-PID.map. */
struct captured_jit_map {
	int32_t pid;
	struct build_id id;
};
typedef VECTOR(struct captured_jit_map) captured_jit_map_vector;

/* Waits for the copies, appends the JIT maps unless `maps` is NULL, trims the cache and frees the capture. */
void capture_finish(struct capture *capture, captured_jit_map_vector *maps);
