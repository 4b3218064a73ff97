/* The kernel's own list of its symbols, and what identifies the running kernel and its modules. */
#pragma once

#include "util/abi/build_id.h"
#include "util/base/cursor.h"
#include "util/base/file.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define RUNNING_KALLSYMS "/proc/kallsyms"

/* The text of such a list. A zeroed one is empty. */
struct kallsyms_text {
	struct span bytes;
	struct mapped_file mapped;
	struct outbuf read; /* /proc cannot be mapped */
};

struct error *kallsyms_text_open(struct kallsyms_text *text, const char *path) MUST_CHECK;
void kallsyms_text_close(struct kallsyms_text *text);

/* "ADDRESS TYPE NAME [MODULE]". The name is empty for any other line. */
struct kallsyms_line {
	uint64_t address;
	struct span name, module;
	char type;
};

struct kallsyms_line kallsyms_next_line(struct cursor *text);

/* The whole list, for searches by name. For searches by address there is kernel_symbols.h. */
struct kallsyms_entry {
	uint64_t address;
	const char *name;
	const char *module; /* without brackets, or NULL */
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

/* Their size is 0 where the kernel does not tell. */
struct build_id running_kernel_build_id(void);
struct build_id running_module_build_id(const char *module);

/* Where the code of the running kernel or of a module lies. Addresses that are hidden from us are 0. */
struct kernel_part {
	char *name; /* KERNEL_NAME, the path of a module, or else its name in brackets */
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
