/* Which files a call touches, for --path. */
#include <fcntl.h>
#include <fnmatch.h>

#include "util/base/text.h"
#include "util/syscall/call.h"

/* Appends the parts of a path to an absolute one, folding "." and "..". */
static void append_parts(struct outbuf *path, struct span parts)
{
	const char *next = (const char *)parts.data, *end = next + parts.size;
	while (next < end) {
		const char *stop = memchr(next, '/', end - next) ?: end;
		size_t length = stop - next;
		if (length == 2 && memcmp(next, "..", 2) == 0) {
			while (path->size && path->data[--path->size] != '/')
				;
		} else if (length && !(length == 1 && *next == '.')) {
			outbuf_char(path, '/');
			outbuf_bytes(path, next, length);
		}
		next += length + (stop < end);
	}
}

static bool fits(const char *glob, struct outbuf *path)
{
	const char *text = outbuf_cstring(path);
	return fnmatch(glob, text, 0) == 0 || (!strchr(glob, '/') && fnmatch(glob, text_basename(text), 0) == 0);
}

static struct span directory_of(const struct call *call, unsigned arg)
{
	bool has_own =
		arg && call->syscall->args[arg - 1].style.kind == ARG_DIRFD && (int)call->args[arg - 1] != AT_FDCWD;
	return call_data(call, has_own ? arg - 1 : WIRE_CWD);
}

bool call_absolute_path(const struct call *call, unsigned arg, struct outbuf *path)
{
	struct span name = call_data(call, arg), directory = directory_of(call, arg);
	if (!name.size || (name.data[0] != '/' && (!directory.size || directory.data[0] != '/')))
		return false;
	path->size = 0;
	if (name.data[0] != '/')
		append_parts(path, directory);
	append_parts(path, name);
	if (!path->size)
		outbuf_char(path, '/');
	return true;
}

bool call_touches(const struct call *call, const char *glob)
{
	CLEANUP(outbuf_deinit) struct outbuf path = { 0 };
	for (unsigned i = 0; i < call->syscall->arg_count; i++) {
		enum arg_kind kind = call->syscall->args[i].style.kind;
		struct span name = call_data(call, i);
		if (!name.size || (kind != ARG_PATH && kind != ARG_FD && kind != ARG_DIRFD))
			continue;
		path.size = 0;
		outbuf_bytes(&path, name.data, name.size);
		if (fits(glob, &path))
			return true;
		if (kind == ARG_PATH && call_absolute_path(call, i, &path) && fits(glob, &path))
			return true;
	}
	return false;
}
