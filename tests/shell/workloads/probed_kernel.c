/* Enough of a kernel, or of a module, to write definitions for. It is never run. */
#define __user /* NOLINT: as with gcc, it leaves no trace in the debug data */

struct request {
	long id;
	const char __user *path;
	const char *kernel_path;
};

long requests_seen;

__attribute__((noinline)) long handle(struct request *request, const char __user *name, int flags)
{
	requests_seen++;
	return request->id + flags + *name;
}

#ifdef MODULE
__attribute__((section(".modinfo"), used)) static const char module_name[] = "name=little_driver";
#else
__attribute__((section(".init.text"))) void start_up(void)
{
	requests_seen = 1;
}
#endif
