/*
 * The few kernel structures that the BPF program reads. Only field names matter: libbpf finds their
 * offsets in the running kernel's BTF, so one object serves every kernel and both architectures.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/magic.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs {
	unsigned long di, si, dx, r10, r8, r9, bx, cx, bp, orig_ax; /* x86-64 */
	__u64 regs[31];						    /* arm64 */
	__s32 syscallno;
};

struct thread_info {
	unsigned long flags;
	__u32 status;
};

struct proc_ns_operations {
	const char *name;
};

struct ns_common {
	const struct proc_ns_operations *ops;
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct super_block {
	unsigned long s_magic;
};

struct inode {
	unsigned long i_ino;
	__u32 i_generation;
	struct super_block *i_sb;
	void *i_private;
};

struct qstr {
	__u64 hash_len;
	const unsigned char *name;
};

struct hlist_bl_node {
	struct hlist_bl_node **pprev;
};

struct dentry {
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct path f_path;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct fs_struct {
	struct path root, pwd;
};

struct mm_struct {
	unsigned long arg_start, arg_end;
};

typedef struct {
	int counter;
} atomic_t;

struct signal_struct {
	atomic_t live;
};

struct task_struct {
	struct thread_info thread_info;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct files_struct *files;
	struct fs_struct *fs;
	struct mm_struct *mm;
	struct signal_struct *signal;
	char comm[16];
};

struct linux_binprm {
	const char *filename, *interp, *fdpath;
};

#pragma clang attribute pop

#define FIELD_OFFSET(field) __builtin_preserve_field_info(field, BPF_FIELD_BYTE_OFFSET)

#define X86_TS_COMPAT 0x2
#define ARM64_TIF_32BIT (1 << 22)
#define MAX_PID_NS_LEVEL 32
#define MAX_ERRNO 4095

/* A pointer that the verifier tracks, as the plain number that a global function can take. */
static __always_inline __u64 as_number(const __u64 *pointer)
{
	__u64 tracked = *pointer, number = 0;

	bpf_probe_read_kernel(&number, sizeof(number), &tracked);
	return number;
}

static __always_inline int on_x86(const struct pt_regs *regs)
{
	return bpf_core_field_exists(regs->orig_ax);
}

static __always_inline int in_compat_call(const struct pt_regs *regs, struct task_struct *task)
{
	if (on_x86(regs))
		return !!(task->thread_info.status & X86_TS_COMPAT);
	return !!(task->thread_info.flags & ARM64_TIF_32BIT);
}

static __always_inline __u32 number_at_exit(const struct pt_regs *regs)
{
	if (on_x86(regs))
		return regs->orig_ax;
	return regs->syscallno;
}

static __always_inline void read_arguments(const struct pt_regs *regs, int compat, __u64 args[6])
{
	__u64 mask = compat ? 0xffffffff : -1ULL;

	if (!on_x86(regs)) {
		args[0] = regs->regs[0] & mask;
		args[1] = regs->regs[1] & mask;
		args[2] = regs->regs[2] & mask;
		args[3] = regs->regs[3] & mask;
		args[4] = regs->regs[4] & mask;
		args[5] = regs->regs[5] & mask;
	} else if (compat) {
		args[0] = regs->bx & mask;
		args[1] = regs->cx & mask;
		args[2] = regs->dx & mask;
		args[3] = regs->si & mask;
		args[4] = regs->di & mask;
		args[5] = regs->bp & mask;
	} else {
		args[0] = regs->di;
		args[1] = regs->si;
		args[2] = regs->dx;
		args[3] = regs->r10;
		args[4] = regs->r8;
		args[5] = regs->r9;
	}
}
