#include "util/data/writer_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "util/base/file.h"
#include "util/base/text.h"

/* Makes the path name the file behind a link, so that the link stays one. */
static struct error *resolve_link(struct output_file *file)
{
	struct stat found;
	if (stat(file->path, &found) == 0 && !S_ISREG(found.st_mode))
		return NULL;
	char next[4096];
	ssize_t length = readlink(file->path, next, sizeof(next) - 1);
	if (length < 0)
		return error_errno(errno, "cannot create %s", file->path);
	int folder_length = next[0] == '/' ? 0 : (int)(text_basename(file->path) - file->path);
	auto_free char *old = file->path;
	file->path = xasprintf("%.*s%.*s", folder_length, old, (int)length, next);
	return NULL;
}

static struct error *resolve_links(struct output_file *file)
{
	enum {
		MOST_LINKS = 40
	};
	struct stat found;
	for (int i = 0; i < MOST_LINKS; i++) {
		const char *before = file->path;
		bool is_link = lstat(file->path, &found) == 0 && S_ISLNK(found.st_mode);
		TRY(error_wrap(file_refuse_planted(file->path), "will not write %s", file->path));
		if (!is_link)
			return NULL;
		TRY(resolve_link(file));
		if (file->path == before)
			return NULL;
	}
	return error_errno(ELOOP, "cannot create %s", file->path);
}

struct error *output_file_init(struct output_file *file, const char *path)
{
	*file = (struct output_file){ .fd = -1, .path = xstrdup(path) };
	TRY(resolve_links(file));
	struct stat found;
	bool exists = stat(file->path, &found) == 0;
	file->is_stream = exists && !S_ISREG(found.st_mode);
	/* Whoever made an empty file for us may be holding it open. */
	if (file->is_stream || (exists && !found.st_size && found.st_uid == geteuid() && found.st_nlink == 1)) {
		TRY(file_create(file->path, 0600, &file->fd));
		return file->is_stream || fchmod(file->fd, 0600) == 0 ? NULL
								      : error_errno(errno, "cannot protect %s", path);
	}
	const char *name = text_basename(file->path);
	auto_free char *temporary = xasprintf("%.*s.perf-XXXXXX", (int)(name - file->path), file->path);
	if (!*name || (file->fd = mkostemp(temporary, O_CLOEXEC)) < 0)
		return error_errno(*name ? errno : ENOENT, "cannot create %s", path);
	file->temporary = take_pointer(temporary);
	return NULL;
}

struct error *output_file_publish(struct output_file *file)
{
	if (!file->temporary)
		return NULL;
	auto_free char *old = xasprintf("%s.old", file->path);
	struct stat found;
	if (lstat(file->path, &found) == 0 && found.st_size && rename(file->path, old))
		return error_errno(errno, "cannot move %s to %s", file->path, old);
	if (rename(file->temporary, file->path))
		return error_errno(errno, "cannot create %s", file->path);
	free(take_pointer(file->temporary));
	return NULL;
}

void output_file_deinit(struct output_file *file)
{
	if (file->temporary)
		unlink(file->temporary);
	close_on_exit(&file->fd);
	free(file->temporary);
	free(file->path);
}
