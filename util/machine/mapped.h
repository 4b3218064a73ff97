/* What a record that announces memory says is mapped there. Private to the machine. */
#pragma once

#include "util/abi/record.h"
#include "util/base/hash.h"
#include "util/machine/space.h"

/* The build ids that a recording lists apart from its mappings. A zeroed table is empty. */
struct build_id_table {
	struct interner paths;
	VECTOR(struct build_id) ids;
	struct interner kernel_paths; /* those that were listed as part of the kernel */
	const char *kernel_image;     /* one of the paths, or NULL */
	/* What earlier records came to, by their description of the file. Every process maps the same libraries. */
	struct interner descriptions;
	binary_vector files;
};

void build_id_table_set(struct build_id_table *table, const char *path, const struct build_id *id, unsigned cpumode);
/* Before binaries are swept. */
void build_id_table_forget_files(struct build_id_table *table);
void build_id_table_deinit(struct build_id_table *table);

/* For PERF_RECORD_MMAP, MMAP2 and KSYMBOL. False if the record maps nothing. */
bool mapping_from_record(const struct record_header *record, struct binaries *binaries,
			 struct build_id_table *build_ids, struct mapping *mapping);
