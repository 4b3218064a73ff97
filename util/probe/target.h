/* What is being probed: the kernel, a module or a user binary, with whatever describes it. */
#pragma once

#include "arch/arch.h"
#include "util/base/hash.h"
#include "util/base/sort.h"
#include "util/dwarf/search.h"
#include "util/elf/disassembler.h"
#include "util/elf/kernel.h"
#include "util/probe/probe.h"

enum target_symbol_kind {
	SYMBOL_DATA,
	SYMBOL_FUNCTION,
	SYMBOL_INDIRECT, /* the code that chooses a function when the program loads */
};

/* Kept small: a kernel has over 100,000, and each page that they fill costs a fault. */
struct target_symbol {
	const char *name;
	uint64_t address;
	uint32_t size;
	uint32_t section : 24; /* its index; 0 from kallsyms */
	enum target_symbol_kind kind : 2;
	bool is_global : 1;
};

/* Addresses are those of the target's file, or those of kallsyms if it has no file. */
struct target {
	const struct probe_options *options;
	enum {
		TARGET_KERNEL,
		TARGET_MODULE,
		TARGET_USER,
	} kind;
	const char *name; /* the absolute path of a binary, the name of a module, or "the kernel" */
	const struct arch *arch;
	bool is_running;	   /* false for a kernel or a module that was named only to print definitions */
	struct elf_image *code;	   /* or NULL */
	struct dwarf_search debug; /* its `file` is NULL without debug data */
	VECTOR(struct target_symbol) symbols;
	struct arena arena;
	/* Private. */
	struct elf_image *debug_image, *shared_image, *mini_debug_image;
	Dwarf_CFI *eh_frame;
	struct disassembler *disassembler;
	const struct target_symbol *text; /* the kernel's _text */
	struct interner names;		  /* of the symbols, */
	VECTOR(unsigned) name_uses;	  /* and how many have each */
	unsigned name_searches, address_searches;
	struct kallsyms kallsyms;
	VECTOR(struct sort_item) by_address;
	struct btf *btf, *kernel_btf;
	bool tried_btf;
	VECTOR(struct source_file *) sources;
	struct intmap globals; /* from a symbol to the DIE that was found for it */
	char *features;
};

/* `options` must outlive the target. Close it whatever the outcome. */
struct error *target_open(struct target *target, const struct probe_options *options) MUST_CHECK;
void target_close(struct target *target);

/* Says what is missing, and how to get it. */
struct error *target_needs_debug_data(const struct target *target, const char *purpose) MUST_CHECK;
/* NULL if there is none. */
const struct btf *target_btf(struct target *target);
/* Whether the README in tracefs mentions a piece of syntax. True if that cannot be read or does not apply. */
bool target_kernel_supports(struct target *target, const char *syntax);

const struct target_symbol *target_function_at(struct target *target, uint64_t address);
/* The symbol of that name: a global one if there are several. */
const struct target_symbol *target_symbol_named(const struct target *target, const char *name);
/* The innermost copy of a function at the address. */
bool target_instance_at(struct target *target, uint64_t address, struct instance *instance);
/* False for what the linker has dropped and the debug data still describes. */
bool target_holds_code(struct target *target, uint64_t address);
/* An address that a user gave: for the running kernel, one as kallsyms shows it. */
uint64_t target_own_address(struct target *target, uint64_t address);
/* Fails if the address is known to lie inside an instruction, which a probe would corrupt. */
struct error *target_check_instruction(struct target *target, uint64_t address) MUST_CHECK;
/* False if the instruction is unknown. */
bool target_decode(struct target *target, uint64_t address, struct instruction *instruction);
/* Whether the instruction at the address always jumps to one place, and to which. */
bool target_jumps(struct target *target, uint64_t address, uint64_t *destination);
/* Whether the first jump or call of a function has a fixed destination, and which. */
bool target_first_branch(struct target *target, const struct target_symbol *function, uint64_t *destination);
/* Why no probe can be put at the address, in words that follow "is", or NULL. */
const char *target_refuses(const struct target *target, uint64_t address);
/* The slot through which a program or a library reaches a global, which another file can have taken over. */
bool target_slot_of(struct target *target, const char *name, uint64_t *slot);
/* The loaded module that has a function of that name, or NULL. */
const char *target_module_with(struct target *target, const char *function);
/* These two give the kernel's syntax for a place in code and for the contents of memory, or NULL. */
const char *target_spell_place(struct target *target, uint64_t address, uint64_t semaphore);
const char *target_spell_data(struct target *target, uint64_t address, uint64_t probe_address);
/* The reverse of target_spell_place(), for the part after the last colon. */
bool target_parse_code(struct target *target, const char *place, uint64_t *address);
/* The canonical frame address, as `struct location_context` asks for it. */
bool target_frame_address(void *target, uint64_t address, struct symbolic_value *value);
