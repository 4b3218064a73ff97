#include "util/script/values.h"

#include <ctype.h>

void print_misc(struct outbuf *out, uint32_t record_type, uint16_t misc)
{
	static const char *const levels[PERF_RECORD_MISC_CPUMODE_MASK + 1] = { "", "K", "U", "H", "G", "g", "", "" };
	size_t start = out->size;
	outbuf_string(out, levels[misc & PERF_RECORD_MISC_CPUMODE_MASK]);
	if ((record_type == PERF_RECORD_MMAP || record_type == PERF_RECORD_MMAP2) &&
	    (misc & PERF_RECORD_MISC_MMAP_DATA))
		outbuf_char(out, 'M');
	if (record_type == PERF_RECORD_COMM && (misc & PERF_RECORD_MISC_COMM_EXEC))
		outbuf_char(out, 'E');
	if ((record_type == PERF_RECORD_SWITCH || record_type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	    (misc & PERF_RECORD_MISC_SWITCH_OUT))
		outbuf_string(out, misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
	outbuf_pad(out, start, -6);
}

static const char *branch_kind_name(uint32_t flags)
{
	switch (flags & ~BRANCH_TAKEN) {
	case 0:
		return flags ? "jmp" : "";
	case BRANCH_CALL:
		return "call";
	case BRANCH_RETURN:
		return "return";
	case BRANCH_CONDITIONAL:
		return "jcc";
	case BRANCH_CALL | BRANCH_INTERRUPT:
		return "int";
	case BRANCH_RETURN | BRANCH_INTERRUPT:
		return "iret";
	case BRANCH_CALL | BRANCH_SYSCALL:
		return "syscall";
	case BRANCH_RETURN | BRANCH_SYSCALL:
		return "sysret";
	case BRANCH_ASYNC:
		return "async";
	case BRANCH_CALL | BRANCH_ASYNC | BRANCH_INTERRUPT:
		return "hw int";
	case BRANCH_TX_ABORT:
		return "tx abrt";
	default:
		return NULL;
	}
}

void print_branch_kind(struct outbuf *out, uint32_t flags)
{
	static const char letters[] = "bcrosyiABEx"; /* by bit, for the mixtures that have no name */
	const char *name = branch_kind_name(flags & ~(BRANCH_TRACE_BEGIN | BRANCH_TRACE_END | BRANCH_IN_TX));
	size_t start = out->size;
	outbuf_string(out, "  ");
	if (name) {
		if (flags & (BRANCH_TRACE_BEGIN | BRANCH_TRACE_END))
			outbuf_string(out, flags & BRANCH_TRACE_BEGIN ? "tr strt " : "tr end  ");
		outbuf_string(out, name);
	}
	for (unsigned bit = 0; !name && letters[bit]; bit++)
		if (flags & BIT(bit))
			outbuf_char(out, letters[bit]);
	if (name && (flags & BRANCH_IN_TX)) {
		outbuf_pad(out, start, -20);
		outbuf_string(out, "(x)");
	}
	outbuf_pad(out, start, -24);
}

void print_branch_entry_flags(struct outbuf *out, const struct branch_entry *entry)
{
	static const char *const types[16] = { "",	   "COND", "UNCOND",  "IND",	"CALL",
					       "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
					       "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX" };
	static const char *const further_types[16] = { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
						       "ARCH_2",     "ARCH_3",	   "ARCH_4",	 "ARCH_5" };
	static const char *const speculations[4] = { "/- ", "/SPEC_WRONG_PATH ", "/NON_SPEC_CORRECT_PATH ",
						     "/SPEC_CORRECT_PATH " };
	char prediction = entry->predicted ? 'P' : entry->mispredicted ? 'M' : '-';
	const char marks[] = { '/', prediction, '/', entry->in_transaction ? 'X' : '-', '/', entry->abort ? 'A' : '-',
			       '/' };
	outbuf_bytes(out, marks, sizeof(marks));
	outbuf_unsigned(out, entry->cycles, 0);
	outbuf_char(out, '/');
	if (entry->type)
		outbuf_string(out, types[entry->type] ?: further_types[entry->new_type] ?: "");
	outbuf_string(out, speculations[entry->speculation]);
}

/* The names of the set bits, from a list that ends in NULL, or `none`. */
static void put_bit_names(struct outbuf *out, uint64_t bits, const char *const *names, const char *separator,
			  const char *none)
{
	size_t start = out->size;
	for (; *names; names++, bits >>= 1) {
		if (!(bits & 1))
			continue;
		if (out->size > start)
			outbuf_string(out, separator);
		outbuf_string(out, *names);
	}
	if (out->size == start)
		outbuf_string(out, none);
}

static void put_memory_level(struct outbuf *out, union perf_mem_data_src source)
{
	static const char *const numbered[16] = {
		NULL,  "L1",  "L2",	   "L3",      "L4",  "L2 MHB", "Memory-side Cache", "L0", "Uncached",
		"CXL", "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM"
	};
	static const char *const hops[8] = {
		"", "core, same node ", "node, same socket ", "socket, same board ", "board ", "", "", ""
	};
	static const char *const by_bit[] = { "L1",
					      "LFB/MAB",
					      "L2",
					      "L3",
					      "Local RAM",
					      "Remote RAM (1 hop)",
					      "Remote RAM (2 hops)",
					      "Remote Cache (1 hop)",
					      "Remote Cache (2 hops)",
					      "I/O",
					      "Uncached",
					      NULL };
	uint64_t level_bits = source.mem_lvl / PERF_MEM_LVL_L1;
	if (numbered[source.mem_lvl_num]) {
		outbuf_string(out, source.mem_remote ? "Remote " : "");
		outbuf_string(out, hops[source.mem_hops]);
		outbuf_string(out, numbered[source.mem_lvl_num]);
	} else if (level_bits) {
		put_bit_names(out, level_bits, by_bit, " or ", "");
	} else {
		outbuf_string(out, "N/A");
		return;
	}
	outbuf_string(out, source.mem_lvl & PERF_MEM_LVL_HIT	? " hit"
			   : source.mem_lvl & PERF_MEM_LVL_MISS ? " miss"
								: " ");
}

void print_data_source(struct outbuf *out, uint64_t data_src)
{
	static const char *const operations[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };
	static const char *const snoops[] = { "None", "Hit", "Miss", "HitM", "Fwd", "Peer", NULL };
	static const char *const translations[] = { "L1", "L2", "Walker", "Fault", NULL };
	static const char *const blocks[] = { "Data", "Addr", NULL };
	union perf_mem_data_src source = { .val = data_src };
	size_t start = out->size;
	outbuf_hex(out, data_src, 16);
	outbuf_string(out, " |OP ");
	outbuf_string(out, source.mem_op ? operations[__builtin_ctz(source.mem_op)] : "No");
	outbuf_string(out, "|LVL ");
	put_memory_level(out, source);
	outbuf_string(out, "|SNP ");
	put_bit_names(out, source.mem_snoop / PERF_MEM_SNOOP_NONE | source.mem_snoopx << 4, snoops, " or ", "N/A");
	outbuf_string(out, "|TLB ");
	put_bit_names(out, source.mem_dtlb / PERF_MEM_TLB_L1, translations, " or ", "N/A");
	outbuf_string(out, source.mem_dtlb & PERF_MEM_TLB_HIT ? " hit" : "");
	outbuf_string(out, source.mem_dtlb & PERF_MEM_TLB_MISS ? " miss" : "");
	outbuf_string(out, "|LCK ");
	outbuf_string(out, source.mem_lock & PERF_MEM_LOCK_NA ? "N/A" : source.mem_lock ? "Yes" : "No");
	outbuf_string(out, "|BLK  ");
	put_bit_names(out, source.mem_blk / PERF_MEM_BLK_DATA, blocks, " ", "N/A");
	outbuf_pad(out, start, -83);
}

void print_registers(struct outbuf *out, const struct arch *arch, const struct register_set *registers)
{
	if (!registers->abi)
		return;
	outbuf_string(out, " ABI:");
	outbuf_unsigned(out, registers->abi, 0);
	outbuf_char(out, ' ');
	const unaligned_u64 *value = registers->values;
	for (uint64_t left = registers->mask; left; left &= left - 1) {
		const char *name = arch_register_name(arch, __builtin_ctzll(left)) ?: "unknown";
		outbuf_repeat(out, ' ', 5 - (ptrdiff_t)strlen(name));
		outbuf_string(out, name);
		outbuf_string(out, ":0x");
		outbuf_hex(out, *value++, 0);
		outbuf_char(out, ' ');
	}
}

void print_page_size(struct outbuf *out, uint64_t size)
{
	if (!size) {
		outbuf_string(out, " N/A");
		return;
	}
	const char *unit = "BKMG";
	for (; unit[1] && size % 1024 == 0; unit++)
		size /= 1024;
	outbuf_char(out, ' ');
	outbuf_unsigned(out, size, 0);
	outbuf_char(out, *unit);
}

void print_bpf_output(struct outbuf *out, struct span raw)
{
	enum {
		PER_LINE = 8
	};
	size_t printable = 0, zeroes = 0;
	outbuf_char(out, '\n');
	for (size_t line = 0; line < raw.size; line += PER_LINE) {
		char shown[PER_LINE];
		memset(shown, ' ', sizeof(shown));
		outbuf_string(out, line ? "                  " : "      BPF output: ");
		outbuf_hex_zeroes(out, line, 4);
		outbuf_char(out, ':');
		size_t start = out->size;
		for (size_t i = line; i < MIN(line + PER_LINE, raw.size); i++) {
			outbuf_char(out, ' ');
			outbuf_hex_zeroes(out, raw.data[i], 2);
			shown[i - line] = (char)(isprint(raw.data[i]) ? raw.data[i] : '.');
			printable += isprint(raw.data[i]) && printable == i;
			zeroes += !raw.data[i];
		}
		outbuf_pad(out, start, -(3 * PER_LINE + 2));
		outbuf_bytes(out, shown, sizeof(shown));
		outbuf_char(out, '\n');
	}
	if (printable && zeroes && printable + zeroes == raw.size) {
		outbuf_string(out, "      BPF string: \"");
		outbuf_text_n(out, (const char *)raw.data, printable);
		outbuf_string(out, "\"\n");
	}
}
