/* Makes system calls of many kinds in the working directory, and prints the line that a tracer should show for each. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CALL(name, ...) (int)syscall(SYS_##name, __VA_ARGS__)
#define EXPECT(format, ...) printf(format "\n", ##__VA_ARGS__)
#define ENOENT_TEXT "-1 ENOENT (No such file or directory)"

static char here[PATH_MAX];

static unsigned long inode_of(int fd)
{
	struct stat status;
	fstat(fd, &status);
	return status.st_ino;
}

/* A string in a page that nothing has touched. */
static char *not_resident(const char *text)
{
	int fd = memfd_create("page", 0);
	if (write(fd, text, strlen(text) + 1) < 0)
		abort();
	char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	return page;
}

static void paths(void)
{
	CALL(mkdirat, AT_FDCWD, "dir", 0755);
	EXPECT("mkdirat(dfd: CWD, pathname: dir, mode: IRUGO|IXUGO|IWUSR) = 0");
	close(CALL(openat, AT_FDCWD, "a b,\"c\"\n\033", O_WRONLY | O_CREAT | O_TRUNC, 0600));
	EXPECT("openat(dfd: CWD, filename: %s, flags: CREAT|TRUNC|WRONLY, mode: IRUSR|IWUSR) = 3",
	       "\"a b,\\\"c\\\"\\n\\x1b\"");
	CALL(symlinkat, "target", AT_FDCWD, "dir/link");
	EXPECT("symlinkat(oldname: target, newdfd: CWD, newname: dir/link) = 0");
	CALL(renameat2, AT_FDCWD, "dir/link", AT_FDCWD, "dir/été", RENAME_NOREPLACE);
	EXPECT("renameat2(olddfd: CWD, oldname: dir/link, newdfd: CWD, newname: dir/été, flags: NOREPLACE) = 0");
	CALL(readlinkat, AT_FDCWD, "dir/été", (char[64]){ 0 }, 64);
	EXPECT("readlinkat(dfd: CWD, pathname: dir/été, buf: target, bufsiz: 64) = 6");
	CALL(linkat, AT_FDCWD, not_resident("cold-old"), AT_FDCWD, not_resident("cold-new"), 0);
	EXPECT("linkat(olddfd: CWD, oldname: cold-old, newdfd: CWD, newname: cold-new) = " ENOENT_TEXT);
	CALL(faccessat, AT_FDCWD, (char *)0x12345, R_OK | W_OK);
	EXPECT("faccessat(dfd: CWD, filename: 0x12345, mode: RW) = -1 EFAULT (Bad address)");

	CALL(faccessat, AT_FDCWD, "", F_OK);
	EXPECT("faccessat(dfd: CWD, filename: \"\", mode: F) = " ENOENT_TEXT);

	static char longest[PATH_MAX];
	for (size_t i = 0; i < sizeof(longest) - 1; i++)
		longest[i] = i % 100 == 99 ? '/' : 'x';
	CALL(unlinkat, AT_FDCWD, longest, AT_REMOVEDIR);
	EXPECT("unlinkat(dfd: CWD, pathname: %s, flag: REMOVEDIR) = " ENOENT_TEXT, longest);
	struct open_how how = { .flags = O_RDWR, .resolve = RESOLVE_BENEATH };
	CALL(openat2, AT_FDCWD, "none", &how, sizeof(how));
	EXPECT("openat2(dfd: CWD, filename: none, how: { .flags: RDWR, .resolve: BENEATH }, usize: 24) = " ENOENT_TEXT);
}

static void descriptors(void)
{
	int fd = open("dir/file", O_RDWR | O_CREAT, 0600);
	CALL(write, fd, "twelve bytes", 12);
	EXPECT("write(fd: 3<%s/dir/file>, buf: \"twelve b\"..., count: 12) = 12", here);
	CALL(pread64, fd, (char[64]){ 0 }, 64, 7);
	EXPECT("pread64(fd: 3<%s/dir/file>, buf: \"bytes\", count: 64, pos: 7) = 5", here);
	char start[3], rest[64];
	CALL(writev, fd, ((struct iovec[]){ { NULL, 0 }, { "one", 3 }, { not_resident(", two, three"), 12 } }), 3L);
	EXPECT("writev(fd: 3<%s/dir/file>, vec: \"one, two\"..., vlen: 3) = 15", here);
	CALL(preadv, fd, ((struct iovec[]){ { start, sizeof(start) }, { rest, sizeof(rest) } }), 2L, 22L, 0L);
	EXPECT("preadv(fd: 3<%s/dir/file>, vec: \"three\", vlen: 2, pos_l: 22) = 5", here);
	CALL(dup3, fd, 19, O_CLOEXEC);
	EXPECT("dup3(oldfd: 3<%s/dir/file>, newfd: 19, flags: CLOEXEC) = 19", here);
	close(fd);
	CALL(lseek, fd, 0, SEEK_SET);
	EXPECT("lseek(fd: 3, whence: SET) = -1 EBADF (Bad file descriptor)");
	CALL(fcntl, 19, F_GETFD, 77);
	EXPECT("fcntl(fd: 19<%s/dir/file>, cmd: GETFD) = CLOEXEC", here);
	rename("dir", "moved");
	CALL(ioctl, 19, TCGETS, 0);
	EXPECT("ioctl(fd: 19<%s/moved/file>, cmd: TCGETS) = -1 ENOTTY (Inappropriate ioctl for device)", here);
	unlink("moved/file");
	CALL(close, 19);
	EXPECT("close(fd: 19<\"%s/moved/file (deleted)\">) = 0", here);

	int ends[2];
	CALL(pipe2, ends, O_NONBLOCK);
	EXPECT("pipe2(fildes: [3, 4], flags: NONBLOCK) = 0");
	EXPECT("close(fd: 3<pipe:[%lu]>) = 0", inode_of(3));
	close(3);
	close(4);
	fd = open("/proc/self/ns/pid", O_RDONLY);
	EXPECT("close(fd: 3<pid:[%lu]>) = 0", inode_of(fd));
	close(fd);
}

static void sockets(void)
{
	int fd = CALL(socket, AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, IPPROTO_UDP);
	EXPECT("socket(family: INET, type: DGRAM|CLOEXEC, protocol: UDP) = 3");
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	CALL(bind, fd, &address, size);
	EXPECT("bind(fd: 3<socket:[%lu]>, umyaddr: { .family: INET, .port: 0, .addr: 127.0.0.1 }, addrlen: 16) = 0",
	       inode_of(fd));
	CALL(getsockname, fd, &address, &size);
	EXPECT("getsockname(fd: 3<socket:[%lu]>, usockaddr: { .family: INET, .port: %d, .addr: 127.0.0.1 }, "
	       "usockaddr_len: %p) = 0",
	       inode_of(fd), ntohs(address.sin_port), (void *)&size);
	struct msghdr message = { &address, sizeof(address) };
	for (int i = 0; i < 2; i++) {
		syscall(i ? SYS_recvmsg : SYS_sendmsg, fd, &message, MSG_DONTROUTE);
		EXPECT("%s(fd: 3<socket:[%lu]>, msg: { .msg_name: { .family: INET, .port: %d, .addr: 127.0.0.1 } }, flags: DONTROUTE) = 0",
		       i ? "recvmsg" : "sendmsg", inode_of(fd), ntohs(address.sin_port));
	}
	CALL(setsockopt, fd, SOL_SOCKET, SO_REUSEADDR, &size, 4);
	EXPECT("setsockopt(fd: 3<socket:[%lu]>, level: SOCKET, optname: REUSEADDR, optval: %p, optlen: 4) = 0",
	       inode_of(fd), (void *)&size);
	close(fd);

	fd = socket(AF_UNIX, SOCK_STREAM, 0);
	struct sockaddr_un local = { AF_UNIX, "no-server" };
	CALL(connect, fd, &local, sizeof(local));
	EXPECT("connect(fd: 3<socket:[%lu]>, uservaddr: { .family: LOCAL, .path: no-server }, addrlen: 110) = " ENOENT_TEXT,
	       inode_of(fd));
	close(fd);
}

static void constants(void)
{
	void *page = (void *)syscall(SYS_mmap, 0L, 4096L, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
	EXPECT("mmap(len: 4096, prot: READ|WRITE, flags: PRIVATE|ANONYMOUS) = %p", page);
	CALL(futex, page, FUTEX_WAKE_PRIVATE, 1, 0x1111L, 0x2222L, 3);
	EXPECT("futex(uaddr: %p, op: WAKE|PRIVATE_FLAG, val: 1) = 0", page);
	CALL(clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){ 0, 1500 }, 0L);
	EXPECT("clock_nanosleep(which_clock: MONOTONIC, rqtp: { .tv_sec: 0, .tv_nsec: 1500 }) = 0");
	CALL(kill, getpid(), SIGURG);
	EXPECT("kill(pid: %d, sig: URG) = 0", getpid());
	syscall(999, 1L, 0L, 0L, 0L, 0L, 0L);
	EXPECT("syscall_999(arg0: 0x1) = -1 ENOSYS (Function not implemented)");
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		CALL(fsync, 20);
		EXPECT("fsync(fd: 20<%s/moved>) = 0", getcwd(here, sizeof(here)));
		CALL(fsync, 21);
		EXPECT("fsync(fd: 21) = -1 EBADF (Bad file descriptor)");
		return 7;
	}
	if (!getcwd(here, sizeof(here)))
		return 1;
	CALL(close_range, 3, INT_MAX, 0);
	paths();
	descriptors();
	sockets();
	constants();

	dup2(open("moved", O_RDONLY), 20);
	dup3(20, 21, O_CLOEXEC);
	EXPECT("execve(filename: %s, argv: [\"cold\", \"two words\"]) = 0", argv[0]);
	fflush(stdout);
	CALL(execve, not_resident(argv[0]), ((char *[]){ not_resident("cold"), "two words", NULL }), NULL);
	return 1;
}
