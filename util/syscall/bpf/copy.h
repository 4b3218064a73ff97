/*
 * Building a record: copies of user memory and the names of open files.
 *
 * Functions that are not static are verified once, on their own, which keeps loading quick. The
 * verifier then knows nothing of their arguments, hence the checks for NULL and the masks.
 */
#pragma once

#include "util/syscall/bpf/kernel.h"
#include "util/syscall/wire.h"

#define NAME_MAX 255
#define UIO_MAXIOV 1024
#define DENTRY_HEAD_WORDS 8
#define FIRST_USER_ADDRESS 4096
#define DRAFT_SIZE 32000 /* a per-CPU value may not pass 32 KiB */
#define DRAFT_LIMIT (DRAFT_SIZE - WIRE_PIECE_MAX - 64)

struct draft {
	uint64_t used;
	uint64_t piece; /* where the open piece starts */
	/*
	 * While iovecs are joined: how many more bytes they hold, and how many more to copy. On the stack, the verifier
	 * would follow these through every turn of the loop.
	 */
	uint64_t left, room;
	struct wire_record head;
	uint8_t body[DRAFT_SIZE];
};

struct thread {
	uint64_t args[WIRE_ARGS];
	uint64_t start;
	uint64_t comm[2];
	uint64_t files[WIRE_FD_SLOTS]; /* fingerprints of the files whose names the tracer holds */
	uint32_t pid, tid;
	uint32_t number;
	uint32_t plan_flags; /* of the call in progress */
	uint32_t room;	     /* for COPY_OUT_COUNTED */
	uint8_t in_call;
	uint8_t compat;
	uint8_t faulted; /* a bit for each step to try again at exit */
	uint8_t awaits_exec;
};

enum {
	COPIED,
	NOTHING,
	FAULTED
};

const volatile struct wire_config config;
struct wire_shared shared;

/* The end of the draft, with room for WIRE_PIECE_MAX bytes and a little more, or NULL. */
static __always_inline uint8_t *draft_end(struct draft *draft)
{
	uint64_t used = *(volatile uint64_t *)&draft->used;

	if (used >= DRAFT_LIMIT)
		return NULL;
	barrier_var(used); /* or clang adds before it checks */
	return draft->body + used;
}

static __always_inline void piece_open(struct draft *draft)
{
	draft->piece = draft->used;
	draft->used += sizeof(struct wire_piece);
}

static __always_inline int piece_close(struct draft *draft, uint8_t form, uint8_t arg)
{
	uint64_t start = *(volatile uint64_t *)&draft->piece;
	struct wire_piece *piece;

	if (start >= DRAFT_LIMIT) {
		draft->used = start;
		return NOTHING;
	}
	barrier_var(start);
	piece = (void *)draft->body + start;
	*piece = (struct wire_piece){ form, arg, draft->used - start - sizeof(*piece) };
	return COPIED;
}

static __always_inline int piece_drop(struct draft *draft, int outcome)
{
	draft->used = draft->piece;
	return outcome;
}

__noinline int copy_bytes(struct draft *draft, uint64_t arg, uint64_t address, uint64_t size, uint64_t limit)
{
	uint64_t kept = size < limit ? size : limit;
	uint8_t *to;

	if (!draft)
		return NOTHING;
	piece_open(draft);
	to = draft_end(draft);
	barrier_var(kept);
	if (!to || kept > WIRE_PIECE_MAX)
		return piece_drop(draft, NOTHING);
	if (bpf_probe_read_user(to, kept, (void *)address))
		return piece_drop(draft, FAULTED);
	draft->used += kept;
	return piece_close(draft, kept < size ? PIECE_CUT : PIECE_BYTES, arg);
}

/* Gives the size with the NUL, or an error. Older kernels give 0 for an empty string. */
static __always_inline long read_user_string(uint8_t *to, uint64_t address)
{
	return bpf_probe_read_user_str(to, WIRE_PIECE_MAX + 1, (void *)address) ?: 1;
}

static __always_inline int copy_string(struct draft *draft, uint8_t arg, uint64_t address, int from_kernel)
{
	uint8_t *to;
	long size;

	piece_open(draft);
	to = draft_end(draft);
	if (!to)
		return piece_drop(draft, NOTHING);
	if (from_kernel)
		size = bpf_probe_read_kernel_str(to, WIRE_PIECE_MAX + 1, (void *)address);
	else
		size = read_user_string(to, address);
	if (size <= 0)
		return piece_drop(draft, FAULTED);
	draft->used += size - 1;
	return piece_close(draft, size > WIRE_PIECE_MAX ? PIECE_CUT : PIECE_BYTES, arg);
}

struct strings_walk {
	struct draft *draft;
	uint64_t array;
	uint64_t compat;
	uint64_t faulted;
	uint64_t ended;
};

static long copy_next_string(uint32_t index, struct strings_walk *walk)
{
	struct draft *draft = walk->draft;
	uint8_t *to = draft_end(draft);
	uint64_t string = 0;
	long size;

	if (walk->compat)
		size = bpf_probe_read_user(&string, 4, (uint32_t *)walk->array + index);
	else
		size = bpf_probe_read_user(&string, 8, (uint64_t *)walk->array + index);
	if (!size && !string) {
		walk->ended = 1;
		return 1;
	}
	if (!to || draft->used - draft->piece > WIRE_STRINGS_MAX)
		return 1;
	size = read_user_string(to, string);
	if (size <= 0) {
		walk->faulted = 1;
		return 1;
	}
	/* A string that was cut is left without its NUL, and ends the piece. */
	draft->used += size > WIRE_PIECE_MAX ? WIRE_PIECE_MAX : size;
	return size > WIRE_PIECE_MAX;
}

__noinline int copy_strings(struct draft *draft, uint64_t arg, uint64_t array, uint64_t compat)
{
	struct strings_walk walk = { .array = array, .compat = compat };

	if (!draft)
		return NOTHING;
	walk.draft = draft;
	piece_open(draft);
	bpf_loop(WIRE_STRINGS_MAX, copy_next_string, &walk, 0);
	if (walk.faulted)
		return piece_drop(draft, FAULTED);
	return piece_close(draft, walk.ended ? PIECE_BYTES : PIECE_CUT, arg);
}

/* Two words of a 64-bit or a 32-bit task: an iovec, or the start of a msghdr. */
static __always_inline long read_pair(uint64_t pair[2], uint64_t array, uint64_t index, int compat)
{
	uint32_t halves[2];
	long error;

	if (!compat)
		return bpf_probe_read_user(pair, 2 * sizeof(*pair), (uint64_t *)array + 2 * index);
	error = bpf_probe_read_user(halves, sizeof(halves), (uint32_t *)array + 2 * index);
	pair[0] = halves[0];
	pair[1] = halves[1];
	return error;
}

struct iovec_walk {
	struct draft *draft;
	uint64_t array, compat;

	uint64_t faulted, cut;
};

static long copy_next_buffer(uint32_t index, struct iovec_walk *walk)
{
	struct draft *draft = walk->draft;
	uint64_t pair[2], size, kept;
	uint8_t *to;

	if (read_pair(pair, walk->array, index, walk->compat)) {
		walk->faulted = 1;
		return 1;
	}
	size = pair[1] < draft->left ? pair[1] : draft->left;
	kept = size < draft->room ? size : draft->room;
	to = draft_end(draft);
	barrier_var(kept);
	if (!to || kept > WIRE_PIECE_MAX || bpf_probe_read_user(to, kept, (void *)pair[0])) {
		walk->faulted = 1;
		return 1;
	}
	draft->used += kept;
	draft->left -= size;
	draft->room -= kept;
	if (kept == size)
		return 0;
	walk->cut = 1;
	return 1;
}

/* `total` bounds the bytes that the buffers hold. */
__noinline int copy_iovec(struct draft *draft, const struct thread *thread, uint64_t arg, uint64_t limit,
			  uint64_t total)
{
	struct iovec_walk walk = { 0 };
	uint64_t count;

	barrier_var(arg);
	if (!draft || !thread || arg >= WIRE_ARGS - 1)
		return NOTHING;
	walk.draft = draft;
	draft->left = total;
	draft->room = limit;
	walk.array = thread->args[arg];
	walk.compat = thread->compat;
	count = (&thread->args[arg])[1];
	if (count > UIO_MAXIOV)
		return NOTHING;
	piece_open(draft);
	bpf_loop(count, copy_next_buffer, &walk, 0);
	if (walk.faulted)
		return piece_drop(draft, FAULTED);
	return piece_close(draft, walk.cut ? PIECE_CUT : PIECE_BYTES, arg);
}

struct path_walk {
	struct draft *draft;
	struct dentry *dentry, *root;
	struct vfsmount *mnt, *root_mnt;
	uint64_t ended;
};

static __always_inline int append_name(struct draft *draft, const void *name)
{
	uint8_t *to = draft_end(draft);
	long size;

	if (!to || draft->used - draft->piece > WIRE_PIECE_MAX + sizeof(struct wire_file))
		return 0;
	size = bpf_probe_read_kernel_str(to, NAME_MAX + 1, name);
	if (size <= 0)
		return 0;
	draft->used += size;
	return 1;
}

static long climb(uint32_t index, struct path_walk *walk)
{
	struct dentry *dentry = walk->dentry;
	struct vfsmount *mnt = walk->mnt;
	long mnt_offset = FIELD_OFFSET(((struct mount *)0)->mnt);

	(void)index;
	if (dentry == walk->root && mnt == walk->root_mnt) {
		walk->ended = 1;
		return 1;
	}
	if (dentry == BPF_CORE_READ(mnt, mnt_root)) {
		struct mount *mount = (void *)mnt - mnt_offset;
		struct mount *parent = BPF_CORE_READ(mount, mnt_parent);

		walk->ended = parent == mount;
		walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		walk->mnt = (void *)parent + mnt_offset;
		return parent == mount;
	}
	walk->dentry = BPF_CORE_READ(dentry, d_parent);
	return walk->dentry == dentry || !append_name(walk->draft, BPF_CORE_READ(dentry, d_name.name));
}

static __always_inline const void *pseudo_name(struct dentry *dentry, uint32_t magic)
{
	struct ns_common *namespace;

	if (magic != NSFS_MAGIC)
		return BPF_CORE_READ(dentry, d_name.name);
	namespace = BPF_CORE_READ(dentry, d_inode, i_private);
	return BPF_CORE_READ(namespace, ops, name);
}

__noinline int copy_file_name(struct draft *draft, uint64_t arg, uint64_t dentry_address, uint64_t mnt_address)
{
	struct dentry *dentry = (void *)dentry_address;
	struct vfsmount *mnt = (void *)mnt_address;
	struct fs_struct *fs = bpf_get_current_task_btf()->fs;
	struct path_walk walk = { .dentry = dentry, .mnt = mnt };
	struct wire_file *file;

	if (!draft)
		return NOTHING;
	piece_open(draft);
	file = (void *)draft_end(draft);
	if (!file)
		return piece_drop(draft, NOTHING);
	draft->used += sizeof(*file);
	file->inode = BPF_CORE_READ(dentry, d_inode, i_ino);
	file->magic = BPF_CORE_READ(dentry, d_inode, i_sb, s_magic);
	file->flags = 0;
	if (dentry != BPF_CORE_READ(dentry, d_parent)) {
		if (!BPF_CORE_READ(dentry, d_hash.pprev))
			file->flags = FILE_DELETED;
	} else if (dentry != BPF_CORE_READ(mnt, mnt_root)) {
		file->flags = FILE_PSEUDO;
		append_name(draft, pseudo_name(dentry, file->magic));
		return piece_close(draft, PIECE_FD_NEW, arg);
	}
	walk.draft = draft;
	walk.root = BPF_CORE_READ(fs, root.dentry);
	walk.root_mnt = BPF_CORE_READ(fs, root.mnt);
	bpf_loop(WIRE_PIECE_MAX, climb, &walk, 0);
	if (!walk.ended)
		file->flags |= FILE_CUT;
	return piece_close(draft, PIECE_FD_NEW, arg);
}

static __always_inline uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return hash ^ (hash >> 32);
}

/*
 * Changes when the file is another, or is renamed or unlinked, or a traced call renames anything. Each read costs
 * more than all the arithmetic, so the members that lie together are read together.
 */
static __always_inline uint64_t fingerprint(struct dentry *dentry, struct vfsmount *mnt)
{
	uint64_t words[DENTRY_HEAD_WORDS];
	struct dentry *head = (void *)words;
	struct inode *inode;
	uint64_t hash = mix(shared.renames + (uint64_t)mnt, (uint64_t)dentry);

	if (FIELD_OFFSET(head->d_inode) >= sizeof(words) || FIELD_OFFSET(head->d_name.hash_len) >= sizeof(words) ||
	    FIELD_OFFSET(head->d_hash.pprev) >= sizeof(words) || bpf_probe_read_kernel(words, sizeof(words), dentry))
		return bpf_ktime_get_ns() | 1; /* matches nothing */
	inode = head->d_inode;
	hash = mix(hash, head->d_name.hash_len + !head->d_hash.pprev);
	hash = mix(hash, BPF_CORE_READ(inode, i_ino));
	return mix(hash, BPF_CORE_READ(inode, i_generation)) | 1;
}

/* Asks the descriptor table itself, so no dup, close, fork or exec can make the name stale. */
__noinline int copy_fd(struct draft *draft, struct thread *thread, uint64_t arg, uint64_t value)
{
	struct fdtable *table = bpf_get_current_task_btf()->files->fdt;
	uint32_t fd = value;
	struct file *file = NULL;
	struct dentry *dentry;
	struct vfsmount *mnt;
	struct path path;
	uint64_t hash, *held;

	if (!draft || !thread || fd >= table->max_fds)
		return NOTHING;
	bpf_probe_read_kernel(&file, sizeof(void *), table->fd + fd);
	if (!file)
		return NOTHING;
	bpf_core_read(&path, sizeof(path), &file->f_path);
	dentry = path.dentry;
	mnt = path.mnt;
	hash = fingerprint(dentry, mnt);
	held = &thread->files[fd % WIRE_FD_SLOTS];
	if (*held == hash) {
		piece_open(draft);
		return piece_close(draft, PIECE_FD_KNOWN, arg);
	}
	if (copy_file_name(draft, arg, (uint64_t)dentry, (uint64_t)mnt) == COPIED)
		*held = hash;
	return COPIED;
}

/* Carries out one step of a plan. `result` matters only to the COPY_OUT steps. */
__noinline int copy_argument(struct draft *draft, struct thread *thread, uint64_t packed_step, uint64_t result)
{
	uint64_t copy = packed_step & 0xff, arg = (packed_step >> 8) & 0xff;
	uint64_t limit = packed_step >> 16, size = limit, value, next;
	uint32_t length;

	if (copy == COPY_CWD) {
		struct fs_struct *fs = bpf_get_current_task_btf()->fs;

		return copy_file_name(draft, WIRE_CWD, (uint64_t)BPF_CORE_READ(fs, pwd.dentry),
				      (uint64_t)BPF_CORE_READ(fs, pwd.mnt));
	}
	barrier_var(arg);
	if (!draft || !thread || arg >= WIRE_ARGS)
		return NOTHING;
	value = thread->args[arg];
	next = (&thread->args[arg])[1];
	if (copy == COPY_FD)
		return copy_fd(draft, thread, arg, value);
	if (value < FIRST_USER_ADDRESS)
		return NOTHING;
	if (copy == COPY_ROOM) {
		bpf_probe_read_user(&thread->room, sizeof(thread->room), (void *)value + limit);
		return NOTHING;
	}
	if (copy == COPY_STRING)
		return copy_string(draft, arg, value, 0);
	if (copy == COPY_STRINGS)
		return copy_strings(draft, arg, value, thread->compat);
	if (config.copy_buffers && (copy == COPY_IOVEC || copy == COPY_OUT_IOVEC))
		return copy_iovec(draft, thread, arg, limit, copy == COPY_IOVEC ? -1ULL : result);
	if (copy == COPY_MESSAGE_NAME || copy == COPY_OUT_MESSAGE_NAME) {
		uint64_t name[2];

		if (read_pair(name, value, 0, thread->compat))
			return FAULTED;
		value = name[0];
		size = (uint32_t)name[1];
		if (!value)
			return NOTHING;
		if (copy == COPY_OUT_MESSAGE_NAME && size > thread->room)
			size = thread->room;
	}
	if (copy == COPY_COUNTED)
		size = next;
	if (copy == COPY_OUT_RESULT) /* recvfrom(MSG_TRUNC) can return more than it stored */
		size = result < next ? result : next;
	if (copy == COPY_OUT_COUNTED) {
		if (bpf_probe_read_user(&length, sizeof(length), (void *)next))
			return NOTHING;
		/* The kernel says how long the address is, and stores no more than there was room for. */
		size = length < thread->room ? length : thread->room;
	}
	return copy_bytes(draft, arg, value, size, limit);
}
