/* The bytes of sections that cannot be used as the file has them: compressed ones, and a module's debug data. */
#include <libdeflate.h>
#include <zstd.h>

#include "util/base/cursor.h"
#include "util/base/text.h"
#include "util/elf/image.h"

enum {
	COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older C libraries lack */
	LARGEST_RATIO = 1 << 11,
};
#define LARGEST_SECTION (UINT64_C(16) << 30)

static bool is_compressed(const struct elf_section *section)
{
	return (section->header.sh_flags & SHF_COMPRESSED) || text_after(section->name, ".zdebug_");
}

static bool inflate_zlib(struct span packed, void *out, size_t size)
{
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	bool whole = decompressor && libdeflate_zlib_decompress(decompressor, packed.data, packed.size, out, size,
								NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(decompressor);
	return whole;
}

static struct error *inflate_section(const struct elf_image *image, struct elf_section *section)
{
	struct cursor cursor = cursor_over(section->contents.data, section->contents.size, image->swap);
	uint32_t method = ELFCOMPRESS_ZLIB;
	uint64_t size;
	if (section->header.sh_flags & SHF_COMPRESSED) {
		method = cursor_u32(&cursor);
		cursor_seek(&cursor, image->word_size);
		size = cursor_uint(&cursor, image->word_size);
		cursor_skip(&cursor, image->word_size);
	} else {
		cursor.swap = __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__;
		cursor_skip(&cursor, strlen("ZLIB"));
		size = cursor_u64(&cursor);
	}
	struct span packed = { cursor.next, cursor_left(&cursor) };
	if (method != ELFCOMPRESS_ZLIB && method != COMPRESSED_WITH_ZSTD)
		return error_new("it is compressed by method %u, which is neither zlib nor zstd", method);
	if (size > LARGEST_SECTION || size / LARGEST_RATIO > packed.size)
		return error_new("it claims an impossible size");

	uint8_t *out = section->buffer = xmalloc(size + 1);
	out[size] = '\0';
	section->contents = (struct span){ out, size };
	bool whole = method == ELFCOMPRESS_ZLIB ? inflate_zlib(packed, out, size)
						: ZSTD_decompress(out, size, packed.data, packed.size) == size;
	elf_image_release(image, packed.data, packed.data + packed.size);
	return whole ? NULL : error_new("its compressed data is damaged");
}

static const struct elf_section *relocations_of(const struct elf_image *image, const struct elf_section *section)
{
	if (image->type != ET_REL || section->header.sh_type != SHT_PROGBITS || (section->header.sh_flags & SHF_ALLOC))
		return NULL;
	vector_for_each(other, &image->sections)
		if ((other->header.sh_type == SHT_RELA || other->header.sh_type == SHT_REL) &&
		    other->header.sh_info == section - image->sections.items)
			return other;
	return NULL;
}

/* How many bytes a relocation sets to a symbol's address. Those of other kinds do not occur in what we read. */
static size_t absolute_width(uint16_t machine, uint32_t type)
{
	static const struct {
		uint16_t machine, type, width;
	} kinds[] = {
		{ EM_X86_64, R_X86_64_64, 8 },	    { EM_X86_64, R_X86_64_32, 4 }, { EM_AARCH64, R_AARCH64_ABS64, 8 },
		{ EM_AARCH64, R_AARCH64_ABS32, 4 }, { EM_386, R_386_32, 4 },	   { EM_ARM, R_ARM_ABS32, 4 },
	};
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].machine == machine && kinds[i].type == type)
			return kinds[i].width;
	return 0;
}

static struct error *relocate(struct elf_image *image, struct elf_section *section,
			      const struct elf_section *relocations)
{
	size_t size = section->contents.size;
	if (!section->buffer)
		section->contents.data = section->buffer = xmemdup(section->contents.data, size);
	struct elf_symbols symbols = elf_image_symbols(image, elf_image_section_of_type(image, SHT_SYMTAB));
	Elf_Data *table = elf_image_table(image, relocations);
	GElf_Rela relocation;
	size_t applied = 0;
	for (size_t i = 0; !image->swap && elf_relocation_get(table, i, &relocation); i++) {
		size_t width = absolute_width(image->machine, GELF_R_TYPE(relocation.r_info));
		struct elf_symbol symbol;
		if (!width || width > size || relocation.r_offset > size - width ||
		    !elf_symbols_get(&symbols, GELF_R_SYM(relocation.r_info), &symbol))
			continue;
		void *place = (uint8_t *)section->buffer + relocation.r_offset;
		if (width == 8)
			*(unaligned_u64 *)place += symbol.address + relocation.r_addend;
		else
			*(unaligned_u32 *)place += symbol.address + relocation.r_addend;
		applied++;
	}
	return applied ? NULL : error_new("its relocations are of an unknown kind");
}

static struct error *transform(struct elf_image *image, struct elf_section *section)
{
	if (is_compressed(section))
		TRY(inflate_section(image, section));
	const struct elf_section *relocations = relocations_of(image, section);
	return relocations ? relocate(image, section, relocations) : NULL;
}

bool elf_image_transforms(const struct elf_image *image, const struct elf_section *section)
{
	return is_compressed(section) || relocations_of(image, section);
}

struct span elf_image_contents(struct elf_image *image, struct elf_section *section)
{
	if (!section)
		return (struct span){ 0 };
	if (once_begin(&section->loaded)) {
		struct error *error = transform(image, section);
		if (error) {
			log_warning("cannot read %s of %s: %s", section->name, image->path, error->message);
			error_free(error);
			section->contents = (struct span){ 0 };
		}
		once_end(&section->loaded);
	}
	return section->contents;
}
