/* The file that a recording goes to. An earlier recording of that name is left alone until the new one has started. */
#pragma once

#include "util/base/error.h"

struct output_file {
	int fd;
	char *path;
	char *temporary; /* its name until it is published, or NULL */
	bool is_stream;	 /* it cannot seek */
};

struct error *output_file_init(struct output_file *file, const char *path) MUST_CHECK;
struct error *output_file_publish(struct output_file *file) MUST_CHECK;
void output_file_deinit(struct output_file *file);
