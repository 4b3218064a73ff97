/*
 * Where an output goes. Its path is walked one step at a time, and refused at a link or a FIFO that another user has
 * planted. The folder at the end is held open, so that nobody can put another in its place after those checks.
 */
#pragma once

#include <sys/stat.h>

#include "util/base/error.h"

struct place {
	char *path; /* as given, for messages; NULL in a zeroed one */
	int folder;
	char *name; /* in that folder, with links followed */
	bool exists;
	struct stat status; /* of what exists */
	bool is_open_file;  /* the name is one of the kernel's links, such as /proc/self/fd/1, and cannot be replaced */

	char *draft; /* the name of an unfinished file beside it, or NULL */
};

/* The place needs place_deinit() even after a failure. */
struct error *place_find(struct place *place, const char *path) MUST_CHECK;
/* Removes the draft, if there still is one. */
void place_deinit(struct place *place);

/* Opens or creates the file for writing, and empties it unless `append` is set. */
struct error *place_open(const struct place *place, bool append, mode_t mode, int *fd) MUST_CHECK;
/* Creates a file of mode 0600 that takes the name only at place_publish(). */
struct error *place_start_draft(struct place *place, int *fd) MUST_CHECK;
struct error *place_publish(struct place *place) MUST_CHECK;

/* Opens a folder as O_PATH after the same walk, on which it creates what is missing. */
struct error *place_open_folder(const char *path, mode_t mode, int *fd) MUST_CHECK;

/* Fails if the two paths name one file. Either may be NULL. */
struct error *refuse_overwriting(const char *recording, const char *output) MUST_CHECK;

/* Whether the file belongs to none of root, ourselves and whoever called sudo. */
bool is_strangers(const struct stat *file);
