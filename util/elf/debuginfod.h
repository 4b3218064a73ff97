/* Files from the servers in DEBUGINFOD_URLS. */
#pragma once

#include "util/abi/build_id.h"

enum download_kind {
	DOWNLOAD_EXECUTABLE,
	DOWNLOAD_DEBUG_DATA,
};

/* The path of the local copy, for the caller to free, or NULL. It costs nothing while no server is named. */
char *debuginfod_download(const struct build_id *id, enum download_kind kind);
