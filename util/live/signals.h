/* The signals that ask a measurement to stop (SIGINT, SIGTERM, SIGHUP), as a descriptor to poll. */
#pragma once

#include "util/live/workload.h"

/*
 * Blocks them, and gives a descriptor that is readable while one is pending. Also blocks SIGPIPE and SIGXFSZ, so that
 * a write fails with an error instead. Call it before starting threads. A workload gets all of them back.
 */
int stop_signals_open(void);
/* The number of a pending signal, which is consumed, or 0. */
int stop_signals_take(int fd);
/* Lets a further one end the program, for when the results are safe and only the workload is waited for. */
void stop_signals_unblock(int fd);

/*
 * Reports the error if there is one, and ends the workload. Gives an exit status, or minus the signal that stopped us
 * or killed the workload.
 */
int measurement_outcome(struct error *error, int signal_fd, struct workload *workload);
/* Gives a status back, and for a signal ends the program by it, so that a calling shell stops its script too. */
int exit_status_of(int outcome);
