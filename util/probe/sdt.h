/* SDT markers: the probe points that a program declares with <sys/sdt.h>. Their events are sdt_PROVIDER:NAME. */
#pragma once

#include "util/elf/image.h"

struct sdt_marker {
	char *provider, *name;
	char *arguments;    /* assembler operands with their sizes: "-4@%esi 8@8(%rdi)" */
	uint64_t address;   /* in the file's own addresses */
	uint64_t semaphore; /* of a counter that tells the program that the marker is in use, or 0 */
};

typedef VECTOR(struct sdt_marker) sdt_marker_vector;

/* Both append in the file's order. A name appears once for each place at which it fires. */
void sdt_markers_of_image(struct elf_image *image, sdt_marker_vector *markers);
struct error *sdt_markers_of_file(const char *path, sdt_marker_vector *markers) MUST_CHECK;
void sdt_markers_deinit(sdt_marker_vector *markers);
