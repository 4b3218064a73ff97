#include "util/syscall/descriptors.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/close_range.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "util/base/file.h"
#include "util/base/text.h"

struct open_file {
	bool close_on_exec; /* also when that is not known, so that a name is lost and never wrong */
	char name[];
};

struct file_table {
	struct intmap files;
	bool untrusted; /* other processes change it too, or its threads no longer share it */
};

enum {
	TRAITS_THAT_MATTER = SYSCALL_OPENS | SYSCALL_DUPLICATES | SYSCALL_CLOSES | SYSCALL_CLOSES_RANGE |
			     SYSCALL_FCNTL | SYSCALL_IOCTL | SYSCALL_EXECS | SYSCALL_FORKS | SYSCALL_MAY_UNSHARE
};

bool descriptors_depend_on(const struct syscall *syscall)
{
	return syscall->traits & TRAITS_THAT_MATTER;
}

static struct file_table *table_of(struct descriptors *descriptors, uint32_t pid)
{
	struct intmap_entry *entry = intmap_put(&descriptors->by_process, pid);
	if (!entry->pointer)
		entry->pointer = xnew(struct file_table);
	return entry->pointer;
}

static void close_file(struct file_table *table, uint32_t fd)
{
	free(intmap_get(&table->files, fd));
	intmap_remove(&table->files, fd);
}

/* `name` may be NULL, and may be the name that the descriptor has now. */
static void open_file(struct file_table *table, uint32_t fd, const char *name, bool close_on_exec)
{
	struct open_file *file = NULL;
	if (name && !table->untrusted) {
		file = xmalloc(sizeof(*file) + strlen(name) + 1);
		file->close_on_exec = close_on_exec;
		memcpy(file->name, name, strlen(name) + 1);
	}
	close_file(table, fd);
	if (file)
		intmap_put(&table->files, fd)->pointer = file;
}

static void close_files(struct file_table *table, uint32_t first, uint32_t last, bool only_on_exec)
{
	auto_vector VECTOR(uint32_t) closed = { 0 };
	intmap_for_each(entry, &table->files) {
		const struct open_file *file = entry->pointer;
		if (entry->key >= first && entry->key <= last && (!only_on_exec || file->close_on_exec))
			vector_push(&closed, entry->key);
	}
	vector_for_each(fd, &closed)
		close_file(table, *fd);
}

void descriptors_forget_process(struct descriptors *descriptors, uint32_t pid)
{
	struct file_table *table = intmap_get(&descriptors->by_process, pid);
	if (!table)
		return;
	close_files(table, 0, UINT32_MAX, false);
	intmap_deinit(&table->files);
	free(table);
	intmap_remove(&descriptors->by_process, pid);
}

void descriptors_forget_all(struct descriptors *descriptors)
{
	intmap_for_each(entry, &descriptors->by_process)
		close_files(entry->pointer, 0, UINT32_MAX, false);
}

void descriptors_deinit(struct descriptors *descriptors)
{
	descriptors_forget_all(descriptors);
	intmap_for_each(entry, &descriptors->by_process) {
		intmap_deinit(&((struct file_table *)entry->pointer)->files);
		free(entry->pointer);
	}
	intmap_deinit(&descriptors->by_process);
}

static bool read_name(uint32_t pid, uint32_t fd, char name[PATH_MAX + 1])
{
	auto_free char *link = xasprintf("/proc/%u/fd/%u", pid, fd);
	ssize_t length = readlink(link, name, PATH_MAX);
	name[MAX(length, 0)] = '\0';
	return length > 0;
}

void descriptors_seed(struct descriptors *descriptors, uint32_t pid)
{
	auto_free char *directory = xasprintf("/proc/%u/fd", pid);
	CLEANUP(string_vector_deinit) string_vector entries = { 0 };
	error_discard(directory_list(directory, &entries));
	vector_for_each(entry, &entries) {
		auto_free char *info = file_text("/proc/%u/fdinfo/%s", pid, *entry);
		const char *flags = info ? strstr(info, "flags:") : NULL;
		char name[PATH_MAX + 1];
		uint64_t fd;
		if (flags && text_to_u64(*entry, &fd) && read_name(pid, fd, name))
			open_file(table_of(descriptors, pid), fd, name,
				  strtoul(flags + strlen("flags:"), NULL, 8) & O_CLOEXEC);
	}
}

void descriptors_confirm(struct descriptors *descriptors)
{
	intmap_for_each(process, &descriptors->by_process) {
		struct file_table *table = process->pointer;
		auto_vector VECTOR(uint32_t) changed = { 0 };
		char name[PATH_MAX + 1];
		intmap_for_each(entry, &table->files)
			if (!read_name(process->key, entry->key, name) ||
			    !text_equal(name, ((struct open_file *)entry->pointer)->name))
				vector_push(&changed, entry->key);
		vector_for_each(fd, &changed)
			close_file(table, *fd);
	}
}

void descriptors_fork(struct descriptors *descriptors, uint32_t parent, uint32_t child)
{
	descriptors_forget_process(descriptors, child);
	const struct file_table *from = table_of(descriptors, parent);
	struct file_table *to = table_of(descriptors, child);
	to->untrusted = from->untrusted;
	intmap_for_each(entry, &from->files) {
		const struct open_file *file = entry->pointer;
		open_file(to, entry->key, file->name, file->close_on_exec);
	}
}

static bool breaks_one_table_a_process(const struct call *call)
{
	unsigned traits = call->syscall->traits;
	bool files = call->args[0] & CLONE_FILES, thread = call->args[0] & CLONE_THREAD;
	return (traits & SYSCALL_MAY_UNSHARE && files) ||
	       (traits & SYSCALL_CLOSES_RANGE && call->args[2] & CLOSE_RANGE_UNSHARE) ||
	       (traits & SYSCALL_FORKS && text_equal(call->syscall->name, "clone") && files != thread);
}

void descriptors_enter(struct descriptors *descriptors, uint32_t pid, struct call *call)
{
	struct file_table *table = table_of(descriptors, pid);
	for (unsigned i = 0; table->files.count && i < call->syscall->arg_count; i++) {
		enum arg_kind kind = call->syscall->args[i].style.kind;
		const struct open_file *file =
			kind == ARG_FD || kind == ARG_DIRFD ? intmap_get(&table->files, (uint32_t)call->args[i]) : NULL;
		if (file)
			call_set_data(call, i, file->name, strlen(file->name), false);
	}
	/* Not at exit: by then another thread may have been given the number. */
	if (call->syscall->traits & SYSCALL_CLOSES)
		close_file(table, call->args[0]);
	if (call->syscall->traits & SYSCALL_CLOSES_RANGE)
		close_files(table, call->args[0], call->args[1], false);
	if (breaks_one_table_a_process(call)) {
		table->untrusted = true;
		close_files(table, 0, UINT32_MAX, false);
	}
}

static void learn_open(struct file_table *table, const struct call *call, uint32_t fd)
{
	CLEANUP(outbuf_deinit) struct outbuf name = { 0 };
	unsigned path = call->syscall->args[0].style.kind == ARG_DIRFD;
	struct arg_style flags = call->syscall->args[path + 1].style;
	struct span given = call_data(call, path);
	if (!call_absolute_path(call, path, &name) && (!path || (int)call->args[0] == AT_FDCWD))
		outbuf_bytes(&name, given.data, given.size);
	open_file(table, fd, name.size ? outbuf_cstring(&name) : NULL,
		  flags.kind == ARG_OPEN_HOW || (flags.constants == open_flags && call->args[path + 1] & O_CLOEXEC));
}

void descriptors_exit(struct descriptors *descriptors, uint32_t pid, const struct call *call, int64_t result)
{
	unsigned traits = call->syscall->traits;
	if (result < 0 || descriptors->disabled || !(traits & TRAITS_THAT_MATTER))
		return;
	struct file_table *table = table_of(descriptors, pid);
	if (traits & SYSCALL_EXECS) {
		close_files(table, 0, UINT32_MAX, true);
		return;
	}
	if (!call->entered) {
		if (traits & SYSCALL_DUPLICATES)
			close_file(table, result);
		return;
	}
	struct open_file *file = intmap_get(&table->files, (uint32_t)call->args[0]);
	const char *name = file ? file->name : NULL;
	uint32_t command = call->args[1];
	if (traits & SYSCALL_OPENS)
		learn_open(table, call, result);
	else if (traits & SYSCALL_DUPLICATES && result != (uint32_t)call->args[0])
		open_file(table, result, name, call->syscall->arg_count == 3 && call->args[2] & O_CLOEXEC);
	else if (traits & SYSCALL_FCNTL && (command == F_DUPFD || command == F_DUPFD_CLOEXEC))
		open_file(table, result, name, command == F_DUPFD_CLOEXEC);
	else if (traits & SYSCALL_FCNTL && command == F_SETFD && file)
		file->close_on_exec = call->args[2] & FD_CLOEXEC;
	else if (traits & SYSCALL_IOCTL && (command == FIOCLEX || command == FIONCLEX) && file)
		file->close_on_exec = command == FIOCLEX;
}
