#include "util/tracepoint/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <tracefs/tracefs.h>

#include "util/base/file.h"
#include "util/base/text.h"

static bool can_access(const char *directory, const char *name, int mode)
{
	auto_free char *path = xasprintf("%s/%s", directory, name);
	return faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0;
}

struct error *tracefs_root(const char **root)
{
	*root = tracefs_tracing_dir();
	if (!*root)
		return error_new("tracepoints need tracefs, which is not mounted and could not be mounted\n"
				 "Run as root, or: sudo mount -t tracefs nodev /sys/kernel/tracing");
	if (!can_access(*root, "events", R_OK | X_OK))
		return error_new("cannot read the tracepoints in %s: %m\n"
				 "Run as root, or: sudo mount -o remount,mode=750,gid=$(id -g) %s",
				 *root, *root);
	return NULL;
}

struct error *tracefs_read(const char *relative_path, struct outbuf *text)
{
	const char *root;
	TRY(tracefs_root(&root));
	auto_free char *path = xasprintf("%s/%s", root, relative_path);
	return file_read(path, text);
}

/* The names in a directory that match. A pattern without wildcards costs no listing. */
static void list_matching(const char *directory, const char *pattern, string_vector *names)
{
	if (!strpbrk(pattern, "*?[")) {
		vector_push(names, xstrdup(pattern));
		return;
	}
	CLEANUP(string_vector_deinit) string_vector all = { 0 };
	/* Plain files such as "enable" lie among the directories. */
	error_discard(directory_list(directory, &all));
	vector_for_each(name, &all)
		if (fnmatch(pattern, *name, 0) == 0)
			vector_push(names, take_pointer(*name));
}

/* What follows the colon, or NULL if the text cannot name an event. */
static const char *name_part(const char *event)
{
	const char *colon = strchr(event, ':');
	return colon && colon != event && *event != '.' && !strchr(event, '/') ? colon + 1 : NULL;
}

struct error *tracefs_list(const char *pattern, string_vector *events)
{
	const char *root, *name_pattern = name_part(pattern);
	TRY(tracefs_root(&root));
	if (!name_pattern)
		return NULL;

	auto_free char *system_pattern = xstrndup(pattern, name_pattern - 1 - pattern);
	auto_free char *top = xasprintf("%s/events", root);
	CLEANUP(string_vector_deinit) string_vector systems = { 0 };
	list_matching(top, system_pattern, &systems);
	vector_for_each(system, &systems) {
		auto_free char *directory = xasprintf("%s/%s", top, *system);
		CLEANUP(string_vector_deinit) string_vector names = { 0 };
		list_matching(directory, name_pattern, &names);
		/* A look into each event's directory is slow, and only ftrace has events without an id. */
		bool listed = strpbrk(name_pattern, "*?[") && !text_equal(*system, "ftrace");
		vector_for_each(name, &names) {
			auto_free char *id = xasprintf("%s/id", *name);
			bool is_control_file = text_equal(*name, "enable") || text_equal(*name, "filter");
			if ((listed && !is_control_file) || can_access(directory, id, F_OK))
				vector_push(events, xasprintf("%s:%s", *system, *name));
		}
	}
	return NULL;
}

static struct error *read_event_file(const char *event, const char *file, struct outbuf *text)
{
	const char *name = name_part(event);
	if (!name)
		return error_errno(ENOENT, "tracepoint '%s' is not of the form SYSTEM:NAME", event);
	auto_free char *path = xasprintf("events/%.*s/%s/%s", (int)(name - 1 - event), event, name, file);
	return error_wrap(tracefs_read(path, text), "tracepoint '%s'", event);
}

struct error *tracefs_id(const char *event, uint64_t *id)
{
	CLEANUP(outbuf_deinit) struct outbuf text = { 0 };
	TRY(read_event_file(event, "id", &text));
	return text_to_u64(outbuf_cstring(&text), id) ? NULL : error_new("tracepoint '%s' has no numeric id", event);
}

struct error *tracefs_format_text(const char *event, struct outbuf *text)
{
	return read_event_file(event, "format", text);
}
