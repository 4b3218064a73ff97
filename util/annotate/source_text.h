/* The text of source lines, for the views of an annotation. A zeroed cache is empty. Not thread-safe. */
#pragma once

#include "util/base/file.h"
#include "util/base/hash.h"
#include "util/elf/binary.h"

struct source_file {
	struct mapped_file mapping;
	VECTOR(struct span) lines;
};

struct source_text {
	/* If set, a path loses its first `strip` folders and is looked for under `prefix`. */
	const char *prefix;
	int strip;

	struct interner paths;
	VECTOR(struct source_file) files;
};

struct source_line {
	struct span text; /* without the white space around it, and not escaped; empty if it is not at hand */
	bool is_newer;	  /* the file was changed after the binary was built, so this may be another line */
};

struct source_line source_text_line(struct source_text *cache, struct binary *binary, const char *path, uint32_t line);
void source_text_deinit(struct source_text *cache);
