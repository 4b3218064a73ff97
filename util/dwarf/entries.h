/* An inlined copy has one entry on record, but gcc can duplicate its first instructions for each way in. */
#pragma once

#include "util/dwarf/file.h"
#include "util/dwarf/instance.h"

/* For the instances from `first` on, appends the same again with each further entry. `unit` has their line table. */
void instances_add_entries(struct debug_file *file, Dwarf_Die *unit, instance_vector *instances, size_t first);
