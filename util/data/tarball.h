/* Tar files compressed with zstd, which hold regular files with short, plain names. GNU tar reads them. */
#pragma once

#include "util/base/cleanup.h"
#include "util/base/error.h"

struct tarball;

/* `name` is for messages. The descriptor stays the caller's. */
struct tarball *tarball_new(int fd, const char *name);
void tarball_free(struct tarball *tarball);
DEFINE_AUTO(tarball_free, struct tarball *)

/* Starts a member. Exactly `size` bytes must follow. A failure to write is kept for tarball_finish(). */
void tarball_begin(struct tarball *tarball, const char *name, uint64_t size, int64_t modified);
void tarball_write(struct tarball *tarball, const void *data, size_t size);
void tarball_write_zeroes(struct tarball *tarball, uint64_t size);
struct error *tarball_finish(struct tarball *tarball) MUST_CHECK;

/* Whether the path is a regular file that is compressed with zstd. */
bool tarball_detect(const char *path);
/* Unpacks into an empty directory that no one else can write to. It makes nothing but files and folders there. */
struct error *tarball_unpack(const char *path, const char *directory) MUST_CHECK;
