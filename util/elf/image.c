#include "util/elf/image.h"

#include <elfutils/libdwelf.h>
#include <sys/mman.h>
#include <zstd.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/text.h"

enum {
	MOST_SEGMENTS = 1 << 8,
	MOST_SECTIONS = 1 << 17,
};

static struct span file_bytes(const struct elf_image *image, uint64_t offset, uint64_t size)
{
	if (offset > image->bytes.size || size > image->bytes.size - offset)
		return (struct span){ 0 };
	return (struct span){ image->bytes.data + offset, size };
}

struct build_id elf_notes_build_id(struct span notes, bool swap)
{
	struct cursor cursor = cursor_over(notes.data, notes.size, swap);
	while (cursor_left(&cursor)) {
		uint64_t name_size = cursor_u32(&cursor), size = cursor_u32(&cursor), type = cursor_u32(&cursor);
		const char *name = cursor_bytes(&cursor, ALIGN_UP(name_size, 4));
		const void *contents = cursor_bytes(&cursor, size);
		if (cursor_ok(&cursor) && type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(name, "GNU", 4))
			return build_id_from(contents, size);
		cursor_skip(&cursor, ALIGN_UP(size, 4) - size);
	}
	return (struct build_id){ 0 };
}

static void read_build_id(struct elf_image *image)
{
	vector_for_each(section, &image->sections)
		if (section->header.sh_type == SHT_NOTE && !image->build_id.size)
			image->build_id = elf_notes_build_id(section->contents, image->swap);
	vector_for_each(segment, &image->segments)
		if (segment->p_type == PT_NOTE && !image->build_id.size)
			image->build_id = elf_notes_build_id(file_bytes(image, segment->p_offset, segment->p_filesz),
							     image->swap);
}

/* The kernel puts the code that stays first, in the order of the section headers. */
static void lay_out_module(struct elf_image *image)
{
	uint64_t next = 0;
	for (int pass = 0; pass < 2; pass++) {
		vector_for_each(section, &image->sections) {
			GElf_Shdr *header = &section->header;
			bool lasting_code = (header->sh_flags & SHF_EXECINSTR) && !text_after(section->name, ".init");
			if (!(header->sh_flags & SHF_ALLOC) || lasting_code != (pass == 0))
				continue;
			header->sh_addr = ALIGN_UP(next, MAX(header->sh_addralign, 1));
			next = header->sh_addr + header->sh_size;
		}
		next += UINT32_MAX;
	}
}

static void read_sections(struct elf_image *image)
{
	size_t count, names;
	if (elf_getshdrnum(image->elf, &count) || elf_getshdrstrndx(image->elf, &names) || count > MOST_SECTIONS)
		return;
	vector_extend_to(&image->sections, count);
	for (size_t i = 0; i < count; i++) {
		struct elf_section *section = &image->sections.items[i];
		const GElf_Shdr *header = gelf_getshdr(elf_getscn(image->elf, i), &section->header);
		section->name = (header ? elf_strptr(image->elf, names, header->sh_name) : NULL) ?: "";
		if (header && header->sh_type != SHT_NOBITS)
			section->contents = file_bytes(image, header->sh_offset, header->sh_size);
		if (i && !section->contents.size)
			section->header.sh_type = SHT_NOBITS;
	}
}

static struct error *read_headers(struct elf_image *image)
{
	GElf_Ehdr header;
	if (!image->elf || elf_kind(image->elf) != ELF_K_ELF || !gelf_getehdr(image->elf, &header))
		return error_new("%s is not an ELF file", image->path);
	image->bytes.data = (const uint8_t *)elf_rawfile(image->elf, &image->bytes.size);
	if (!image->bytes.data)
		return error_new("cannot read %s: %s", image->path, elf_errmsg(-1));
	image->type = header.e_type;
	image->machine = header.e_machine;
	image->section_headers_offset = header.e_shoff;
	image->word_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	image->swap = (header.e_ident[EI_DATA] == ELFDATA2LSB) != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

	GElf_Phdr segment;
	for (int i = 0; i < MIN(header.e_phnum, MOST_SEGMENTS) && gelf_getphdr(image->elf, i, &segment); i++)
		vector_push(&image->segments, segment);
	read_sections(image);
	read_build_id(image);
	if (image->type == ET_REL)
		lay_out_module(image);
	return NULL;
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct elf_image *image_new(const char *path)
{
	static pthread_once_t started = PTHREAD_ONCE_INIT;
	pthread_once(&started, start_libelf);
	struct elf_image *image = xnew(struct elf_image);
	image->path = xstrdup(path);
	return image;
}

static bool is_packed_module(const char *path)
{
	return text_ends_with(path, ".ko.gz") || text_ends_with(path, ".ko.xz");
}

/* libdw reads zstd only if it was built to, and Debian 12's was not. */
static Elf *begin_zstd(int fd, const char *path)
{
	enum {
		LARGEST_MODULE = 2000 << 20
	};
	CLEANUP(mapped_file_close) struct mapped_file packed = { 0 };
	auto_close int plain = memfd_create("module", MFD_CLOEXEC);
	if (plain < 0 || error_discard(mapped_file_from_fd(&packed, fd, path)))
		return NULL;
	auto_free char *chunk = xmalloc(ZSTD_DStreamOutSize());
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer in = { packed.data, packed.size };
	size_t pending = 1;
	for (size_t total = 0; stream && pending && total < LARGEST_MODULE;) {
		ZSTD_outBuffer out = { chunk, ZSTD_DStreamOutSize() };
		size_t before = in.pos;
		pending = ZSTD_decompressStream(stream, &out, &in);
		if (ZSTD_isError(pending) || (!out.pos && in.pos == before) || !write_all(plain, chunk, out.pos))
			break;
		total += out.pos;
	}
	ZSTD_freeDStream(stream);
	return pending ? NULL : elf_begin(plain, ELF_C_READ_MMAP_PRIVATE, NULL);
}

Elf *elf_begin_file(int fd, const char *path)
{
	if (text_ends_with(path, ".ko.zst"))
		return begin_zstd(fd, path);
	return is_packed_module(path) ? dwelf_elf_begin(fd) : elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
}

struct error *elf_image_from_fd(int fd, const char *path, struct elf_image **image)
{
	AUTO(elf_image_close) struct elf_image *opened = image_new(path);
	fstat(fd, &opened->status);
	opened->elf = elf_begin_file(fd, path);
	TRY(read_headers(opened));
	elf_cntl(opened->elf, ELF_C_FDDONE);
	*image = take_pointer(opened);
	return NULL;
}

struct error *elf_image_open(const char *path, struct elf_image **image)
{
	auto_close int fd = -1;
	TRY(file_open_regular(path, &fd, NULL));
	return elf_image_from_fd(fd, path, image);
}

struct error *elf_image_from_memory(void *buffer, size_t size, const char *name, struct elf_image **image)
{
	AUTO(elf_image_close) struct elf_image *opened = image_new(name);
	opened->buffer = buffer;
	opened->elf = elf_memory(buffer, size);
	TRY(read_headers(opened));
	*image = take_pointer(opened);
	return NULL;
}

void elf_image_release(const struct elf_image *image, const void *start, const void *end)
{
	/* A module may have been unpacked into memory, from where nothing would come back. */
	uintptr_t page = (uintptr_t)getpagesize(), first = ALIGN_UP((uintptr_t)start, page);
	if (image->type != ET_REL && !is_packed_module(image->path) && !image->buffer && (uintptr_t)end > first + page)
		madvise((void *)first, ((uintptr_t)end - first) / page * page, MADV_DONTNEED);
}

void elf_image_close(struct elf_image *image)
{
	if (!image)
		return;
	vector_for_each(section, &image->sections)
		free(section->buffer);
	vector_deinit(&image->sections);
	vector_deinit(&image->segments);
	elf_end(image->elf);
	free(image->buffer);
	free(image->path);
	free(image);
}

struct elf_section *elf_image_section_at(const struct elf_image *image, size_t index)
{
	if (!index || index >= image->sections.count || image->sections.items[index].header.sh_type == SHT_NOBITS)
		return NULL;
	return &image->sections.items[index];
}

struct elf_section *elf_image_section(const struct elf_image *image, const char *name)
{
	vector_for_each(section, &image->sections) {
		bool named = text_equal(section->name, name) ||
			     (text_after(section->name, ".zdebug_") && text_equal(section->name + 2, name + 1));
		if (named && section->header.sh_type != SHT_NOBITS)
			return section;
	}
	return NULL;
}

struct elf_section *elf_image_section_of_type(const struct elf_image *image, uint32_t type)
{
	vector_for_each(section, &image->sections)
		if (section->header.sh_type == type)
			return section;
	return NULL;
}

Elf_Data *elf_image_table(struct elf_image *image, const struct elf_section *section)
{
	if (!section)
		return NULL;
	LOCK_SCOPE(&image->lock);
	return elf_getdata(elf_getscn(image->elf, section - image->sections.items), NULL);
}

const GElf_Phdr *elf_image_segment(const struct elf_image *image, uint32_t type)
{
	vector_for_each(segment, &image->segments)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

bool elf_image_offset_to_address(const struct elf_image *image, uint64_t offset, uint64_t *address)
{
	vector_for_each(segment, &image->segments) {
		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

/* The part of the file that is loaded at the address and after it. */
static bool find_extent(const struct elf_image *image, uint64_t address, uint64_t *offset, uint64_t *size)
{
	vector_for_each(segment, &image->segments) {
		uint64_t inside = address - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && inside < segment->p_filesz) {
			*offset = segment->p_offset + inside;
			*size = segment->p_filesz - inside;
			return true;
		}
	}
	if (image->type != ET_REL)
		return false;
	vector_for_each(section, &image->sections) {
		const GElf_Shdr *header = &section->header;
		uint64_t inside = address - header->sh_addr;
		if ((header->sh_flags & SHF_ALLOC) && header->sh_type != SHT_NOBITS && inside < header->sh_size) {
			*offset = header->sh_offset + inside;
			*size = header->sh_size - inside;
			return true;
		}
	}
	return false;
}

bool elf_image_address_to_offset(const struct elf_image *image, uint64_t address, uint64_t *offset)
{
	uint64_t size;
	return find_extent(image, address, offset, &size);
}

struct span elf_image_bytes_at(const struct elf_image *image, uint64_t address)
{
	uint64_t offset, size;
	return find_extent(image, address, &offset, &size) ? file_bytes(image, offset, size) : (struct span){ 0 };
}

struct elf_symbols elf_image_symbols(struct elf_image *image, const struct elf_section *section)
{
	struct elf_symbols symbols = { .image = image, .table = elf_image_table(image, section) };
	if (!symbols.table || symbols.table->d_type != ELF_T_SYM)
		return symbols;
	struct elf_section *names = elf_image_section_at(image, section->header.sh_link);
	if (names && names->header.sh_type == SHT_STRTAB)
		symbols.names = elf_image_contents(image, names);
	while (symbols.names.size && symbols.names.data[symbols.names.size - 1])
		symbols.names.size--;
	symbols.count = symbols.table->d_size / (image->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
	return symbols;
}

bool elf_symbols_get(const struct elf_symbols *symbols, size_t index, struct elf_symbol *symbol)
{
	const struct elf_image *image = symbols->image;
	GElf_Sym raw;
	if (index >= symbols->count || !gelf_getsym(symbols->table, (int)index, &raw))
		return false;
	bool placed = raw.st_shndx && raw.st_shndx < MIN(image->sections.count, SHN_LORESERVE);
	*symbol = (struct elf_symbol){
		.name = raw.st_name < symbols->names.size ? (const char *)symbols->names.data + raw.st_name : "",
		.address = raw.st_value,
		.size = raw.st_size,
		.type = GELF_ST_TYPE(raw.st_info),
		.binding = GELF_ST_BIND(raw.st_info),
		.section = placed ? &image->sections.items[raw.st_shndx] : NULL,
	};
	if (placed && image->type == ET_REL)
		symbol->address += symbol->section->header.sh_addr;
	if (image->machine == EM_ARM && symbol->type == STT_FUNC)
		symbol->address &= ~UINT64_C(1); /* the mark of Thumb code */
	return true;
}

bool elf_relocation_get(Elf_Data *table, size_t index, GElf_Rela *relocation)
{
	if (!table || index > INT32_MAX)
		return false;
	if (table->d_type == ELF_T_RELA)
		return gelf_getrela(table, (int)index, relocation);
	GElf_Rel plain;
	if (!gelf_getrel(table, (int)index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}
