/* Files. Paths often come from a recording, so nothing here opens a device or waits on a FIFO. */
#pragma once

#include <sys/stat.h>

#include "util/base/error.h"
#include "util/base/outbuf.h"
#include "util/base/vector.h"

/* Opens a regular file for reading. `status` may be NULL. */
struct error *file_open_regular(const char *path, int *fd, struct stat *status) MUST_CHECK;

/* A whole regular file, read-only in memory. It keeps no descriptor. */
struct mapped_file {
	const uint8_t *data;
	size_t size;
	struct stat status;
};

struct error *mapped_file_open(struct mapped_file *file, const char *path) MUST_CHECK;
struct error *mapped_file_from_fd(struct mapped_file *file, int fd, const char *path) MUST_CHECK;
void mapped_file_close(struct mapped_file *file);
/* Gives up the memory behind part of a mapped file. It comes back if it is read again. */
void mapped_pages_release(struct span part);

/* Turns the SIGBUS from a mapped file that has shrunk into an error message that names it, and exit status 1. */
void mapped_file_report_shrinking(void);
/* Instead warns once, and has what is missing read as zeros: for a measurement, which cannot be repeated. */
void mapped_file_survive_shrinking(void);

/* Appends a whole file of at most 1 GiB, which may be in /proc or /sys. */
struct error *file_read(const char *path, struct outbuf *contents) MUST_CHECK;
/* The trimmed text of a small file, for the caller to free, or NULL if it cannot be read. */
char *file_text(const char *path_format, ...) PRINTF_LIKE(1, 2);
/* The number in a small file, or `fallback`. */
int64_t file_number(int64_t fallback, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* Appends the names in a directory in byte order, without "." and "..". */
struct error *directory_list(const char *path, string_vector *names) MUST_CHECK;
/* Creates a directory and its missing parents. */
struct error *directory_create(const char *path, mode_t mode) MUST_CHECK;
/* Removes a file or a whole tree, following no link and staying on one file system. */
struct error *directory_remove(const char *path) MUST_CHECK;

/* Fails if the path is another user's FIFO, whose reader could wait for ever. */
struct error *file_refuse_planted_fifo(const char *path) MUST_CHECK;

/* Creates or empties a file that the user named for output. What another user planted there is refused: see place.h. */
struct error *file_create(const char *path, mode_t mode, int *fd) MUST_CHECK;
/* The same, keeping what the file holds. */
struct error *file_append(const char *path, mode_t mode, int *fd) MUST_CHECK;
bool is_pipe(int fd);

/* Both retry after signals and short transfers. They leave the cause of a failure in errno. */
bool write_all(int fd, const void *data, size_t size);
/* How many bytes were read, fewer only at the end of the input, or -1. */
ssize_t read_all(int fd, void *data, size_t size);
