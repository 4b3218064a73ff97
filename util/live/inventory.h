/*
 * The binaries that a recording mentions. The inventory sees each mapping on its way to the file, writes the build id
 * into the record where the kernel did not, and has the file saved while it can still be reached.
 */
#pragma once

#include "util/data/writer.h"

struct inventory_options {
	bool save;	   /* copies into the build-id cache */
	bool kernel;	   /* the kernel's symbols are wanted too */
	bool fill_records; /* false leaves device and inode in them */
	/* Save what an earlier process had mapped only once it has a sample. Most of a system's processes never do. */
	bool wait_for_samples;
};

struct inventory *inventory_new(const struct inventory_options *options, struct data_writer *writer);
/* `earlier` says that the record was made up for a mapping from before the start. */
void inventory_add_mapping(struct inventory *inventory, struct record_mmap2 *record, bool earlier);
/* Says that the process had a sample, or a child. */
void inventory_note_activity(struct inventory *inventory, int32_t pid);
/* Waits for the copies, lists the binaries in the writer's table, and frees the inventory. */
void inventory_finish(struct inventory *inventory);
