/* The signals that ask a measurement to stop (SIGINT, SIGTERM, SIGHUP), as a descriptor to poll. */
#pragma once

/*
 * Blocks them, and gives a descriptor that is readable while one is pending. Also blocks SIGPIPE and SIGXFSZ, so that
 * a write fails with an error instead. Call it before starting threads. A workload gets all of them back.
 */
int stop_signals_open(void);
/* The number of a pending signal, which is consumed, or 0. */
int stop_signals_take(int fd);
/* Lets a further one end the program, for when the results are safe and only the workload is waited for. */
void stop_signals_unblock(void);
/* Ends the program by this signal, so that a calling shell stops its script too. */
_Noreturn void exit_by_signal(int number);
