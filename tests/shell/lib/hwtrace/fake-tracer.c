/*
 * Preloaded, it plays a trace unit. Events of type 77 open as dummies, and the first AUX ring that is mapped holds the
 * file FAKE_TRACE, laid across the ring's end.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	FAKE_TYPE = 77,
	BEFORE_WRAP = 96,
	MOST_DESCRIPTORS = 4096,
};

static char is_fake[MOST_DESCRIPTORS];
static struct perf_event_mmap_page *control_pages[MOST_DESCRIPTORS];

long syscall(long sysno, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list arguments;
	va_start(arguments, sysno);
	for (size_t i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (sysno != SYS_perf_event_open || ((struct perf_event_attr *)words[0])->type != FAKE_TYPE)
		return real(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);

	struct perf_event_attr attr = *(struct perf_event_attr *)words[0];
	attr.size = PERF_ATTR_SIZE_VER5;
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	long fd = real(sysno, &attr, words[1], words[2], words[3], words[4]);
	if (fd >= 0 && fd < MOST_DESCRIPTORS)
		is_fake[fd] = 1;
	return fd;
}

static void fill(struct perf_event_mmap_page *control, char *ring, size_t size)
{
	static int filled;
	int fd = filled++ ? -1 : open(getenv("FAKE_TRACE"), O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	control->aux_head = control->aux_tail = size - BEFORE_WRAP;
	control->aux_head += read(fd, ring + size - BEFORE_WRAP, BEFORE_WRAP);
	control->aux_head += read(fd, ring, size - BEFORE_WRAP);
	close(fd);
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	void *(*real)(void *, size_t, int, int, int, off_t) = dlsym(RTLD_NEXT, "mmap");
	if (fd < 0 || fd >= MOST_DESCRIPTORS || !is_fake[fd])
		return real(addr, len, prot, flags, fd, offset);
	if (!offset)
		return control_pages[fd] = real(addr, len, prot, flags, fd, offset);
	struct perf_event_mmap_page *control = control_pages[fd];
	if (control->aux_offset != (size_t)offset || control->aux_size != len ||
	    (size_t)offset < control->data_offset + control->data_size)
		abort();
	char *ring = real(NULL, len, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	fill(control, ring, len);
	return ring;
}
