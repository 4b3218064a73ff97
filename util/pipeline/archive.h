/*
 * One file with a recording and what is needed to read it anywhere. It is a .tar.zst that holds
 *
 *	perf.data
 *	.build-id/15/dfff32.../{elf,debug,vdso,kallsyms,jitmap}
 *
 * so, unpacked, it is also a build-id cache.
 */
#pragma once

#include "util/base/janitor.h"
#include "util/elf/slim.h"

struct session;

/* Uses up the session. `output` is replaced only by a whole archive. Each binary that is missing gets a warning. */
struct error *archive_write(struct session *session, const char *output, enum slimming slimming, size_t *binary_count)
	MUST_CHECK;

/* An archive in a temporary folder, which is removed however this process ends. A zeroed one is none. */
struct unpacked_archive {
	char *folder, *recording;
	struct janitor janitor;
};

/* Leaves `archive` zeroed if the path is something else. */
struct error *archive_unpack(const char *path, struct unpacked_archive *archive) MUST_CHECK;
void archive_remove(struct unpacked_archive *archive);
