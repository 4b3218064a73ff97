#include "util/elf/plt.h"

#include "util/base/cursor.h"
#include "util/base/hash.h"
#include "util/base/text.h"

struct stub_section {
	struct elf_image *image;
	uint64_t address;
	struct span code;
	plt_stub_vector *stubs;
};

static void add_stub(const struct stub_section *section, size_t start, size_t end, uint64_t slot)
{
	vector_push(section->stubs,
		    (struct plt_stub){ .address = section->address + start, .size = end - start, .slot = slot });
}

static bool accept_bytes(struct cursor *cursor, const char *bytes)
{
	size_t size = strlen(bytes);
	return size <= cursor_left(cursor) && !memcmp(cursor->next, bytes, size) && cursor_bytes(cursor, size);
}

/* The slot of the stub that passes this number to the dynamic linker. */
static uint64_t x86_lazy_slot(struct elf_image *image, uint32_t number)
{
	bool is_32 = image->machine == EM_386;
	Elf_Data *table = elf_image_table(image, elf_image_section(image, is_32 ? ".rel.plt" : ".rela.plt"));
	GElf_Rela relocation;
	return elf_relocation_get(table, is_32 ? number / sizeof(Elf32_Rel) : number, &relocation) ? relocation.r_offset
												   : 0;
}

static uint64_t x86_slot(const struct stub_section *section, size_t start)
{
	struct elf_image *image = section->image;
	struct cursor code = cursor_over(section->code.data, section->code.size, image->swap);
	cursor_seek(&code, start);
	if (!accept_bytes(&code, "\xf3\x0f\x1e\xfa")) /* endbr64 */
		accept_bytes(&code, "\xf3\x0f\x1e\xfb");
	if (accept_bytes(&code, "\x68") || accept_bytes(&code, "\x41\xbb")) /* push $N; mov $N, %r11d */
		return x86_lazy_slot(image, cursor_u32(&code));
	accept_bytes(&code, "\xf2");	       /* bnd */
	if (accept_bytes(&code, "\xff\xa3")) { /* jmp *N(%ebx) */
		const struct elf_section *got =
			elf_image_section(image, ".got.plt") ?: elf_image_section(image, ".got");
		return got ? (uint32_t)(got->header.sh_addr + cursor_u32(&code)) : 0;
	}
	if (!accept_bytes(&code, "\xff\x25") && !accept_bytes(&code, "\x4c\x8b\x1d")) /* jmp *N; mov N, %r11 */
		return 0;
	uint32_t operand = cursor_u32(&code);
	return image->machine == EM_386 ? operand : section->address + cursor_position(&code) + (int32_t)operand;
}

static void decode_x86(const struct stub_section *section)
{
	/* Stubs take 16 bytes, or 8 if they are a bare jump and its padding. */
	const uint8_t *code = section->code.data;
	size_t size = section->code.size, step = 16;
	if (size >= 8 && ((code[0] == 0xff && (code[6] == 0x66 || code[6] == 0xcc)) || code[0] == 0xf2))
		step = 8;
	for (size_t start = 0; start + step <= size; start += step)
		add_stub(section, start, start + step, x86_slot(section, start));
}

/* The instruction at a position, or 0. Code is little-endian in every ARM file that Linux runs. */
static uint32_t arm_word(const struct stub_section *section, size_t position)
{
	struct cursor code =
		cursor_over(section->code.data, section->code.size, __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__);
	cursor_seek(&code, position);
	return cursor_u32(&code);
}

/* [bti c]; adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; [autia1716]; br x17 */
static void decode_arm64(const struct stub_section *section)
{
	const uint32_t bti = 0xd503245f, branch = 0xd61f0220;
	for (size_t at = 0; at + 16 <= section->code.size; at += 4) {
		uint32_t adrp = arm_word(section, at), load = arm_word(section, at + 4);
		if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
			continue;
		int64_t pages = (int32_t)(((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3)) << 11) >> 11;
		uint64_t slot = ((section->address + at) & ~UINT64_C(0xfff)) + pages * 4096 + (load >> 10 & 0xfff) * 8;
		add_stub(section, at && arm_word(section, at - 4) == bti ? at - 4 : at,
			 at + (arm_word(section, at + 12) == branch ? 16 : 20), slot);
	}
}

static uint32_t arm_immediate(uint32_t instruction)
{
	uint32_t value = instruction & 0xff, rotation = (instruction >> 8 & 0xf) * 2;
	return value >> rotation | value << (-rotation & 31);
}

/* add ip, pc, N; add ip, ip, N (once or twice); ldr pc, [ip, N]! */
static void decode_arm(const struct stub_section *section)
{
	for (size_t start = 0; start + 12 <= section->code.size; start += 4) {
		if (arm_word(section, start) >> 12 != 0xe28fc)
			continue;
		uint32_t slot = section->address + start + 8;
		size_t at = start;
		do
			slot += arm_immediate(arm_word(section, at));
		while (arm_word(section, at += 4) >> 12 == 0xe28cc);
		if (arm_word(section, at) >> 12 == 0xe5bcf)
			add_stub(section, start, at + 4, slot + (arm_word(section, at) & 0xfff));
	}
}

static void name_callee(struct plt_stub *stub, const struct elf_symbols *symbols, const GElf_Rela *relocation)
{
	const struct elf_image *image = symbols->image;
	struct elf_symbol symbol;
	if (elf_symbols_get(symbols, GELF_R_SYM(relocation->r_info), &symbol) && symbol.name[0]) {
		stub->callee = symbol.name;
		return;
	}
	struct span slot = elf_image_bytes_at(image, stub->slot);
	struct cursor cursor = cursor_over(slot.data, slot.size, image->swap);
	stub->resolver = relocation->r_addend ? (uint64_t)relocation->r_addend : cursor_uint(&cursor, image->word_size);
}

/* A large library has hundreds of thousands of relocations, but linkers put those that we want last. */
static void read_relocations(struct elf_image *image, const struct intmap *by_slot)
{
	size_t wanted = by_slot->count;
	for (size_t index = image->sections.count; index-- && wanted;) {
		const struct elf_section *section = &image->sections.items[index];
		const GElf_Shdr *header = &section->header;
		if ((header->sh_type != SHT_RELA && header->sh_type != SHT_REL) || !(header->sh_flags & SHF_ALLOC))
			continue;
		struct elf_symbols symbols = elf_image_symbols(image, elf_image_section_at(image, header->sh_link));
		Elf_Data *table = elf_image_table(image, section);
		size_t next = header->sh_size / (image->word_size * (header->sh_type == SHT_RELA ? 3 : 2));
		for (GElf_Rela relocation; wanted && elf_relocation_get(table, --next, &relocation);) {
			struct plt_stub *stub = intmap_get(by_slot, relocation.r_offset);
			if (stub) {
				name_callee(stub, &symbols, &relocation);
				wanted--;
			}
		}
	}
}

static void name_callees(struct elf_image *image, plt_stub_vector *stubs)
{
	/* With branch protection, two stubs share a slot: one is called, and the other binds it lazily. */
	CLEANUP(intmap_deinit) struct intmap first_by_slot = { 0 };
	for (size_t i = stubs->count; i--;)
		if (stubs->items[i].slot)
			intmap_put(&first_by_slot, stubs->items[i].slot)->pointer = &stubs->items[i];
	read_relocations(image, &first_by_slot);
	vector_for_each(stub, stubs) {
		const struct plt_stub *first = intmap_get(&first_by_slot, stub->slot) ?: stub;
		stub->callee = first->callee;
		stub->resolver = first->resolver;
	}
}

void plt_find_stubs(struct elf_image *image, plt_stub_vector *stubs)
{
	vector_for_each(section, &image->sections) {
		if (!text_after(section->name, ".plt") && !text_equal(section->name, ".iplt"))
			continue;
		const struct stub_section found = { image, section->header.sh_addr, elf_image_contents(image, section),
						    stubs };
		if (image->machine == EM_X86_64 || image->machine == EM_386)
			decode_x86(&found);
		else if (image->machine == EM_AARCH64)
			decode_arm64(&found);
		else if (image->machine == EM_ARM)
			decode_arm(&found);
	}
	name_callees(image, stubs);
}
