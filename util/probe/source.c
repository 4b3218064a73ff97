/* Finding and loading source files. source_code.c reads what they say. */
#include "util/probe/source.h"

#include <sys/utsname.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/probe/spec.h"

static bool try_path(struct source_file *file, const char *directory, const char *name, struct arena *arena)
{
	const char *path = directory ? arena_printf(arena, "%s/%s", directory, text_after(name, "./") ?: name) : name;
	file->text.size = 0;
	if (!error_discard(file_read(path, &file->text)))
		file->path = path;
	return file->path;
}

/* The tree may have been built anywhere, so leading directories are dropped until the file turns up. */
static bool try_tree(struct source_file *file, const char *tree, const char *name, struct arena *arena)
{
	for (; name; name = strchr(name, '/')) {
		name += strspn(name, "/");
		if (try_path(file, tree, name, arena))
			return true;
	}
	return false;
}

static void try_kernel_trees(struct source_file *file, struct arena *arena)
{
	struct utsname system;
	if (uname(&system))
		return;
	const char *release = system.release;
	int major = (int)strcspn(release, "."), series = major;
	if (release[major])
		series += 1 + (int)strspn(release + major + 1, "0123456789");
	int version = (int)strspn(release, "0123456789.");
	const char *trees[] = {
		arena_printf(arena, "/usr/src/linux-source-%.*s", series, release),
		arena_printf(arena, "/usr/src/linux-source-%.*s/linux-source-%.*s", version, release, version, release),
		arena_printf(arena, "/usr/src/linux-%s", release),
		arena_printf(arena, "/lib/modules/%s/source", release),
		arena_printf(arena, "/lib/modules/%s/build", release),
	};
	for (size_t i = 0; i < ARRAY_SIZE(trees); i++)
		if (try_tree(file, trees[i], file->name, arena))
			return;
}

static void find_file(struct target *target, struct source_file *file)
{
	struct arena *arena = &target->arena;
	const char *name = file->name, *tree = target->options->source_directory;
	if ((tree && try_tree(file, tree, name, arena)) || try_path(file, NULL, name, arena))
		return;
	if (target->kind != TARGET_USER && target->is_running)
		try_kernel_trees(file, arena);
}

static void split_lines(struct source_file *file)
{
	char *next = (char *)outbuf_cstring(&file->text), *end = next + file->text.size;
	while (next < end) {
		char *newline = memchr(next, '\n', end - next) ?: end;
		*newline = '\0';
		if (newline > next && newline[-1] == '\r')
			newline[-1] = '\0';
		vector_push(&file->lines, next);
		next = newline + 1;
	}
}

const struct source_file *source_file_get(struct target *target, const char *name)
{
	name = name ?: "";
	vector_for_each(known, &target->sources)
		if (text_equal((*known)->name, name))
			return *known;
	struct source_file *file = xnew(struct source_file);
	file->name = name;
	find_file(target, file);
	if (file->path)
		split_lines(file);
	vector_push(&target->sources, file);
	return file;
}

void source_file_free(struct source_file *file)
{
	outbuf_deinit(&file->text);
	vector_deinit(&file->lines);
	free(file);
}

struct error *source_file_missing(const struct target *target, const struct source_file *file)
{
	const char *tree = target->options->source_directory;
	if (tree)
		return probe_error(ENOENT, "cannot find the source file %s under %s", file->name, tree);
	return probe_error(ENOENT, "cannot find the source file %s\nName the top of the source tree with -s DIR.",
			   file->name);
}
