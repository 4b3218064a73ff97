/* single-step PROGRAM: runs an x86-64 program one instruction at a time, and prints the address of each. */
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
#ifdef __x86_64__
	if (argc != 2)
		return 2;
	pid_t child = fork();
	if (!child) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
			execv(argv[1], argv + 1);
		_exit(127);
	}
	int status = 0;
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		struct user_regs_struct registers;
		if (ptrace(PTRACE_GETREGS, child, NULL, &registers) || ptrace(PTRACE_SINGLESTEP, child, NULL, NULL))
			return 1;
		printf("%llx\n", registers.rip);
	}
	return status != 0;
#else
	fputs("single-step needs an x86-64 machine\n", stderr);
	return 1;
#endif
}
