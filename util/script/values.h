/* The text of those of a sample's values that need no look-up. Each includes the spacing of its column. */
#pragma once

#include "arch/arch.h"
#include "util/abi/sample.h"
#include "util/base/outbuf.h"

/* The privilege level and, for other records than samples, their own bits. */
void print_misc(struct outbuf *out, uint32_t record_type, uint16_t misc);
/* What kind of branch a hardware trace saw: enum branch_flag. */
void print_branch_kind(struct outbuf *out, uint32_t flags);
/* What follows the addresses in an entry of a branch stack: "/P/-/-/12/COND/- ". */
void print_branch_entry_flags(struct outbuf *out, const struct branch_entry *entry);
void print_data_source(struct outbuf *out, uint64_t data_src);
void print_registers(struct outbuf *out, const struct arch *arch, const struct register_set *registers);
void print_page_size(struct outbuf *out, uint64_t size);
/* A dump of what a BPF program sent, on lines of its own. */
void print_bpf_output(struct outbuf *out, struct span raw);
