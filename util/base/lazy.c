#include "util/base/lazy.h"

#include <dlfcn.h>

#include "util/base/error.h"

void *library_function(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_LAZY);
	void *function = handle ? dlsym(handle, name) : NULL;
	if (!function)
		die("%s", dlerror());
	return function;
}
