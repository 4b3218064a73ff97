/*
 * Linked into an arm64 program that runs under an emulator, this does what the kernel would: every so often it writes
 * the registers (x0 to x30, sp, pc), the size of the stack and the stack to standard output.
 */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __aarch64__
extern void *__libc_stack_end;

/* Like the kernel's, this trampoline has no unwind table. */
void trampoline(void);
__asm__(".text; nop; .globl trampoline; .type trampoline, %function; trampoline: mov x8, #139; svc #0; .size trampoline, 8");

/* Link with --wrap=sigaction. */
int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	const unsigned long has_restorer = 0x04000000;
	const unsigned long raw[] = { (uintptr_t)action->sa_handler, action->sa_flags | has_restorer,
				      (uintptr_t)trampoline, 0 };
	return (int)syscall(SYS_rt_sigaction, number, raw, NULL, 8);
}

static void put(const void *data, size_t size)
{
	if (write(STDOUT_FILENO, data, size) != (ssize_t)size)
		abort();
}

static void snapshot(int number, siginfo_t *information, void *context)
{
	const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
	uint64_t size = (uintptr_t)__libc_stack_end - machine->sp;
	put(machine->regs, sizeof(machine->regs));
	put(&machine->sp, sizeof(machine->sp));
	put(&machine->pc, sizeof(machine->pc));
	put(&size, sizeof(size));
	put((void *)machine->sp, size);
}

__attribute__((constructor)) static void start(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_sigaction = snapshot, .sa_flags = SA_SIGINFO | SA_RESTART }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 4000 }, { 0, 4000 } }, NULL);
}
#endif
