/*
 * An ELF file in memory, with its headers read and nothing else: opening a large one is as cheap as a small one. It
 * keeps no descriptor, and may be used from any thread.
 *
 * A relocatable file (a kernel module) is given the addresses that the kernel would give it if its code began at 0.
 */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "util/abi/build_id.h"
#include "util/base/error.h"
#include "util/base/vector.h"
#include "util/elf/once.h"

struct elf_section {
	const char *name;
	GElf_Shdr header;
	/* Private: see elf_image_contents(). */
	struct once loaded;
	struct span contents;
	void *buffer;
};

struct elf_image {
	char *path;
	struct stat status; /* zeroed for an image that is no file */
	struct span bytes;
	struct build_id build_id;
	uint16_t type, machine; /* ET_DYN, EM_X86_64 */
	uint8_t word_size;
	bool swap; /* its byte order is not ours */
	uint64_t section_headers_offset;
	VECTOR(GElf_Phdr) segments;
	VECTOR(struct elf_section) sections; /* by their index in the file */
	/* Private. */
	Elf *elf;
	void *buffer;
	pthread_mutex_t lock;
};

/* A name that ends in .ko.gz, .ko.xz or .ko.zst is unpacked. */
struct error *elf_image_open(const char *path, struct elf_image **image) MUST_CHECK;
struct error *elf_image_from_fd(int fd, const char *path, struct elf_image **image) MUST_CHECK;
/* Takes over `buffer`, which came from malloc, whatever the outcome. */
struct error *elf_image_from_memory(void *buffer, size_t size, const char *name, struct elf_image **image) MUST_CHECK;
/* Gives back the pages between two places in the file, which are read again if they are needed. */
void elf_image_release(const struct elf_image *image, const void *start, const void *end);
void elf_image_close(struct elf_image *image);
DEFINE_AUTO(elf_image_close, struct elf_image *)

/* A further libelf handle on a file that is open as an image, which the caller may alter in memory. */
Elf *elf_begin_file(int fd, const char *path);

/* Each gives NULL unless the file holds the section's bytes. ".debug_x" also finds ".zdebug_x". */
struct elf_section *elf_image_section(const struct elf_image *image, const char *name);
struct elf_section *elf_image_section_of_type(const struct elf_image *image, uint32_t type);
struct elf_section *elf_image_section_at(const struct elf_image *image, size_t index);

/* The section's bytes, inflated and relocated on first use. Empty for NULL, and, with a warning, if it is damaged. */
struct span elf_image_contents(struct elf_image *image, struct elf_section *section);
/* Whether those bytes are other than the file's. */
bool elf_image_transforms(const struct elf_image *image, const struct elf_section *section);
/* A table of symbols or relocations, for gelf_getsym() and its kin, or NULL. */
Elf_Data *elf_image_table(struct elf_image *image, const struct elf_section *section);

/* The first segment of a type, such as PT_GNU_EH_FRAME, or NULL. */
const GElf_Phdr *elf_image_segment(const struct elf_image *image, uint32_t type);
bool elf_image_offset_to_address(const struct elf_image *image, uint64_t offset, uint64_t *address);
bool elf_image_address_to_offset(const struct elf_image *image, uint64_t address, uint64_t *offset);
/* The bytes from the address to the end of its segment, or none. */
struct span elf_image_bytes_at(const struct elf_image *image, uint64_t address);

/* The build id among ELF notes, such as those of /sys/kernel/notes. */
struct build_id elf_notes_build_id(struct span notes, bool swap);

/* A symbol as its table has it. */
struct elf_symbol {
	const char *name;
	uint64_t address, size;
	uint8_t type, binding;		   /* STT_FUNC, STB_GLOBAL */
	const struct elf_section *section; /* NULL if it is undefined or absolute */
};

struct elf_symbols {
	const struct elf_image *image;
	Elf_Data *table;
	struct span names;
	size_t count;
};

/* The symbols of a SHT_SYMTAB or SHT_DYNSYM section. NULL has none. */
struct elf_symbols elf_image_symbols(struct elf_image *image, const struct elf_section *section);
bool elf_symbols_get(const struct elf_symbols *symbols, size_t index, struct elf_symbol *symbol);

/* An entry of a SHT_REL or SHT_RELA table. */
bool elf_relocation_get(Elf_Data *table, size_t index, GElf_Rela *relocation);
