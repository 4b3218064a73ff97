/*
 * One function, instruction by instruction: what each is, which line and inlined call it came from, and how much time
 * fell on it. This is the model that the text and terminal views draw; it prints nothing. Names are not escaped.
 *
 * Call annotation_new(), annotation_add() for each sampled offset and annotation_summarize(). Then draw `summary` and
 * `rows`.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/hash.h"
#include "util/elf/binary.h"
#include "util/elf/disassembler.h"

struct annotation_count {
	uint64_t samples, period;
};

static inline void annotation_count_add(struct annotation_count *sum, struct annotation_count count)
{
	sum->samples += count.samples;
	sum->period += count.period;
}

/* One inlined copy of a function. Instance 0 is the annotated function itself. */
struct inline_instance {
	const char *function;
	const char *call_file; /* or NULL */
	uint32_t call_line;
	uint32_t parent, depth;
};

enum {
	ARROW_LANES = 4
};

/* What a jump's arrow does beside an instruction. */
enum arrow_cell {
	ARROW_NONE,
	ARROW_TOP,
	ARROW_THROUGH,
	ARROW_BOTTOM,
};

struct annotated_instruction {
	uint64_t offset;  /* in the binary */
	uint64_t address; /* as objdump shows it */
	struct span bytes;
	const char *mnemonic, *operands; /* a target is followed by its name: "4f10 <malloc@plt>" */
	uint32_t jump;			 /* the index of the instruction that it jumps to, or NO_ID */
	const struct symbol *callee;	 /* the other function that it calls or jumps to, or NULL */
	bool is_jump_target;
	uint8_t arrows[ARROW_LANES]; /* enum arrow_cell, for short jumps; lane 0 is next to the instruction */
	const char *file;	     /* or NULL */
	uint32_t line;
	uint32_t instance;
	struct annotation_count count;
};

enum annotation_row_kind {
	ROW_INSTANCE, /* a label: the code that follows belongs to `instance` */
	ROW_SOURCE,   /* the line of the instruction that follows */
	ROW_INSTRUCTION,
};

struct annotation_row {
	enum annotation_row_kind kind;
	uint32_t instruction; /* this one, or the one that follows */
	uint32_t instance;
};

/* The time under one inlined callee at one call site. */
struct annotation_callee {
	uint32_t instance; /* the first of its copies there */
	struct annotation_count self, total;
};

struct annotation {
	struct binary *binary;
	const struct symbol *symbol;
	VECTOR(struct annotated_instruction) instructions;
	VECTOR(struct inline_instance) instances;
	VECTOR(struct annotation_row) rows;
	struct annotation_count total;
	/* The function and its sampled inlined callees: a tree in preorder, with the costliest sibling first. */
	VECTOR(struct annotation_callee) summary;
	struct arena arena;
};

struct annotation_options {
	enum assembly_syntax syntax;
	bool no_inlines;   /* everything belongs to instance 0, on the line of the outermost call */
	bool no_source;	   /* no ROW_SOURCE */
	bool lines_wanted; /* by annotation_lines() */
};

static inline bool annotation_needs_debug_data(const struct annotation_options *options)
{
	return !options->no_inlines || !options->no_source || options->lines_wanted;
}

/* Fails if the code is not at hand or cannot be disassembled. */
struct error *annotation_new(struct binary *binary, const struct symbol *symbol,
			     const struct annotation_options *options, struct annotation **annotation) MUST_CHECK;
void annotation_free(struct annotation *annotation);
DEFINE_AUTO(annotation_free, struct annotation *)

void annotation_add(struct annotation *annotation, uint64_t offset, struct annotation_count count);
/* Builds `summary` from the counts so far. */
void annotation_summarize(struct annotation *annotation);
/* The instance at a depth on the way from the function to `instance`. */
uint32_t annotation_ancestor(const struct annotation *annotation, uint32_t instance, uint32_t depth);

struct annotation_line {
	const char *file;
	uint32_t line;
	struct annotation_count count;
};

/* Fills an empty vector with the source lines that have samples, the costliest first. */
typedef VECTOR(struct annotation_line) annotation_line_vector;
void annotation_lines(const struct annotation *annotation, annotation_line_vector *lines);
