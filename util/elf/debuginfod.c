#include "util/elf/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include "util/base/cleanup.h"
#include "util/base/error.h"

/* The library is loaded on demand because it brings libcurl, which would slow the start of every command. */
static struct {
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_find_executable) *find_executable;
	__typeof__(debuginfod_find_debuginfo) *find_debuginfo;
	__typeof__(debuginfod_end) *end;
} library;

static void load_library(void)
{
	void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
	if (!handle) {
		log_warning("DEBUGINFOD_URLS is set, but libdebuginfod is not installed: %s", dlerror());
		return;
	}
	library.begin = dlsym(handle, "debuginfod_begin");
	library.find_executable = dlsym(handle, "debuginfod_find_executable");
	library.find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo");
	library.end = dlsym(handle, "debuginfod_end");
}

char *debuginfod_download(const struct build_id *id, enum download_kind kind)
{
	static pthread_once_t loaded = PTHREAD_ONCE_INIT;
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	if (!id->size || !servers || !servers[strspn(servers, " \t")])
		return NULL;
	pthread_once(&loaded, load_library);
	debuginfod_client *client = library.begin ? library.begin() : NULL;
	if (!client)
		return NULL;
	char *path = NULL;
	int fd = (kind == DOWNLOAD_EXECUTABLE ? library.find_executable : library.find_debuginfo)(client, id->bytes,
												  id->size, &path);
	library.end(client);
	if (fd < 0) {
		char text[BUILD_ID_TEXT_SIZE];
		log_verbose("debuginfod gave no file for %s: %s", build_id_text(id, text), strerror(-fd));
		return NULL;
	}
	close(fd);
	return path;
}
