#include "util/syscall/records.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <linux/sched.h>
#include <sys/socket.h>

#include "util/base/cursor.h"

#define PIDFS_MAGIC 0x50494446

/* --- plans --- */

/* How to copy each kind of argument. A buffer's limit is the user's. */
static const struct wire_step steps_by_kind[] = {
	[ARG_FD] = { COPY_FD },
	[ARG_DIRFD] = { COPY_FD },
	[ARG_PATH] = { COPY_STRING },
	[ARG_STRING] = { COPY_STRING },
	[ARG_STRINGS] = { COPY_STRINGS },
	[ARG_BUFFER] = { COPY_COUNTED },
	[ARG_IOVEC] = { COPY_IOVEC },
	[ARG_MESSAGE] = { COPY_MESSAGE_NAME, .limit = sizeof(struct sockaddr_storage) },
	[ARG_TIMESPEC] = { COPY_FIXED, .limit = 2 * sizeof(int64_t) },
	[ARG_TIMESPEC32] = { COPY_FIXED, .limit = 2 * sizeof(int32_t) },
	[ARG_SOCKADDR] = { COPY_COUNTED, .limit = sizeof(struct sockaddr_storage) },
	[ARG_OPEN_HOW] = { COPY_FIXED, .limit = sizeof(struct open_how) },
	[ARG_CLONE_ARGS] = { COPY_FIXED, .limit = CLONE_ARGS_SIZE_VER0 },
	[ARG_OUT_PATH] = { COPY_OUT_RESULT, .limit = WIRE_PIECE_MAX },
	[ARG_OUT_BUFFER] = { COPY_OUT_RESULT },
	[ARG_OUT_IOVEC] = { COPY_OUT_IOVEC },
	[ARG_OUT_MESSAGE] = { COPY_OUT_MESSAGE_NAME, .limit = sizeof(struct sockaddr_storage) },
	[ARG_OUT_SOCKADDR] = { COPY_OUT_COUNTED, .limit = sizeof(struct sockaddr_storage) },
	[ARG_OUT_FD_PAIR] = { COPY_OUT_FIXED, .limit = 2 * sizeof(int) },
};

static void add_step(struct wire_plan *plan, struct wire_step step)
{
	for (size_t i = 0; i < WIRE_STEPS; i++) {
		if (plan->steps[i].copy != COPY_END)
			continue;
		plan->steps[i] = step;
		plan->flags |= step.copy >= COPY_OUT_FIXED ? PLAN_HAS_OUTPUTS : 0;
		return;
	}
}

static struct wire_plan plan_call(const struct syscall *call, const struct plan_options *options)
{
	struct wire_plan plan = {
		.flags = (call->selected ? PLAN_SELECTED : 0) | (call->traits & SYSCALL_EXECS ? PLAN_EXECS : 0) |
			 (call->traits & SYSCALL_FORKS ? PLAN_FORKS : 0) |
			 (call->traits & SYSCALL_RENAMES ? PLAN_RENAMES : 0),
	};
	for (unsigned i = 0; i < call->arg_count; i++) {
		enum arg_kind kind = call->args[i].style.kind;
		struct wire_step step = steps_by_kind[kind];
		step.arg = i;
		if (kind == ARG_BUFFER || kind == ARG_OUT_BUFFER || kind == ARG_IOVEC || kind == ARG_OUT_IOVEC) {
			step.limit = options->buffer_limit;
			step.copy = step.limit ? step.copy : COPY_END;
		}
		if (kind == ARG_OUT_SOCKADDR)
			add_step(&plan, (struct wire_step){ COPY_ROOM, i + 1 });
		if (kind == ARG_OUT_MESSAGE) /* msg_namelen follows a pointer */
			add_step(&plan, (struct wire_step){ COPY_ROOM, i, call->compat ? 4 : 8 });
		if (step.copy != COPY_END)
			add_step(&plan, step);
	}
	if (options->working_directory && call->traits & SYSCALL_TAKES_PATH)
		add_step(&plan, (struct wire_step){ COPY_CWD });
	return plan;
}

void plan_calls(const struct syscall_catalog *catalog, const struct plan_options *options, struct wire_config *config)
{
	const struct wire_plan unknown = { .flags = catalog->unknown_selected ? PLAN_SELECTED : 0 };
	for (size_t abi = 0; abi < WIRE_ABIS; abi++) {
		for (size_t number = 0; number < WIRE_NUMBERS; number++) {
			const struct syscall *call = catalog->by_number[abi][number];
			config->plans[abi * WIRE_NUMBERS + number] = call ? plan_call(call, options) : unknown;
		}
	}
}

/* --- records --- */

/* As /proc/PID/fd shows them. */
static void name_pseudo_file(struct outbuf *name, const struct wire_file *file, const char *leaf)
{
	switch (file->magic) {
	case SOCKFS_MAGIC:
	case PIPEFS_MAGIC:
	case NSFS_MAGIC:
		outbuf_string(name, file->magic == SOCKFS_MAGIC	  ? "socket"
				    : file->magic == PIPEFS_MAGIC ? "pipe"
								  : leaf);
		outbuf_string(name, ":[");
		outbuf_unsigned(name, file->inode, 0);
		outbuf_char(name, ']');
		break;
	case PIDFS_MAGIC:
		outbuf_string(name, "anon_inode:[pidfd]");
		break;
	case ANON_INODE_FS_MAGIC:
		outbuf_printf(name, "anon_inode:%s", leaf);
		break;
	default:
		outbuf_printf(name, "/%s (deleted)", leaf);
	}
}

static void name_file(struct outbuf *name, struct cursor piece)
{
	struct wire_file file;
	const void *header = cursor_bytes(&piece, sizeof(file));
	name->size = 0;
	if (!header)
		return;
	memcpy(&file, header, sizeof(file));
	if (file.flags & FILE_PSEUDO) {
		name_pseudo_file(name, &file, cursor_string(&piece));
		return;
	}
	if (file.flags & FILE_CUT)
		outbuf_string(name, "...");
	for (const uint8_t *end = piece.end; end > piece.next;) {
		const uint8_t *nul = memrchr(piece.next, '\0', end - 1 - piece.next);
		const uint8_t *start = nul ? nul + 1 : piece.next;
		outbuf_char(name, '/');
		outbuf_bytes(name, start, end - 1 - start);
		end = start;
	}
	if (!name->size)
		outbuf_char(name, '/');
	if (file.flags & FILE_DELETED)
		outbuf_string(name, " (deleted)");
}

static void add_piece(struct traced_thread *thread, const struct wire_piece *piece, struct cursor data)
{
	struct call *call = &thread->call;
	if (piece->form == PIECE_BYTES || piece->form == PIECE_CUT) {
		call_set_data(call, piece->arg, data.next, cursor_left(&data), piece->form == PIECE_CUT);
		return;
	}
	CLEANUP(outbuf_deinit) struct outbuf directory = { 0 };
	struct outbuf *name =
		piece->arg == WIRE_CWD ? &directory : &thread->file_names[call->args[piece->arg] % WIRE_FD_SLOTS];
	if (piece->form == PIECE_FD_NEW)
		name_file(name, data);
	call_set_data(call, piece->arg, name->data, name->size, false);
}

static void add_pieces(struct listing *listing, struct traced_thread *thread, struct cursor *cursor)
{
	while (cursor_left(cursor) >= sizeof(struct wire_piece)) {
		struct wire_piece piece = { .form = cursor_u8(cursor) };
		piece.arg = cursor_u8(cursor);
		piece.size = cursor_u16(cursor);
		struct cursor data = cursor_slice(cursor, piece.size);
		if (!cursor_ok(cursor) || piece.form >= PIECE_END || piece.arg > WIRE_CWD)
			return;
		if (piece.form == PIECE_COMM)
			listing_name_thread(listing, thread, cursor_string(&data));
		else if (thread->call.syscall)
			add_piece(thread, &piece, data);
	}
}

static void add_entry(struct listing *listing, struct traced_thread *thread, const struct wire_record *record,
		      struct cursor *cursor)
{
	const void *args = cursor_array(cursor, WIRE_ARGS, sizeof(uint64_t));
	if (!args)
		return;
	listing_enter(listing, thread,
		      syscall_catalog_find(listing->catalog, record->flags & RECORD_COMPAT, record->number), args,
		      record->time, record->cpu);
	thread->incomplete = record->flags & RECORD_INCOMPLETE;
	thread->tentative = record->flags & RECORD_TENTATIVE;
	add_pieces(listing, thread, cursor);
}

static void add_exit(struct listing *listing, struct traced_thread *thread, const struct wire_record *record,
		     struct cursor *cursor)
{
	const struct syscall *syscall =
		syscall_catalog_find(listing->catalog, record->flags & RECORD_COMPAT, record->number);
	int64_t result = cursor_u64(cursor);
	uint64_t start = cursor_u64(cursor);
	if (record->kind == RECORD_EXIT && (!thread->call.syscall || thread->call.start != start))
		listing_enter_unseen(listing, thread, syscall, record->time, record->cpu);
	add_pieces(listing, thread, cursor);
	if (record->kind == RECORD_EXIT)
		listing_exit(listing, thread, result, record->time);
	else if (record->kind == RECORD_TALLY)
		summary_add_call(&listing->summary, record->tid, syscall, result_error(result), record->time - start);
}

void listing_add_record(struct listing *listing, struct span bytes)
{
	struct wire_record record;
	if (bytes.size < sizeof(record))
		return;
	memcpy(&record, bytes.data, sizeof(record));
	struct cursor cursor = cursor_over(bytes.data + sizeof(record), bytes.size - sizeof(record), false);
	if (record.kind == RECORD_EXEC)
		listing_renumber_thread(listing, cursor_u64(&cursor), record.tid);
	struct traced_thread *thread = listing_thread(listing, record.pid, record.tid);
	switch (record.kind) {
	case RECORD_ENTER:
		add_entry(listing, thread, &record, &cursor);
		break;
	case RECORD_EXIT:
	case RECORD_TALLY:
	case RECORD_NAME:
		add_exit(listing, thread, &record, &cursor);
		break;
	case RECORD_EXEC:
		add_pieces(listing, thread, &cursor);
		thread->incomplete = false;
		break;
	case RECORD_GONE:
		add_pieces(listing, thread, &cursor);
		listing_remove_thread(listing, thread);
		break;
	}
}
