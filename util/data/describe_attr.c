#include <inttypes.h>

#include "util/data/describe.h"

/* Names are parted by spaces, and stand for the bits from 0 up. */
static const char sample_fields[] =
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
	"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
	"DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_fields[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_kinds[] =
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK "
	"IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
/* precise_ip takes two bits. */
static const char flag_names[] =
	"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap comm freq inherit_stat "
	"enable_on_exec task watermark precise_ip mmap_data sample_id_all exclude_host exclude_guest "
	"exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid context_switch write_backward "
	"namespaces ksymbol bpf_event aux_output cgroup text_poke build_id inherit_thread remove_on_exec sigtrap "
	"defer_callchain defer_output";

struct member_list {
	struct outbuf *out;
	const char *equals, *separator;
	bool started;
};

/* Steps over the next name, and gives its length. */
static int next_name(const char **names, const char **name)
{
	size_t length = strcspn(*name = *names, " ");
	*names += length + ((*names)[length] == ' ');
	return (int)length;
}

static void begin_member(struct member_list *list, const char *name, int length)
{
	outbuf_printf(list->out, "%s%.*s%s", list->started ? list->separator : "", length, name, list->equals);
	list->started = true;
}

static void add_number(struct member_list *list, const char *name, uint64_t value, bool hexadecimal)
{
	if (!value)
		return;
	begin_member(list, name, -1);
	outbuf_printf(list->out, hexadecimal ? "%#" PRIx64 : "%" PRIu64, value);
}

static void add_bits(struct member_list *list, const char *name, uint64_t bits, const char *names)
{
	if (!bits)
		return;
	begin_member(list, name, -1);
	for (unsigned bit = 0; *names; bit++) {
		int length = next_name(&names, &name);
		if (bits & BIT(bit))
			outbuf_printf(list->out, "%.*s|", length, name);
		bits &= ~BIT(bit);
	}
	if (bits)
		outbuf_printf(list->out, "%#" PRIx64 "|", bits);
	list->out->size--;
}

static void add_flags(struct member_list *list, uint64_t flags)
{
	for (const char *names = flag_names, *name; *names;) {
		int length = next_name(&names, &name);
		unsigned width = strncmp(name, "precise_ip", length) == 0 ? 2 : 1;
		if (flags % BIT(width)) {
			begin_member(list, name, length);
			outbuf_unsigned(list->out, flags % BIT(width), 0);
		}
		flags >>= width;
	}
}

void describe_attr(const struct event_attr *attr, const char *equals, const char *separator, struct outbuf *out)
{
	struct member_list list = { out, equals, separator };
	add_number(&list, "type", attr->type, false);
	add_number(&list, "size", attr->size, false);
	add_number(&list, "config", attr->config, true);
	add_number(&list, "{ sample_period, sample_freq }", attr->sample_period, false);
	add_bits(&list, "sample_type", attr->sample_type, sample_fields);
	add_bits(&list, "read_format", attr->read_format, read_fields);
	add_flags(&list, attr->flags);
	add_number(&list, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events, false);
	add_number(&list, "bp_type", attr->bp_type, false);
	add_number(&list, "{ bp_addr, config1 }", attr->config1, true);
	add_number(&list, "{ bp_len, config2 }", attr->config2, true);
	add_bits(&list, "branch_sample_type", attr->branch_sample_type, branch_kinds);
	add_number(&list, "sample_regs_user", attr->sample_regs_user, true);
	add_number(&list, "sample_stack_user", attr->sample_stack_user, false);
	add_number(&list, "clockid", (uint32_t)attr->clockid, false);
	add_number(&list, "sample_regs_intr", attr->sample_regs_intr, true);
	add_number(&list, "aux_watermark", attr->aux_watermark, false);
	add_number(&list, "sample_max_stack", attr->sample_max_stack, false);
	add_number(&list, "aux_sample_size", attr->aux_sample_size, false);
	add_number(&list, "sig_data", attr->sig_data, false);
	add_number(&list, "config3", attr->config3, true);
	add_number(&list, "config4", attr->config4, true);
}
