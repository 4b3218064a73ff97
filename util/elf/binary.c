#include "util/elf/binary.h"

#include "util/base/file.h"
#include "util/base/hash.h"
#include "util/base/text.h"
#include "util/elf/cache.h"
#include "util/elf/demangle.h"
#include "util/elf/jit_symbols.h"
#include "util/elf/kernel_symbols.h"
#include "util/elf/locate.h"
#include "util/elf/symbols.h"

/* A list of kernel symbols, which the kernel and its modules may share. */
struct symbol_list {
	const char *path;
	struct once read;
	struct kallsyms_text text;
	struct error *error;
};

struct binaries {
	struct locator locator;
	pthread_mutex_t lock; /* for all below */
	struct interner identities;
	binary_vector all; /* by the id of the identity */
	VECTOR(struct symbol_list *) lists;
	struct binary *kernel;
	struct arena arena;
};

struct lazy_image {
	struct once sought;
	struct elf_image *image; /* or NULL */
};

struct binary_state {
	struct binaries *owner;
	struct arena arena; /* holds the binary itself, its strings and this */
	bool kept;	    /* since the last sweep */
	struct lazy_image code, debug, shared_debug;
	struct error *no_code; /* why there is none */
	uint64_t slide;	       /* of the kernel or a module, from the addresses in `code` */

	struct once symbols_read;
	/* One of these three has them. */
	struct symbol_table table;
	struct kernel_symbols listed;
	struct jit_symbols jit;
	struct elf_image *mini_debug;
	struct error *problem;
	pthread_mutex_t names_lock; /* for table.names, once the symbols are read */

	struct attachment {
		struct once made;
		void *data;
		void (*destroy)(void *);
	} attachments[BINARY_SLOT_COUNT];
};

static const char *keep(struct arena *arena, const char *text)
{
	return text ? arena_strdup(arena, text) : NULL;
}

struct binaries *binaries_new(const struct binary_search_options *options)
{
	struct binaries *binaries = xnew(struct binaries);
	struct binary_search_options kept = *options;
	const char **strings[] = { &kept.symfs,	     &kept.vmlinux, &kept.kallsyms, &kept.hostname,
				   &kept.os_release, &kept.arch,    &kept.archive };
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		*strings[i] = *strings[i] && **strings[i] ? keep(&binaries->arena, *strings[i]) : NULL;
	locator_init(&binaries->locator, &kept);
	return binaries;
}

static void state_free(struct binary_state *state)
{
	for (size_t i = 0; i < BINARY_SLOT_COUNT; i++)
		if (state->attachments[i].data)
			state->attachments[i].destroy(state->attachments[i].data);
	symbol_table_deinit(&state->table);
	if (state->debug.image != state->code.image)
		elf_image_close(state->debug.image);
	elf_image_close(state->code.image);
	elf_image_close(state->shared_debug.image);
	elf_image_close(state->mini_debug);
	error_free(state->no_code);
	error_free(state->problem);
	kernel_symbols_deinit(&state->listed);
	jit_symbols_deinit(&state->jit);
	struct arena arena = state->arena;
	arena_deinit(&arena);
}

void binaries_free(struct binaries *binaries)
{
	if (!binaries)
		return;
	vector_for_each(binary, &binaries->all)
		state_free((*binary)->state);
	vector_for_each(list, &binaries->lists) {
		kallsyms_text_close(&(*list)->text);
		error_free((*list)->error);
	}
	vector_deinit(&binaries->all);
	vector_deinit(&binaries->lists);
	interner_deinit(&binaries->identities);
	locator_deinit(&binaries->locator);
	arena_deinit(&binaries->arena);
	free(binaries);
}

static bool offsets_are_addresses(const struct binary_identity *identity)
{
	return identity->kind != BINARY_FILE && identity->kind != BINARY_VDSO;
}

static void write_key(const struct binary_identity *identity, struct outbuf *key)
{
	outbuf_u32(key, identity->kind << 2 | identity->is_32_bit << 1 | identity->guest);
	outbuf_u32(key, identity->kind == BINARY_JIT ? identity->pid : 0);
	outbuf_bytes(key, identity->build_id.bytes, BUILD_ID_SIZE);
	if (identity->kind == BINARY_FILE && !identity->build_id.size) {
		outbuf_u64(key, identity->device);
		outbuf_u64(key, identity->inode);
	} else if (offsets_are_addresses(identity) && identity->kind != BINARY_JIT &&
		   identity->kind != BINARY_NO_CODE) {
		outbuf_u64(key, identity->start);
		outbuf_u64(key, identity->reference_address);
	}
	outbuf_string(key, identity->path);
}

static const char *short_name_of(struct arena *arena, const struct binary_identity *identity)
{
	if (identity->kind == BINARY_JIT)
		return arena_printf(arena, "[JIT] tid %d", identity->pid);
	if (identity->kind == BINARY_KERNEL && identity->listed_path)
		return "[kernel.vmlinux]";
	if (identity->kind != BINARY_MODULE)
		return text_basename(identity->path);
	auto_free char *module = module_name_of(identity->path);
	return arena_printf(arena, "[%s]", module);
}

static struct binary *add_binary(struct binaries *binaries, const struct binary_identity *identity)
{
	struct arena arena = { 0 };
	struct binary *binary = arena_new(&arena, struct binary);
	binary->identity = *identity;
	binary->identity.path = keep(&arena, identity->path);
	binary->identity.reference_symbol = keep(&arena, identity->reference_symbol);
	binary->identity.listed_path = keep(&arena, identity->listed_path);
	binary->short_name = short_name_of(&arena, &binary->identity);
	binary->state = arena_new(&arena, struct binary_state);
	binary->state->arena = arena;
	binary->state->owner = binaries;
	if (identity->kind == BINARY_KERNEL && !identity->guest)
		binaries->kernel = binary;
	vector_push(&binaries->all, binary);
	return binary;
}

/* A generation of 0 is unknown, as in mappings that were read from /proc. */
static bool same_generation(const struct binary_identity *a, const struct binary_identity *b)
{
	return a->build_id.size || !a->inode_generation || !b->inode_generation ||
	       a->inode_generation == b->inode_generation;
}

struct binary *binaries_get(struct binaries *binaries, const struct binary_identity *identity)
{
	CLEANUP(outbuf_deinit) struct outbuf key = { 0 };
	write_key(identity, &key);
	LOCK_SCOPE(&binaries->lock);
	uint32_t id = interner_add(&binaries->identities, key.data, key.size);
	if (id < binaries->all.count && !same_generation(&binaries->all.items[id]->identity, identity)) {
		outbuf_char(&key, '\0');
		outbuf_u64(&key, identity->inode_generation);
		id = interner_add(&binaries->identities, key.data, key.size);
	}
	struct binary *binary = id < binaries->all.count ? binaries->all.items[id] : add_binary(binaries, identity);
	binary_keep(binary);
	return binary;
}

void binary_keep(struct binary *binary)
{
	binary->state->kept = true;
}

void binaries_sweep(struct binaries *binaries)
{
	struct interner identities = { 0 };
	for (size_t id = 0; id < binaries->all.count; id++) {
		struct binary *binary = binaries->all.items[id];
		struct span key = binaries->identities.keys.items[id];
		if (binary->state->kept || binary == binaries->kernel) {
			binary->state->kept = false;
			binaries->all.items[interner_add(&identities, key.data, key.size)] = binary;
		} else {
			state_free(binary->state);
		}
	}
	interner_deinit(&binaries->identities);
	binaries->identities = identities;
	binaries->all.count = identities.keys.count;
}

void binaries_list(struct binaries *binaries, binary_vector *list)
{
	LOCK_SCOPE(&binaries->lock);
	vector_append(list, binaries->all.items, binaries->all.count);
}

static const struct locator *locator_of(const struct binary *binary)
{
	return &binary->state->owner->locator;
}

static const char *named_vmlinux(const struct binary *binary)
{
	const struct binary_search_options *options = &locator_of(binary)->options;
	bool applies = binary->identity.kind == BINARY_KERNEL && !binary->identity.guest && !options->ignore_vmlinux;
	return applies ? options->vmlinux : NULL;
}

const char *binary_long_name(struct binary *binary)
{
	const struct binary_identity *identity = &binary->identity;
	return named_vmlinux(binary) ?: identity->listed_path ?: identity->kind == BINARY_MODULE ? binary->short_name : identity->path;
}

/* --- Files --- */

static bool has_reference(const struct binary_identity *identity)
{
	return identity->reference_symbol && identity->reference_address;
}

static struct error *find_kernel_slide(struct binary *binary, struct elf_image *vmlinux)
{
	const struct binary_identity *identity = &binary->identity;
	if (!has_reference(identity))
		return named_vmlinux(binary) ? NULL : error_new("the recording does not say where the kernel lay");
	struct elf_symbols symbols = elf_image_symbols(vmlinux, elf_image_section_of_type(vmlinux, SHT_SYMTAB));
	struct elf_symbol symbol;
	for (size_t i = symbols.count; elf_symbols_get(&symbols, --i, &symbol);) {
		if (text_equal(symbol.name, identity->reference_symbol)) {
			binary->state->slide = identity->reference_address - symbol.address;
			return NULL;
		}
	}
	return error_new("%s lacks the symbol %s", vmlinux->path, identity->reference_symbol);
}

static struct error *open_code(struct binary *binary)
{
	AUTO(elf_image_close) struct elf_image *image = NULL;
	TRY(locate_code(locator_of(binary), &binary->identity, &image));
	if (binary->identity.is_32_bit && image->word_size != 4)
		return error_new("no copy of the vdso of 32-bit programs was saved");
	if (binary->identity.kind == BINARY_KERNEL)
		TRY(find_kernel_slide(binary, image));
	else if (binary->identity.kind == BINARY_MODULE)
		binary->state->slide = binary->identity.start;
	log_verbose("%s: reading %s", binary->identity.path, image->path);
	binary->state->code.image = take_pointer(image);
	return NULL;
}

struct elf_image *binary_image(struct binary *binary)
{
	struct binary_state *state = binary->state;
	if (once_begin(&state->code.sought)) {
		state->no_code = open_code(binary);
		if (state->no_code && named_vmlinux(binary))
			log_warning("%s", state->no_code->message);
		once_end(&state->code.sought);
	}
	return state->code.image;
}

struct elf_image *binary_debug_image(struct binary *binary)
{
	struct lazy_image *debug = &binary->state->debug;
	if (once_begin(&debug->sought)) {
		struct elf_image *code = binary_image(binary);
		if (code && !elf_image_section(code, ".debug_info"))
			debug->image = locate_debug_data(locator_of(binary), &binary->identity, code);
		if (debug->image)
			log_verbose("%s: reading debug data from %s", binary->identity.path, debug->image->path);
		else
			debug->image = code;
		once_end(&debug->sought);
	}
	return debug->image;
}

struct elf_image *binary_shared_debug_image(struct binary *binary)
{
	struct lazy_image *shared = &binary->state->shared_debug;
	if (once_begin(&shared->sought)) {
		struct elf_image *debug = binary_debug_image(binary);
		shared->image = debug ? locate_shared_debug_data(locator_of(binary), debug) : NULL;
		once_end(&shared->sought);
	}
	return shared->image;
}

bool binary_link_address(struct binary *binary, uint64_t offset, uint64_t *address)
{
	const struct elf_image *image = binary_image(binary);
	if (!image)
		return false;
	if (!offsets_are_addresses(&binary->identity))
		return elf_image_offset_to_address(image, offset, address);
	*address = offset - binary->state->slide;
	return true;
}

struct span binary_code(struct binary *binary, uint64_t offset)
{
	uint64_t address;
	return binary_link_address(binary, offset, &address) ? elf_image_bytes_at(binary_image(binary), address)
							     : (struct span){ 0 };
}

/* --- Symbols --- */

static bool has_symbol_table(const struct elf_image *image)
{
	return elf_image_section_of_type(image, SHT_SYMTAB);
}

static struct error *read_elf_symbols(struct binary *binary)
{
	struct binary_state *state = binary->state;
	struct elf_image *code = binary_image(binary);
	if (!code)
		return error_new("%s", state->no_code->message);
	struct symbol_source source = {
		.code = code,
		.names = has_symbol_table(code) ? code : binary_debug_image(binary),
		.by_address = offsets_are_addresses(&binary->identity),
		.slide = state->slide,
	};
	if (!has_symbol_table(source.names)) {
		source.names = state->mini_debug = locate_mini_debug_data(code);
		source.names_are_partial = true;
	}
	symbol_table_read_elf(&state->table, &source);
	if (source.names || binary->identity.kind == BINARY_VDSO || symbol_table_read_go(&state->table, code))
		return NULL;
	return error_new("the file is stripped: install its debug package, or set DEBUGINFOD_URLS");
}

static struct symbol_list *list_at(struct binaries *binaries, const char *path)
{
	LOCK_SCOPE(&binaries->lock);
	vector_for_each(known, &binaries->lists)
		if (text_equal((*known)->path, path))
			return *known;
	struct symbol_list *list = arena_new(&binaries->arena, struct symbol_list);
	list->path = keep(&binaries->arena, path);
	vector_push(&binaries->lists, list);
	return list;
}

/* A list from another boot serves as well, since the whole of the kernel or a module moves as one. */
static struct error *place_listed_symbols(struct kernel_symbols *listed, const struct binary_identity *identity,
					  const char *path, bool may_slide)
{
	if (!listed->lines.size)
		return error_new("%s has no symbols for it", path);
	if (kernel_symbols_hidden(listed))
		return error_new(
			"%s hides its addresses: run as root, or set kernel.kptr_restrict=0 and kernel.perf_event_paranoid=1 with sysctl",
			path);
	if (identity->kind == BINARY_MODULE) {
		uint64_t start = kernel_symbols_code_start(listed);
		if (!start || (!may_slide && start - identity->start >= identity->size))
			return error_new("%s does not list this module as it was loaded", path);
		listed->slide = may_slide ? identity->start - start : 0;
	} else if (has_reference(identity)) {
		uint64_t address;
		if (!kernel_symbols_address_of(listed, identity->reference_symbol, &address))
			return error_new("%s lacks the symbol %s", path, identity->reference_symbol);
		listed->slide = identity->reference_address - address;
	}
	return NULL;
}

static struct error *read_kallsyms_symbols(struct binary *binary, const char *path, bool may_slide)
{
	struct symbol_list *list = list_at(locator_of(binary)->options.elder ?: binary->state->owner, path);
	if (once_begin(&list->read)) {
		list->error = kallsyms_text_open(&list->text, path);
		once_end(&list->read);
	}
	if (list->error)
		return error_new("%s", list->error->message);
	log_verbose("%s: reading %s", binary->identity.path, path);
	auto_free char *module = binary->identity.kind == BINARY_MODULE ? module_name_of(binary->identity.path) : NULL;
	kernel_symbols_init(&binary->state->listed, list->text.bytes, module);
	struct error *error = place_listed_symbols(&binary->state->listed, &binary->identity, path, may_slide);
	if (error)
		kernel_symbols_deinit(&binary->state->listed);
	return error;
}

static struct error *read_kernel_symbols(struct binary *binary)
{
	const struct locator *locator = locator_of(binary);
	const struct binary_identity *identity = &binary->identity;
	bool is_module = identity->kind == BINARY_MODULE, identified = identity->build_id.size;
	if (locator->options.kallsyms && !identity->guest) {
		struct error *error = read_kallsyms_symbols(binary, locator->options.kallsyms, false);
		if (error && !is_module)
			log_warning("%s", error->message);
		if (!error || !is_module)
			return error;
		error_free(error);
	}
	if (binary_image(binary) && has_symbol_table(binary_debug_image(binary)))
		return read_elf_symbols(binary);

	bool placed = is_module || has_reference(identity);
	auto_free char *saved = placed || locator->options.archive ? locate_saved_list(locator, identity) : NULL;
	if (saved && !error_discard(read_kallsyms_symbols(binary, saved, true)))
		return NULL;
	if (locator_is_running(locator, identity) && (placed || locator->same_boot))
		return read_kallsyms_symbols(binary, RUNNING_KALLSYMS, identified);

	/* Upstream saves modules only in the kernel's list, from whichever boot it first saw. */
	const struct binary *kernel = is_module && !identity->guest ? binary->state->owner->kernel : NULL;
	auto_free char *whole = kernel ? locate_saved_list(locator, &kernel->identity) : NULL;
	if (whole && !error_discard(read_kallsyms_symbols(binary, whole, false)))
		return NULL;
	return error_new(
		"it is not the one that runs here: use -k or --kallsyms, or run `perf archive` where it was recorded");
}

static struct error *read_jit_symbols(struct binary *binary)
{
	auto_free char *path = NULL;
	TRY(locate_jit_map(locator_of(binary), &binary->identity, &path));
	log_verbose("%s: reading %s", binary->identity.path, path);
	return jit_symbols_read(&binary->state->jit, path, !locator_of(binary)->options.written);
}

static struct error *read_symbols(struct binary *binary)
{
	const struct binary_identity *identity = &binary->identity;
	switch (identity->kind) {
	case BINARY_KERNEL:
	case BINARY_MODULE:
		return read_kernel_symbols(binary);
	case BINARY_KERNEL_SYMBOL:
		symbol_table_add(&binary->state->table, identity->start, identity->size, identity->path);
		return NULL;
	case BINARY_JIT:
		return read_jit_symbols(binary);
	default:
		return read_elf_symbols(binary);
	}
}

void binary_load_symbols(struct binary *binary)
{
	if (once_begin(&binary->state->symbols_read)) {
		binary->state->problem = read_symbols(binary);
		once_end(&binary->state->symbols_read);
	}
}

const struct symbol *binary_find_symbol(struct binary *binary, uint64_t offset)
{
	binary_load_symbols(binary);
	struct binary_state *state = binary->state;
	if (binary->identity.kind == BINARY_JIT)
		return jit_symbols_find(&state->jit, offset);
	if (state->listed.lines.size)
		return kernel_symbols_find(&state->listed, offset);
	return symbol_table_find(&state->table, offset);
}

struct span binary_symbol_list(struct binary *binary)
{
	binary_load_symbols(binary);
	const struct binary_state *state = binary->state;
	return state->jit.text.size ? (struct span){ (const uint8_t *)state->jit.text.data, state->jit.text.size }
				    : state->listed.lines;
}

const char *binary_problem(struct binary *binary)
{
	binary_load_symbols(binary);
	return binary->state->problem ? binary->state->problem->message : NULL;
}

char *binary_demangle(const struct binary *binary, const char *name)
{
	return locator_of(binary)->options.demangle ? demangle(name) : NULL;
}

const char *binary_symbol_name(struct binary *binary, const struct symbol *symbol)
{
	const char *name = atomic_load_explicit(&symbol->shown_name, memory_order_acquire);
	if (likely(name))
		return name;
	auto_free char *demangled = binary_demangle(binary, symbol->raw_name);
	LOCK_SCOPE(&binary->state->names_lock);
	if (!symbol->shown_name)
		((struct symbol *)symbol)->shown_name =
			demangled ? arena_strdup(&binary->state->table.names, demangled) : symbol->raw_name;
	return symbol->shown_name;
}

void *binary_attachment(struct binary *binary, enum binary_slot slot, void *(*create)(struct binary *),
			void (*destroy)(void *))
{
	struct attachment *attachment = &binary->state->attachments[slot];
	if (once_begin(&attachment->made)) {
		attachment->data = create(binary);
		attachment->destroy = destroy;
		once_end(&attachment->made);
	}
	return attachment->data;
}
