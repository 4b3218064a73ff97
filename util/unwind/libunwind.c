#include "util/unwind/libunwind.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <libunwind.h>

#include "util/base/cursor.h"
#include "util/base/lazy.h"
#include "util/base/memory.h"
#include "util/elf/image.h"
#include "util/unwind/state.h"

#define LIBRARY "libunwind-" EXPAND_AND_QUOTE(UNW_TARGET) ".so.8"

/*
 * The library is loaded on request. Linked in, it would cost every command time, and replace the exception handling
 * of the C and C++ libraries with its own.
 */
struct libunwind {
	__typeof__(unw_destroy_addr_space) *destroy_addr_space;
	__typeof__(unw_init_remote) *init_remote;
	__typeof__(unw_step) *step;
	__typeof__(unw_get_reg) *get_reg;
	int (*search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int, void *);
	unw_addr_space_t address_space;

	const struct address_space *space;
	struct frame_state state;
	/* The file whose tables are being read. They lie in a mapping that recordings usually leave out. */
	struct elf_image *image;
	uint64_t load_bias;
};

static void *library_open(void)
{
	return dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
}

struct error *libunwind_check(const struct arch *arch)
{
	if (arch != arch_host())
		return error_new("libunwind can only unwind recordings of this machine's architecture: "
				 "use --unwind-style libdw");
	return library_open() ? NULL : error_new("cannot load libunwind: %s", dlerror());
}

/* Makes the file that is mapped at an address the one that is read. NULL if there is none. */
static const struct mapping *enter_file(struct libunwind *self, uint64_t address)
{
	const struct mapping *mapping = space_find(self->space, address);
	struct elf_image *image = mapping && cfi_arch(mapping->binary) ? binary_image(mapping->binary) : NULL;
	uint64_t linked;
	if (!image || !elf_image_offset_to_address(image, address - mapping->bias, &linked))
		return NULL;
	self->image = image;
	self->load_bias = address - linked;
	return mapping;
}

static int find_procedure(unw_addr_space_t address_space, unw_word_t address, unw_proc_info_t *procedure,
			  int wants_rules, void *context)
{
	struct libunwind *self = context;
	const struct mapping *mapping = enter_file(self, address);
	struct elf_image *image = self->image;
	const GElf_Phdr *header = mapping ? elf_image_segment(image, PT_GNU_EH_FRAME) : NULL;
	if (!header)
		return -UNW_ENOINFO;

	/* Every linker writes .eh_frame_hdr with these encodings, and libunwind searches no other table. */
	const uint8_t form[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct span bytes = elf_image_bytes_at(image, header->p_vaddr);
	struct cursor in = cursor_over(bytes.data, bytes.size, false);
	const void *found_form = cursor_bytes(&in, sizeof(form));
	cursor_u32(&in);
	uint64_t count = cursor_u32(&in), start = header->p_vaddr + self->load_bias;
	if (!cursor_ok(&in) || memcmp(found_form, form, sizeof(form)) != 0)
		return -UNW_ENOINFO;
	unw_dyn_info_t table = {
		.start_ip = mapping->start,
		.end_ip = mapping->end,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti = { .segbase = start, .table_len = count, .table_data = start + cursor_position(&in) },
	};
	return self->search_unwind_table(address_space, address, &table, procedure, wants_rules, context);
}

static int read_memory(unw_addr_space_t address_space, unw_word_t address, unw_word_t *word, int writes, void *context)
{
	struct libunwind *self = context;
	if (writes)
		return -UNW_EINVAL;
	if (state_read(&self->state, address, word))
		return 0;
	struct span bytes =
		self->image ? elf_image_bytes_at(self->image, address - self->load_bias) : (struct span){ 0 };
	if (!bytes.size)
		return -UNW_EINVAL;
	*word = 0;
	memcpy(word, bytes.data, MIN(bytes.size, sizeof(*word)));
	return 0;
}

/* On both hosts, libunwind's register numbers are DWARF's. */
static int read_register(unw_addr_space_t address_space, unw_regnum_t number, unw_word_t *word, int writes,
			 void *context)
{
	struct libunwind *self = context;
	if (writes || !state_knows(&self->state, number))
		return -UNW_EBADREG;
	*word = self->state.registers[number];
	return 0;
}

static void forget_procedure(unw_addr_space_t address_space, unw_proc_info_t *procedure, void *context)
{
}

static int find_dynamic_procedures(unw_addr_space_t address_space, unw_word_t *list, void *context)
{
	return -UNW_ENOINFO;
}

#define SYMBOL(library, name) ((__typeof__(name) *)dlsym(library, EXPAND_AND_QUOTE(name)))

struct libunwind *libunwind_new(void)
{
	void *library = library_open();
	if (!library)
		return NULL;
	unw_accessors_t accessors = { .find_proc_info = find_procedure,
				      .put_unwind_info = forget_procedure,
				      .get_dyn_info_list_addr = find_dynamic_procedures,
				      .access_mem = read_memory,
				      .access_reg = read_register };
	struct libunwind *self = xnew(struct libunwind);
	self->destroy_addr_space = SYMBOL(library, unw_destroy_addr_space);
	self->init_remote = SYMBOL(library, unw_init_remote);
	self->step = SYMBOL(library, unw_step);
	self->get_reg = SYMBOL(library, unw_get_reg);
	self->search_unwind_table = dlsym(library, EXPAND_AND_QUOTE(UNW_OBJ(dwarf_search_unwind_table)));
	self->address_space = SYMBOL(library, unw_create_addr_space)(&accessors, 0);
	/* Its cache goes by address, and one address space stands for all processes. */
	SYMBOL(library, unw_set_caching_policy)(self->address_space, UNW_CACHE_NONE);
	return self;
}

void libunwind_free(struct libunwind *libunwind)
{
	if (!libunwind)
		return;
	libunwind->destroy_addr_space(libunwind->address_space);
	free(libunwind);
}

uint32_t libunwind_walk(struct libunwind *libunwind, const struct unwind_input *input, struct unwound_frame *frames)
{
	libunwind->space = input->space;
	libunwind->image = NULL;
	if (!state_init(&libunwind->state, input, UINT64_MAX))
		return 0;
	const struct arch *arch = libunwind->state.arch;
	frames[0] = (struct unwound_frame){ libunwind->state.registers[arch->unwind.program_counter], false };
	unw_cursor_t cursor;
	if (arch != arch_host() || libunwind->init_remote(&cursor, libunwind->address_space, libunwind) != 0)
		return 1;

	/* On arm64 a step first reads the frame's instruction, and skips to the link register if it cannot. */
	enter_file(libunwind, libunwind->state.registers[arch->unwind.program_counter]);
	uint32_t count = 1;
	bool interrupted = false;
	for (unw_word_t address; count < UNWIND_MOST_FRAMES && libunwind->step(&cursor) > 0 &&
				 libunwind->get_reg(&cursor, UNW_REG_IP, &address) == 0;) {
		const struct mapping *mapping = space_find(input->space, address - !interrupted);
		if (!mapping || !mapping->executable)
			break;
		const struct cfi_row *row = cfi_find(mapping->binary, address - !interrupted - mapping->bias);
		bool is_signal = row && row->is_signal;
		frames[count++] = (struct unwound_frame){ address, !interrupted && !is_signal };
		enter_file(libunwind, address - !interrupted);
		interrupted = is_signal;
	}
	return count;
}
