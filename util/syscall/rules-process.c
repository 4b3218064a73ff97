/* Processes, signals, scheduling and time. */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#include "util/syscall/rules.h"

const struct constant signals[] = {
	VALUE(SIG, HUP),  VALUE(SIG, INT),    VALUE(SIG, QUIT), VALUE(SIG, ILL),
	VALUE(SIG, TRAP), VALUE(SIG, ABRT),   VALUE(SIG, BUS),	VALUE(SIG, FPE),
	VALUE(SIG, KILL), VALUE(SIG, USR1),   VALUE(SIG, SEGV), VALUE(SIG, USR2),
	VALUE(SIG, PIPE), VALUE(SIG, ALRM),   VALUE(SIG, TERM), VALUE(SIG, STKFLT),
	VALUE(SIG, CHLD), VALUE(SIG, CONT),   VALUE(SIG, STOP), VALUE(SIG, TSTP),
	VALUE(SIG, TTIN), VALUE(SIG, TTOU),   VALUE(SIG, URG),	VALUE(SIG, XCPU),
	VALUE(SIG, XFSZ), VALUE(SIG, VTALRM), VALUE(SIG, PROF), VALUE(SIG, WINCH),
	VALUE(SIG, IO),	  VALUE(SIG, PWR),    VALUE(SIG, SYS),	{ 0 },
};

const struct constant clone_flags[] = {
	FLAG(CLONE_, VM),
	FLAG(CLONE_, FS),
	FLAG(CLONE_, FILES),
	FLAG(CLONE_, SIGHAND),
	FLAG(CLONE_, PIDFD),
	FLAG(CLONE_, PTRACE),
	FLAG(CLONE_, VFORK),
	FLAG(CLONE_, PARENT),
	FLAG(CLONE_, THREAD),
	FLAG(CLONE_, NEWNS),
	FLAG(CLONE_, SYSVSEM),
	FLAG(CLONE_, SETTLS),
	FLAG(CLONE_, PARENT_SETTID),
	FLAG(CLONE_, CHILD_CLEARTID),
	FLAG(CLONE_, DETACHED),
	FLAG(CLONE_, UNTRACED),
	FLAG(CLONE_, CHILD_SETTID),
	FLAG(CLONE_, NEWCGROUP),
	FLAG(CLONE_, NEWUTS),
	FLAG(CLONE_, NEWIPC),
	FLAG(CLONE_, NEWUSER),
	FLAG(CLONE_, NEWPID),
	FLAG(CLONE_, NEWNET),
	FLAG(CLONE_, IO),
	FLAG(CLONE_, CLEAR_SIGHAND),
	FLAG(CLONE_, INTO_CGROUP),
	FLAG(CLONE_, NEWTIME),
	FIELD(CSIGNAL, , SIGCHLD),
	{ 0 },
};

static const struct constant mask_changes[] = {
	VALUE(SIG_, BLOCK),
	VALUE(SIG_, UNBLOCK),
	VALUE(SIG_, SETMASK),
	{ 0 },
};

static const struct constant wait_options[] = {
	FLAG(W, NOHANG), FLAG(W, UNTRACED), FLAG(W, EXITED), FLAG(W, CONTINUED), FLAG(W, NOWAIT), FLAG(__W, NOTHREAD),
	FLAG(__W, ALL),	 FLAG(__W, CLONE),  { 0 },
};

static const struct constant wait_targets[] = {
	VALUE(P_, ALL), VALUE(P_, PID), VALUE(P_, PGID), EXACTLY(3, "PIDFD"), { 0 },
};

static const struct constant resources[] = {
	VALUE(RLIMIT_, CPU),
	VALUE(RLIMIT_, FSIZE),
	VALUE(RLIMIT_, DATA),
	VALUE(RLIMIT_, STACK),
	VALUE(RLIMIT_, CORE),
	VALUE(RLIMIT_, RSS),
	VALUE(RLIMIT_, NPROC),
	VALUE(RLIMIT_, NOFILE),
	VALUE(RLIMIT_, MEMLOCK),
	VALUE(RLIMIT_, AS),
	VALUE(RLIMIT_, LOCKS),
	VALUE(RLIMIT_, SIGPENDING),
	VALUE(RLIMIT_, MSGQUEUE),
	VALUE(RLIMIT_, NICE),
	VALUE(RLIMIT_, RTPRIO),
	VALUE(RLIMIT_, RTTIME),
	{ 0 },
};

static const struct constant usage_targets[] = {
	VALUE(RUSAGE_, SELF),
	VALUE(RUSAGE_, THREAD),
	EXACTLY(UINT32_MAX, "CHILDREN"),
	{ 0 },
};

static const struct constant priority_targets[] = {
	VALUE(PRIO_, PROCESS),
	VALUE(PRIO_, PGRP),
	VALUE(PRIO_, USER),
	{ 0 },
};

static const struct constant policies[] = {
	FIELD(0xff, SCHED_, NORMAL), FIELD(0xff, SCHED_, FIFO),	  FIELD(0xff, SCHED_, RR),
	FIELD(0xff, SCHED_, BATCH),  FIELD(0xff, SCHED_, IDLE),	  FIELD(0xff, SCHED_, DEADLINE),
	{ 7, 0xff, "EXT", 0 },	     FLAG(SCHED_, RESET_ON_FORK), { 0 },
};

static const struct constant clocks[] = {
	VALUE(CLOCK_, REALTIME),	  VALUE(CLOCK_, MONOTONIC),	VALUE(CLOCK_, PROCESS_CPUTIME_ID),
	VALUE(CLOCK_, THREAD_CPUTIME_ID), VALUE(CLOCK_, MONOTONIC_RAW), VALUE(CLOCK_, REALTIME_COARSE),
	VALUE(CLOCK_, MONOTONIC_COARSE),  VALUE(CLOCK_, BOOTTIME),	VALUE(CLOCK_, REALTIME_ALARM),
	VALUE(CLOCK_, BOOTTIME_ALARM),	  VALUE(CLOCK_, TAI),		{ 0 },
};

static const struct constant timer_flags[] = {
	FLAG(TIMER_, ABSTIME),
	BITS(2, "CANCEL_ON_SET"),
	{ 0 },
};

static const struct constant interval_timers[] = {
	VALUE(ITIMER_, REAL),
	VALUE(ITIMER_, VIRTUAL),
	VALUE(ITIMER_, PROF),
	{ 0 },
};

static const struct constant prctl_options[] = {
	VALUE(PR_, SET_PDEATHSIG),
	VALUE(PR_, GET_PDEATHSIG),
	VALUE(PR_, GET_DUMPABLE),
	VALUE(PR_, SET_DUMPABLE),
	VALUE(PR_, GET_KEEPCAPS),
	VALUE(PR_, SET_KEEPCAPS),
	VALUE(PR_, SET_NAME),
	VALUE(PR_, GET_NAME),
	VALUE(PR_, GET_SECCOMP),
	VALUE(PR_, SET_SECCOMP),
	VALUE(PR_, CAPBSET_READ),
	VALUE(PR_, CAPBSET_DROP),
	VALUE(PR_, GET_SECUREBITS),
	VALUE(PR_, SET_SECUREBITS),
	VALUE(PR_, SET_TIMERSLACK),
	VALUE(PR_, GET_TIMERSLACK),
	VALUE(PR_, TASK_PERF_EVENTS_DISABLE),
	VALUE(PR_, TASK_PERF_EVENTS_ENABLE),
	VALUE(PR_, MCE_KILL),
	VALUE(PR_, SET_MM),
	VALUE(PR_, SET_PTRACER),
	VALUE(PR_, SET_CHILD_SUBREAPER),
	VALUE(PR_, GET_CHILD_SUBREAPER),
	VALUE(PR_, SET_NO_NEW_PRIVS),
	VALUE(PR_, GET_NO_NEW_PRIVS),
	VALUE(PR_, GET_TID_ADDRESS),
	VALUE(PR_, SET_THP_DISABLE),
	VALUE(PR_, GET_THP_DISABLE),
	VALUE(PR_, CAP_AMBIENT),
	VALUE(PR_, SVE_SET_VL),
	VALUE(PR_, SVE_GET_VL),
	VALUE(PR_, GET_SPECULATION_CTRL),
	VALUE(PR_, SET_SPECULATION_CTRL),
	VALUE(PR_, SET_TAGGED_ADDR_CTRL),
	VALUE(PR_, GET_TAGGED_ADDR_CTRL),
	VALUE(PR_, SET_SYSCALL_USER_DISPATCH),
	VALUE(PR_, SCHED_CORE),
	VALUE(PR_, SET_VMA),
	{ 0 },
};

static const struct constant arch_options[] = {
	EXACTLY(0x1001, "SET_GS"),	   EXACTLY(0x1002, "SET_FS"),	      EXACTLY(0x1003, "GET_FS"),
	EXACTLY(0x1004, "GET_GS"),	   EXACTLY(0x1011, "GET_CPUID"),      EXACTLY(0x1012, "SET_CPUID"),
	EXACTLY(0x1021, "GET_XCOMP_SUPP"), EXACTLY(0x1022, "GET_XCOMP_PERM"), EXACTLY(0x1023, "REQ_XCOMP_PERM"),
	EXACTLY(0x5001, "SHSTK_ENABLE"),   EXACTLY(0x5005, "SHSTK_STATUS"),   { 0 },
};

static const struct constant random_flags[] = {
	FLAG(GRND_, NONBLOCK),
	FLAG(GRND_, RANDOM),
	FLAG(GRND_, INSECURE),
	{ 0 },
};

static const struct constant seccomp_operations[] = {
	VALUE(SECCOMP_, SET_MODE_STRICT),
	VALUE(SECCOMP_, SET_MODE_FILTER),
	VALUE(SECCOMP_, GET_ACTION_AVAIL),
	VALUE(SECCOMP_, GET_NOTIF_SIZES),
	{ 0 },
};

static const struct constant perf_flags[] = {
	FLAG(PERF_FLAG_, FD_NO_GROUP),
	FLAG(PERF_FLAG_, FD_OUTPUT),
	FLAG(PERF_FLAG_, PID_CGROUP),
	FLAG(PERF_FLAG_, FD_CLOEXEC),
	{ 0 },
};

static const struct constant bpf_commands[] = {
	VALUE(BPF_, MAP_CREATE),       VALUE(BPF_, MAP_LOOKUP_ELEM),
	VALUE(BPF_, MAP_UPDATE_ELEM),  VALUE(BPF_, MAP_DELETE_ELEM),
	VALUE(BPF_, MAP_GET_NEXT_KEY), VALUE(BPF_, PROG_LOAD),
	VALUE(BPF_, OBJ_PIN),	       VALUE(BPF_, OBJ_GET),
	VALUE(BPF_, PROG_ATTACH),      VALUE(BPF_, PROG_DETACH),
	VALUE(BPF_, PROG_TEST_RUN),    VALUE(BPF_, PROG_GET_NEXT_ID),
	VALUE(BPF_, MAP_GET_NEXT_ID),  VALUE(BPF_, PROG_GET_FD_BY_ID),
	VALUE(BPF_, MAP_GET_FD_BY_ID), VALUE(BPF_, OBJ_GET_INFO_BY_FD),
	VALUE(BPF_, PROG_QUERY),       VALUE(BPF_, RAW_TRACEPOINT_OPEN),
	VALUE(BPF_, BTF_LOAD),	       VALUE(BPF_, BTF_GET_FD_BY_ID),
	VALUE(BPF_, MAP_FREEZE),       VALUE(BPF_, MAP_LOOKUP_BATCH),
	VALUE(BPF_, LINK_CREATE),      VALUE(BPF_, LINK_UPDATE),
	VALUE(BPF_, PROG_BIND_MAP),    { 0 },
};

const struct arg_rule process_rules[] = {
	{ "argv", "execve*", ARG_STRINGS, NULL, NULL },
	{ "clone_flags", "*", ARG_CONSTANTS, clone_flags, NULL },
	{ "unshare_flags", "*", ARG_CONSTANTS, clone_flags, NULL },
	{ "flags", "setns", ARG_CONSTANTS, clone_flags, NULL },
	{ "uargs", "clone3", ARG_CLONE_ARGS, NULL, NULL },
	{ "newsp", "clone", ARG_HEX, NULL, NULL },
	{ "tls", "clone", ARG_HEX, NULL, NULL },
	{ "sig", "rseq", ARG_HEX, NULL, NULL },
	{ "sig", "*kill *sigaction *signal *queueinfo", ARG_CONSTANTS, signals, NULL },
	{ "how", "*sigprocmask", ARG_CONSTANTS, mask_changes, NULL },
	{ "options", "wait*", ARG_CONSTANTS, wait_options, NULL },
	{ "which", "waitid", ARG_CONSTANTS, wait_targets, NULL },
	{ "which", "?etpriority", ARG_CONSTANTS, priority_targets, NULL },
	{ "which", "?etitimer", ARG_CONSTANTS, interval_timers, NULL },
	{ "resource", "*", ARG_CONSTANTS, resources, NULL },
	{ "who", "getrusage", ARG_CONSTANTS, usage_targets, NULL },
	{ "policy", "sched_*", ARG_CONSTANTS, policies, NULL },
	{ "which_clock", "*", ARG_CONSTANTS, clocks, NULL },
	{ "clockid", "*", ARG_CONSTANTS, clocks, NULL },
	{ "flags", "clock_nanosleep* timer*_settime*", ARG_CONSTANTS, timer_flags, NULL },
	{ "rqtp", "*", ARG_TIMESPEC, NULL, NULL },
	{ "tsp", "*", ARG_TIMESPEC, NULL, NULL },
	{ "uts", "*", ARG_TIMESPEC, NULL, NULL },
	{ "*timeout", "futex_* io_*getevents* semtimedop* mq_timed* recvmmsg* epoll_pwait2", ARG_TIMESPEC, NULL, NULL },
	{ "tp", "clock_settime*", ARG_TIMESPEC, NULL, NULL },
	{ "name", "sethostname setdomainname", ARG_BUFFER, NULL, NULL },
	{ "option", "prctl", ARG_CONSTANTS, prctl_options, NULL },
	{ "option", "arch_prctl", ARG_CONSTANTS, arch_options, NULL },
	{ "arg?", "*prctl keyctl", ARG_HEX, NULL, NULL },
	{ "flags", "getrandom", ARG_CONSTANTS, random_flags, NULL },
	{ "op", "seccomp", ARG_CONSTANTS, seccomp_operations, NULL },
	{ "flags", "perf_event_open", ARG_CONSTANTS, perf_flags, NULL },
	{ "cmd", "bpf", ARG_CONSTANTS, bpf_commands, NULL },
	{ 0 },
};
