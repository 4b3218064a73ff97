/* The kernel's own list of its symbols, and what identifies the running kernel and its modules. */
#pragma once

#include "util/abi/build_id.h"
#include "util/base/outbuf.h"
#include "util/base/vector.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define RUNNING_KALLSYMS "/proc/kallsyms"

struct kallsyms_entry {
	uint64_t address;
	const char *name;
	const char *module; /* without brackets, or NULL; neighbours in one module share the pointer */
	char type;	    /* as nm prints it */
};

/* A zeroed one is empty. */
struct kallsyms {
	VECTOR(struct kallsyms_entry) entries; /* in the file's order */
	bool hidden;			       /* every address reads as 0 */
	struct outbuf text;
};

struct error *kallsyms_read(struct kallsyms *kallsyms, const char *path) MUST_CHECK;
void kallsyms_deinit(struct kallsyms *kallsyms);
/* The first symbol of that name outside modules, or NULL. */
const struct kallsyms_entry *kallsyms_find(const struct kallsyms *kallsyms, const char *name);
/* The page in which the module's code starts, or 0 if it is not listed. */
uint64_t kallsyms_module_start(const struct kallsyms *kallsyms, const char *module);

/* Appends the lines of a module, or of the kernel proper for NULL. */
void kallsyms_write(const struct kallsyms *kallsyms, const char *module, struct outbuf *out);

/* Fills the table with the symbols of a module, or of the kernel proper for NULL, moved by `slide`. */
struct symbol_table;
void symbol_table_read_kallsyms(struct symbol_table *table, const struct kallsyms *kallsyms, const char *module,
				uint64_t slide);

/* Their size is 0 where the kernel does not tell. */
struct build_id running_kernel_build_id(void);
struct build_id running_module_build_id(const char *module);

/* Where the code of the running kernel or of a module lies. Addresses that are hidden from us are 0. */
struct kernel_part {
	char *name; /* KERNEL_NAME, or the module's in brackets */
	uint64_t start, end;
	struct build_id build_id;
};

typedef VECTOR(struct kernel_part) kernel_part_vector;
void kernel_part_vector_deinit(kernel_part_vector *parts);
/* Appends the loaded modules. */
void running_modules(kernel_part_vector *parts);

/* "snd_hda" for "/lib/modules/.../snd-hda.ko.xz" or "[snd_hda]", for the caller to free. */
char *module_name_of(const char *path);

/* A copy of this process's vdso. */
struct elf_image;
struct error *running_vdso_open(struct elf_image **image) MUST_CHECK;

/* Where a running process's JIT map is seen from here, even in a container, for the caller to free. NULL if it has
 * ended. */
char *running_jit_map_path(int32_t pid);
