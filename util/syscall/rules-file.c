/* Files, descriptors and mounts. */
#include <elf.h>
#include <fcntl.h>
#include <linux/falloc.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "util/syscall/rules.h"

#define OPEN_TMPFILE 020000000
#define ENTER_REGISTERED_RING (1U << 4)
#define USE_REGISTERED_RING (1U << 31)

const struct constant open_flags[] = {
	FIELD(O_ACCMODE, O_, RDONLY),
	FIELD(O_ACCMODE, O_, RDWR),
	FLAG(O_, APPEND),
	FLAG(O_, ASYNC),
	FLAG(O_, CLOEXEC),
	FLAG(O_, CREAT),
	{ 040000, 040000, "DIRECT", EM_X86_64 },
	{ 0200000, 0200000, "DIRECT", EM_AARCH64 },
	{ 0200000, 0200000, "DIRECTORY", EM_X86_64 },
	{ 040000, 040000, "DIRECTORY", EM_AARCH64 },
	FLAG(O_, EXCL),
	{ 0100000, 0100000, "LARGEFILE", EM_X86_64 },
	{ 0400000, 0400000, "LARGEFILE", EM_AARCH64 },
	{ 0400000, 0400000, "NOFOLLOW", EM_X86_64 },
	{ 0100000, 0100000, "NOFOLLOW", EM_AARCH64 },
	BITS(OPEN_TMPFILE, "TMPFILE"),
	FLAG(O_, NOATIME),
	FLAG(O_, NOCTTY),
	FLAG(O_, NONBLOCK),
	FLAG(O_, PATH),
	FLAG(O_, SYNC),
	FLAG(O_, DSYNC),
	FLAG(O_, TRUNC),
	FIELD(O_ACCMODE, O_, WRONLY),
	{ 0 },
};

static const struct constant fd_creation_flags[] = {
	FLAG(O_, CLOEXEC),
	FLAG(O_, NONBLOCK),
	{ 040000, 040000, "DIRECT", EM_X86_64 },
	{ 0200000, 0200000, "DIRECT", EM_AARCH64 },
	{ 0 },
};

const struct constant file_modes[] = {
	FIELD(S_IFMT, S_, IFSOCK), FIELD(S_IFMT, S_, IFLNK), FIELD(S_IFMT, S_, IFREG), FIELD(S_IFMT, S_, IFBLK),
	FIELD(S_IFMT, S_, IFDIR),  FIELD(S_IFMT, S_, IFCHR), FIELD(S_IFMT, S_, IFIFO), BITS(07777, "IALLUGO"),
	FLAG(S_, ISUID),	   FLAG(S_, ISGID),	     FLAG(S_, ISVTX),	       BITS(0777, "IRWXUGO"),
	BITS(0444, "IRUGO"),	   BITS(0222, "IWUGO"),	     BITS(0111, "IXUGO"),      FLAG(S_, IRWXU),
	FLAG(S_, IRUSR),	   FLAG(S_, IWUSR),	     FLAG(S_, IXUSR),	       FLAG(S_, IRWXG),
	FLAG(S_, IRGRP),	   FLAG(S_, IWGRP),	     FLAG(S_, IXGRP),	       FLAG(S_, IRWXO),
	FLAG(S_, IROTH),	   FLAG(S_, IWOTH),	     FLAG(S_, IXOTH),	       { 0 },
};

const struct constant resolve_flags[] = {
	FLAG(RESOLVE_, NO_XDEV),
	FLAG(RESOLVE_, NO_MAGICLINKS),
	FLAG(RESOLVE_, NO_SYMLINKS),
	FLAG(RESOLVE_, BENEATH),
	FLAG(RESOLVE_, IN_ROOT),
	FLAG(RESOLVE_, CACHED),
	{ 0 },
};

static const struct constant access_modes[] = {
	EXACTLY(0, "F"),  EXACTLY(1, "X"),   EXACTLY(2, "W"), EXACTLY(3, "WX"), EXACTLY(4, "R"), EXACTLY(5, "RX"),
	EXACTLY(6, "RW"), EXACTLY(7, "RWX"), { 0 },
};

static const struct constant access_flags[] = {
	FLAG(AT_, SYMLINK_NOFOLLOW),
	FLAG(AT_, EACCESS),
	FLAG(AT_, EMPTY_PATH),
	{ 0 },
};

static const struct constant at_flags[] = {
	FLAG(AT_, SYMLINK_NOFOLLOW), FLAG(AT_, REMOVEDIR),  FLAG(AT_, SYMLINK_FOLLOW),
	FLAG(AT_, NO_AUTOMOUNT),     FLAG(AT_, EMPTY_PATH), FLAG(AT_, STATX_FORCE_SYNC),
	FLAG(AT_, STATX_DONT_SYNC),  FLAG(AT_, RECURSIVE),  { 0 },
};

static const struct constant statx_fields[] = {
	FLAG(STATX_, TYPE),
	FLAG(STATX_, MODE),
	FLAG(STATX_, NLINK),
	FLAG(STATX_, UID),
	FLAG(STATX_, GID),
	FLAG(STATX_, ATIME),
	FLAG(STATX_, MTIME),
	FLAG(STATX_, CTIME),
	FLAG(STATX_, INO),
	FLAG(STATX_, SIZE),
	FLAG(STATX_, BLOCKS),
	FLAG(STATX_, BTIME),
	BITS(0x1000, "MNT_ID"),
	BITS(0x2000, "DIOALIGN"),
	BITS(0x4000, "MNT_ID_UNIQUE"),
	BITS(0x8000, "SUBVOL"),
	{ 0 },
};

static const struct constant rename_flags[] = {
	FLAG(RENAME_, NOREPLACE),
	FLAG(RENAME_, EXCHANGE),
	FLAG(RENAME_, WHITEOUT),
	{ 0 },
};

static const struct constant whences[] = {
	VALUE(SEEK_, SET), VALUE(SEEK_, CUR), VALUE(SEEK_, END), VALUE(SEEK_, DATA), VALUE(SEEK_, HOLE), { 0 },
};

static const struct constant fcntl_commands[] = {
	VALUE(F_, DUPFD),
	VALUE(F_, GETFD),
	VALUE(F_, SETFD),
	VALUE(F_, GETFL),
	VALUE(F_, SETFL),
	VALUE(F_, GETLK),
	VALUE(F_, SETLK),
	VALUE(F_, SETLKW),
	VALUE(F_, SETOWN),
	VALUE(F_, GETOWN),
	VALUE(F_, SETSIG),
	VALUE(F_, GETSIG),
	EXACTLY(12, "GETLK64"),
	EXACTLY(13, "SETLK64"),
	EXACTLY(14, "SETLKW64"),
	VALUE(F_, SETOWN_EX),
	VALUE(F_, GETOWN_EX),
	VALUE(F_, OFD_GETLK),
	VALUE(F_, OFD_SETLK),
	VALUE(F_, OFD_SETLKW),
	VALUE(F_, SETLEASE),
	VALUE(F_, GETLEASE),
	VALUE(F_, NOTIFY),
	EXACTLY(1027, "DUPFD_QUERY"),
	EXACTLY(1028, "CREATED_QUERY"),
	VALUE(F_, DUPFD_CLOEXEC),
	VALUE(F_, SETPIPE_SZ),
	VALUE(F_, GETPIPE_SZ),
	VALUE(F_, ADD_SEALS),
	VALUE(F_, GET_SEALS),
	VALUE(F_, GET_RW_HINT),
	VALUE(F_, SET_RW_HINT),
	{ 0 },
};

static const struct constant fd_flags[] = {
	FLAG(FD_, CLOEXEC),
	EXACTLY(0, "0"),
	{ 0 },
};

static const struct constant seals[] = {
	FLAG(F_SEAL_, SEAL),
	FLAG(F_SEAL_, SHRINK),
	FLAG(F_SEAL_, GROW),
	FLAG(F_SEAL_, WRITE),
	FLAG(F_SEAL_, FUTURE_WRITE),
	BITS(0x20, "EXEC"),
	{ 0 },
};

static const struct constant leases[] = {
	VALUE(F_, RDLCK),
	VALUE(F_, WRLCK),
	VALUE(F_, UNLCK),
	{ 0 },
};

static const struct constant lock_operations[] = {
	FLAG(LOCK_, SH), FLAG(LOCK_, EX), FLAG(LOCK_, UN), FLAG(LOCK_, NB), { 0 },
};

static const struct constant close_range_flags[] = {
	FLAG(CLOSE_RANGE_, UNSHARE),
	FLAG(CLOSE_RANGE_, CLOEXEC),
	{ 0 },
};

static const struct constant fallocate_modes[] = {
	FLAG(FALLOC_FL_, KEEP_SIZE),
	FLAG(FALLOC_FL_, PUNCH_HOLE),
	FLAG(FALLOC_FL_, COLLAPSE_RANGE),
	FLAG(FALLOC_FL_, ZERO_RANGE),
	FLAG(FALLOC_FL_, INSERT_RANGE),
	FLAG(FALLOC_FL_, UNSHARE_RANGE),
	{ 0 },
};

static const struct constant file_advice[] = {
	VALUE(POSIX_FADV_, NORMAL),
	VALUE(POSIX_FADV_, RANDOM),
	VALUE(POSIX_FADV_, SEQUENTIAL),
	VALUE(POSIX_FADV_, WILLNEED),
	VALUE(POSIX_FADV_, DONTNEED),
	VALUE(POSIX_FADV_, NOREUSE),
	{ 0 },
};

static const struct constant sync_range_flags[] = {
	FLAG(SYNC_FILE_RANGE_, WAIT_BEFORE),
	FLAG(SYNC_FILE_RANGE_, WRITE),
	FLAG(SYNC_FILE_RANGE_, WAIT_AFTER),
	{ 0 },
};

static const struct constant splice_flags[] = {
	FLAG(SPLICE_F_, MOVE), FLAG(SPLICE_F_, NONBLOCK), FLAG(SPLICE_F_, MORE), FLAG(SPLICE_F_, GIFT), { 0 },
};

static const struct constant xattr_flags[] = {
	FLAG(XATTR_, CREATE),
	FLAG(XATTR_, REPLACE),
	{ 0 },
};

static const struct constant eventfd_flags[] = {
	FLAG(EFD_, SEMAPHORE),
	FLAG(EFD_, CLOEXEC),
	FLAG(EFD_, NONBLOCK),
	{ 0 },
};

static const struct constant epoll_operations[] = {
	VALUE(EPOLL_CTL_, ADD),
	VALUE(EPOLL_CTL_, DEL),
	VALUE(EPOLL_CTL_, MOD),
	{ 0 },
};

static const struct constant inotify_events[] = {
	FLAG(IN_, ACCESS),
	FLAG(IN_, MODIFY),
	FLAG(IN_, ATTRIB),
	FLAG(IN_, CLOSE_WRITE),
	FLAG(IN_, CLOSE_NOWRITE),
	FLAG(IN_, OPEN),
	FLAG(IN_, MOVED_FROM),
	FLAG(IN_, MOVED_TO),
	FLAG(IN_, CREATE),
	FLAG(IN_, DELETE),
	FLAG(IN_, DELETE_SELF),
	FLAG(IN_, MOVE_SELF),
	FLAG(IN_, ONLYDIR),
	FLAG(IN_, DONT_FOLLOW),
	FLAG(IN_, EXCL_UNLINK),
	FLAG(IN_, MASK_CREATE),
	FLAG(IN_, MASK_ADD),
	FLAG(IN_, ONESHOT),
	{ 0 },
};

static const struct constant mount_flags[] = {
	{ MS_MGC_VAL, MS_MGC_MSK, "MGC_VAL", 0 },
	FLAG(MS_, RDONLY),
	FLAG(MS_, NOSUID),
	FLAG(MS_, NODEV),
	FLAG(MS_, NOEXEC),
	FLAG(MS_, SYNCHRONOUS),
	FLAG(MS_, REMOUNT),
	FLAG(MS_, MANDLOCK),
	FLAG(MS_, DIRSYNC),
	FLAG(MS_, NOSYMFOLLOW),
	FLAG(MS_, NOATIME),
	FLAG(MS_, NODIRATIME),
	FLAG(MS_, BIND),
	FLAG(MS_, MOVE),
	FLAG(MS_, REC),
	FLAG(MS_, SILENT),
	FLAG(MS_, UNBINDABLE),
	FLAG(MS_, PRIVATE),
	FLAG(MS_, SLAVE),
	FLAG(MS_, SHARED),
	FLAG(MS_, RELATIME),
	FLAG(MS_, I_VERSION),
	FLAG(MS_, STRICTATIME),
	FLAG(MS_, LAZYTIME),
	{ 0 },
};

static const struct constant umount_flags[] = {
	FLAG(MNT_, FORCE), FLAG(MNT_, DETACH), FLAG(MNT_, EXPIRE), FLAG(UMOUNT_, NOFOLLOW), { 0 },
};

static struct arg_style if_creating(struct arg_style usual, uint64_t flags)
{
	return flags & (O_CREAT | OPEN_TMPFILE) ? usual : (struct arg_style){ ARG_HIDDEN, NULL };
}

static struct arg_style open_mode(struct arg_style usual, const uint64_t *args)
{
	return if_creating(usual, args[1]);
}

static struct arg_style openat_mode(struct arg_style usual, const uint64_t *args)
{
	return if_creating(usual, args[2]);
}

/* A registered ring is named by an index, which is no descriptor. */
static struct arg_style ring_to_enter(struct arg_style usual, const uint64_t *args)
{
	return args[3] & ENTER_REGISTERED_RING ? (struct arg_style){ ARG_UNSIGNED, NULL } : usual;
}

static struct arg_style ring_to_register(struct arg_style usual, const uint64_t *args)
{
	return args[1] & USE_REGISTERED_RING ? (struct arg_style){ ARG_UNSIGNED, NULL } : usual;
}

static struct arg_style fcntl_argument(struct arg_style usual, const uint64_t *args)
{
	switch ((uint32_t)args[1]) {
	case F_GETFD:
	case F_GETFL:
	case F_GETOWN:
	case F_GETSIG:
	case F_GETLEASE:
	case F_GETPIPE_SZ:
	case F_GET_SEALS:
		return (struct arg_style){ ARG_HIDDEN, NULL };
	case F_DUPFD:
	case F_DUPFD_CLOEXEC:
	case F_SETOWN:
	case F_SETPIPE_SZ:
		return (struct arg_style){ ARG_SIGNED, NULL };
	case F_SETFD:
		return (struct arg_style){ ARG_CONSTANTS, fd_flags };
	case F_SETFL:
		return (struct arg_style){ ARG_CONSTANTS, open_flags };
	case F_SETSIG:
		return (struct arg_style){ ARG_CONSTANTS, signals };
	case F_SETLEASE:
		return (struct arg_style){ ARG_CONSTANTS, leases };
	case F_ADD_SEALS:
		return (struct arg_style){ ARG_CONSTANTS, seals };
	default:
		return usual;
	}
}

static struct arg_style fcntl_result(struct arg_style usual, const uint64_t *args)
{
	switch ((uint32_t)args[1]) {
	case F_GETFD:
		return (struct arg_style){ ARG_CONSTANTS, fd_flags };
	case F_GETFL:
		return (struct arg_style){ ARG_CONSTANTS, open_flags };
	case F_GET_SEALS:
		return (struct arg_style){ ARG_CONSTANTS, seals };
	default:
		return usual;
	}
}

const struct arg_rule file_rules[] = {
	{ "fd", "close_range", ARG_UNSIGNED, NULL, NULL },
	{ "fd", "pidfd_getfd", ARG_SIGNED, NULL, NULL }, /* another process's */
	{ "fd", "io_uring_enter", ARG_FD, NULL, ring_to_enter },
	{ "fd", "io_uring_register", ARG_FD, NULL, ring_to_register },
	{ "fd", "execveat", ARG_DIRFD, NULL, NULL },
	{ "*dfd",
	  "*at *at2 *at64 statx utimensat* open_tree* move_mount fspick mount_setattr fanotify_mark file_?etattr",
	  ARG_DIRFD, NULL, NULL },
	{ "mountdirfd", "*", ARG_DIRFD, NULL, NULL },
	{ "max_fd", "*", ARG_UNSIGNED, NULL, NULL },
	{ "*fd", "*", ARG_FD, NULL, NULL },
	{ "fd_*", "*", ARG_FD, NULL, NULL },
	{ "fdin", "*", ARG_FD, NULL, NULL },
	{ "fdout", "*", ARG_FD, NULL, NULL },
	{ "fildes", "dup", ARG_FD, NULL, NULL },
	{ "fildes", "pipe*", ARG_OUT_FD_PAIR, NULL, NULL },
	{ "mqdes", "*", ARG_FD, NULL, NULL },
	{ "filename", "*", ARG_PATH, NULL, NULL },
	{ "*pathname", "*", ARG_PATH, NULL, NULL },
	{ "path", "*", ARG_PATH, NULL, NULL },
	{ "oldname", "*", ARG_PATH, NULL, NULL },
	{ "newname", "*", ARG_PATH, NULL, NULL },
	{ "special*", "*", ARG_PATH, NULL, NULL },
	{ "new_root", "*", ARG_PATH, NULL, NULL },
	{ "put_old", "*", ARG_PATH, NULL, NULL },
	{ "library", "*", ARG_PATH, NULL, NULL },
	{ "dir_name", "*", ARG_PATH, NULL, NULL },
	{ "name", "acct umount* name_to_handle_at", ARG_PATH, NULL, NULL },
	{ "dev_name", "mount", ARG_STRING, NULL, NULL },
	{ "type", "mount", ARG_STRING, NULL, NULL },
	{ "buf", "read pread64", ARG_OUT_BUFFER, NULL, NULL },
	{ "buf", "write pwrite64", ARG_BUFFER, NULL, NULL },
	{ "vec", "writev pwritev*", ARG_IOVEC, NULL, NULL },
	{ "vec", "readv preadv*", ARG_OUT_IOVEC, NULL, NULL },
	{ "buf", "readlink* getcwd", ARG_OUT_PATH, NULL, NULL },
	{ "u_msg_ptr", "mq_timedsend*", ARG_BUFFER, NULL, NULL },
	{ "u_msg_ptr", "mq_timedreceive*", ARG_OUT_BUFFER, NULL, NULL },
	{ "how", "openat2", ARG_OPEN_HOW, NULL, NULL },
	{ "flags", "open openat open_by_handle_at", ARG_CONSTANTS, open_flags, NULL },
	{ "oflag", "mq_open", ARG_CONSTANTS, open_flags, NULL },
	{ "mode", "open mq_open", ARG_CONSTANTS, file_modes, open_mode },
	{ "mode", "openat", ARG_CONSTANTS, file_modes, openat_mode },
	{ "mode", "creat *chmod* mkdir* mknod*", ARG_CONSTANTS, file_modes, NULL },
	{ "mode", "*access*", ARG_CONSTANTS, access_modes, NULL },
	{ "mode", "fallocate", ARG_CONSTANTS, fallocate_modes, NULL },
	{ "flags", "faccessat2", ARG_CONSTANTS, access_flags, NULL },
	{ "flag", "*statat* unlinkat fchownat", ARG_CONSTANTS, at_flags, NULL },
	{ "flags", "statx linkat utimensat* execveat fchmodat2 mount_setattr", ARG_CONSTANTS, at_flags, NULL },
	{ "at_flags", "*", ARG_CONSTANTS, at_flags, NULL },
	{ "mask", "statx", ARG_CONSTANTS, statx_fields, NULL },
	{ "mask", "inotify_add_watch", ARG_CONSTANTS, inotify_events, NULL },
	{ "mask", "umask", ARG_OCTAL, NULL, NULL },
	{ RULE_RESULT, "umask", ARG_OCTAL, NULL, NULL },
	{ "flags", "renameat2", ARG_CONSTANTS, rename_flags, NULL },
	{ "flags", "pipe2 dup3 epoll_create1 inotify_init1 signalfd4 timerfd_create userfaultfd", ARG_CONSTANTS,
	  fd_creation_flags, NULL },
	{ "flags", "close_range", ARG_CONSTANTS, close_range_flags, NULL },
	{ "flags", "*sync_file_range", ARG_CONSTANTS, sync_range_flags, NULL },
	{ "flags", "splice tee vmsplice", ARG_CONSTANTS, splice_flags, NULL },
	{ "flags", "*setxattr", ARG_CONSTANTS, xattr_flags, NULL },
	{ "flags", "eventfd2", ARG_CONSTANTS, eventfd_flags, NULL },
	{ "flags", "mount", ARG_CONSTANTS, mount_flags, NULL },
	{ "flags", "umount2", ARG_CONSTANTS, umount_flags, NULL },
	{ "whence", "*", ARG_CONSTANTS, whences, NULL },
	{ "advice", "*fadvise*", ARG_CONSTANTS, file_advice, NULL },
	{ "op", "epoll_ctl", ARG_CONSTANTS, epoll_operations, NULL },
	{ "cmd", "flock", ARG_CONSTANTS, lock_operations, NULL },
	{ "cmd", "fcntl*", ARG_CONSTANTS, fcntl_commands, NULL },
	{ "arg", "fcntl*", ARG_HEX, NULL, fcntl_argument },
	{ RULE_RESULT, "fcntl*", ARG_SIGNED, NULL, fcntl_result },
	{ 0 },
};
