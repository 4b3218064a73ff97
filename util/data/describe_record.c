#include <inttypes.h>
#include <sys/mman.h>

#include "util/data/describe.h"

static void describe_mmap(const struct record_header *record, struct outbuf *out)
{
	struct mmap_fields map = record_mmap_fields(record);
	const struct record_mmap2 *mmap2 = (const void *)record;
	char id[BUILD_ID_TEXT_SIZE];
	outbuf_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, map.pid, map.tid, map.start, map.length,
		      map.pgoff);
	if (record->type == PERF_RECORD_MMAP) {
		outbuf_printf(out, "]: %c ", map.executable ? 'x' : 'r');
	} else {
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			outbuf_printf(out, " <%s>", build_id_text(&map.build_id, id));
		else
			outbuf_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap2->major, mmap2->minor, map.inode,
				      map.inode_generation);
		outbuf_printf(out, "]: %c%c%c%c ", mmap2->prot & PROT_READ ? 'r' : '-',
			      mmap2->prot & PROT_WRITE ? 'w' : '-', mmap2->prot & PROT_EXEC ? 'x' : '-',
			      mmap2->flags & MAP_SHARED ? 's' : 'p');
	}
	outbuf_text(out, map.path);
}

static void describe_comm(const struct record_comm *comm, struct outbuf *out)
{
	outbuf_string(out, comm->header.misc & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ");
	outbuf_text(out, comm->comm);
	outbuf_printf(out, ":%d/%d", comm->pid, comm->tid);
}

static void describe_switch(const struct record_header *record, struct outbuf *out)
{
	bool leaving = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool preempted = leaving && record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	const struct record_thread *other = (const void *)record;
	outbuf_printf(out, " %-11s", preempted ? "OUT preempt" : leaving ? "OUT" : "IN");
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		outbuf_printf(out, "  %s pid/tid: %5d/%-5d", leaving ? "next" : "prev", other->pid, other->tid);
}

static void describe_namespaces(struct cursor body, struct outbuf *out)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	int32_t pid = (int32_t)cursor_u32(&body), tid = (int32_t)cursor_u32(&body);
	uint64_t count = cursor_u64(&body);
	outbuf_printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", pid, tid, count);
	for (uint64_t i = 0; i < count && cursor_left(&body) >= 16; i++) {
		uint64_t device = cursor_u64(&body), inode = cursor_u64(&body);
		outbuf_printf(out, "%s%s%" PRIu64 "/%s: %" PRIu64 "/%#" PRIx64, i ? ", " : "",
			      i && i % 4 == 0 ? "\n\t\t " : "", i, i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", device,
			      inode);
	}
	outbuf_char(out, ']');
}

static void describe_id_index(struct cursor body, struct outbuf *out)
{
	uint64_t count = cursor_u64(&body);
	outbuf_printf(out, " nr: %" PRIu64, count);
	for (uint64_t i = 0; i < count && cursor_left(&body) >= 32; i++) {
		const unaligned_u64 *entry = cursor_bytes(&body, 32);
		outbuf_printf(out, "\n ... id: %" PRIu64 "  idx: %" PRIu64 "  cpu: %" PRId64 "  tid: %" PRId64,
			      entry[0], entry[1], (int64_t)entry[2], (int64_t)entry[3]);
	}
}

static void describe_aux(const struct record_aux *aux, struct outbuf *out)
{
	outbuf_printf(out, " offset: %#" PRIx64 " size: %#" PRIx64 " flags: %#" PRIx64 " [%s%s%s%s]", aux->offset,
		      aux->size, aux->flags, aux->flags & PERF_AUX_FLAG_TRUNCATED ? "T" : "",
		      aux->flags & PERF_AUX_FLAG_OVERWRITE ? "O" : "", aux->flags & PERF_AUX_FLAG_PARTIAL ? "P" : "",
		      aux->flags & PERF_AUX_FLAG_COLLISION ? "C" : "");
}

static void describe_trace_record(const struct record_header *record, struct outbuf *out)
{
	const struct record_auxtrace *trace = (const void *)record;
	const struct record_thread *thread = (const void *)record;
	switch (record->type) {
	case PERF_RECORD_AUX:
		describe_aux((const void *)record, out);
		break;
	case PERF_RECORD_ITRACE_START:
		outbuf_printf(out, " pid: %d tid: %d", thread->pid, thread->tid);
		break;
	case RECORD_AUX_OUTPUT_HW_ID:
		outbuf_printf(out, " hw_id: %#" PRIx64, ((const struct record_aux_hw_id *)record)->hw_id);
		break;
	case RECORD_AUXTRACE_INFO:
		outbuf_printf(out, " type: %u", ((const struct record_auxtrace_info *)record)->kind);
		break;
	case RECORD_AUXTRACE:
		outbuf_printf(out,
			      " size: %#" PRIx64 "  offset: %#" PRIx64 "  ref: %#" PRIx64 "  idx: %u  tid: %d  cpu: %d",
			      trace->size, trace->offset, trace->reference, trace->index, trace->tid, trace->cpu);
		break;
	}
}

static void describe_kernel_change(const struct record_header *record, struct cursor body, struct outbuf *out)
{
	const struct record_ksymbol *symbol = (const void *)record;
	if (record->type == PERF_RECORD_KSYMBOL) {
		outbuf_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", symbol->address, symbol->length,
			      symbol->kind, symbol->flags);
		outbuf_text(out, symbol->name);
	} else if (record->type == PERF_RECORD_BPF_EVENT) {
		unsigned type = cursor_u16(&body), flags = cursor_u16(&body);
		outbuf_printf(out, " type %u, flags %u, id %u", type, flags, cursor_u32(&body));
	} else if (record->type == PERF_RECORD_CGROUP) {
		outbuf_printf(out, " cgroup: %" PRIu64 " ", cursor_u64(&body));
		outbuf_text(out, cursor_string(&body));
	} else {
		uint64_t address = cursor_u64(&body);
		unsigned old_length = cursor_u16(&body);
		outbuf_printf(out, " addr %" PRIx64 " old len %u new len %u", address, old_length, cursor_u16(&body));
	}
}

void describe_record(const struct record_header *record, struct outbuf *out)
{
	const char *name = record_type_name(record->type);
	const struct record_task *task = (const void *)record;
	struct cursor body = cursor_over(record + 1, record->size - sizeof(*record), false);
	outbuf_printf(out, "PERF_RECORD_%s", name ? name : "UNKNOWN");
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		describe_mmap(record, out);
		break;
	case PERF_RECORD_COMM:
		describe_comm((const void *)record, out);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		outbuf_printf(out, "(%d:%d):(%d:%d)", task->pid, task->tid, task->ppid, task->ptid);
		break;
	case PERF_RECORD_LOST:
		outbuf_printf(out, " lost %" PRIu64, ((const struct record_lost *)record)->lost);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		outbuf_printf(out, " lost %" PRIu64, ((const struct record_lost_samples *)record)->lost);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		describe_switch(record, out);
		break;
	case PERF_RECORD_NAMESPACES:
		describe_namespaces(body, out);
		break;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_BPF_EVENT:
	case PERF_RECORD_CGROUP:
	case PERF_RECORD_TEXT_POKE:
		describe_kernel_change(record, body, out);
		break;
	case RECORD_ID_INDEX:
		describe_id_index(body, out);
		break;
	default:
		describe_trace_record(record, out);
	}
	outbuf_char(out, '\n');
}
