/*
 * The build-id cache, in upstream's layout. Each binary has a folder, and a link by which to find it:
 *
 *	ROOT/usr/bin/ls/15dfff32.../elf
 *	ROOT/.build-id/15/dfff32... -> ../../usr/bin/ls/15dfff32...
 *
 * Readers check what they find against the build id. Writers follow no link below the root.
 */
#pragma once

#include <sys/stat.h>

#include "util/base/outbuf.h"
#include "util/elf/binary.h"

#define CACHE_VARIABLE "PERF_BUILDID_DIR"

/* The files in a binary's folder. */
#define CACHE_CODE "elf"
#define CACHE_DEBUG_DATA "debug"
#define CACHE_VDSO "vdso"
#define CACHE_KALLSYMS "kallsyms"
#define CACHE_JIT_MAP "jitmap"

/* The root, for the caller to free, or NULL if there is no home. */
char *cache_directory(void);
/* Where a file would be, or with NULL its folder, for the caller to free. */
char *cache_path(const char *root, const struct build_id *id, const char *file_name);
/* The same, or NULL if the cache lacks the file. */
char *cache_find(const char *root, const struct build_id *id, const char *file_name);

/* A stand-in for a build id, made from any bytes. */
struct build_id cache_key_from(const void *data, size_t size);
/* The stand-in for a file without one, which changes whenever the file does. */
struct build_id cache_stand_in_of(const struct stat *status);
/* The name under which a recording lists that stand-in, for the caller to free. Upstream takes it for another file. */
char *cache_stand_in_name(const char *path, uint64_t inode, uint64_t inode_generation);
/* What an archive files a binary under: its build id or, if it has none, a key made from its identity. */
struct build_id cache_key_of(const struct binary_identity *identity);

/* One binary's folder. */
struct cache_entry {
	struct build_id id;
	char *name; /* the binary's path, or a name in brackets */
};

typedef VECTOR(struct cache_entry) cache_entry_vector;
void cache_entry_vector_deinit(cache_entry_vector *entries);

/* Appends the entries in order of their names. */
void cache_list(const char *root, cache_entry_vector *entries);
struct error *cache_remove(const char *root, const struct cache_entry *entry) MUST_CHECK;

enum cache_keeping {
	CACHE_FOR_GOOD,	  /* the user asked for it: it is saved whole, and stays */
	CACHE_WHILE_ROOM, /* a recording brought it in: it may lose its DWARF if it is large, and cache_trim() may drop
			     it */
};

struct cache_item {
	const char *name; /* as in cache_entry */
	struct build_id id;
	const char *file_name;
	enum cache_keeping keeping;
};

/* Both replace the file if it is there. */
struct error *cache_store_bytes(const char *root, const struct cache_item *item, struct span bytes) MUST_CHECK;
struct error *cache_store_elf(const char *root, const struct cache_item *item, int fd) MUST_CHECK;

/* Saves a binary for good, with whatever debug data can be found for it, or saves a separate debug file. */
struct error *cache_add(const char *root, const char *name, struct elf_image *image, bool download) MUST_CHECK;
/* The name under which a path that the user typed is filed, whether or not the file exists, for the caller to free. */
char *cache_name_of(const char *path);
/* "BUILD-ID NAME" and a newline, with blanks for an id that is not known. */
void cache_write_line(struct outbuf *out, const struct build_id *id, const char *name);

/* Whether the binary itself is there, or the list that stands for it. */
bool cache_holds(const char *root, const struct build_id *id);
/* Whether the file is there. If it is, it counts as newly used. */
bool cache_touch(const char *root, const struct cache_item *item);
/* Drops the longest unused of what recordings brought in, down to the limit. What was used since `spare_from` stays. */
void cache_trim(const char *root, int64_t spare_from);
/* In bytes: PERF_BUILDID_LIMIT, or 2 GiB. */
uint64_t cache_limit(void);
