/*
 * Resources that are released when their variable leaves scope:
 *
 *	auto_free char *path = xasprintf(...);
 *	CLEANUP(outbuf_deinit) struct outbuf out = { 0 };
 *	AUTO(session_close) struct session *session = NULL;	after DEFINE_AUTO(session_close, struct session *)
 */
#pragma once

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* `function` gets the variable's address. */
#define CLEANUP(function) __attribute__((cleanup(function)))

/* `function` gets the variable's value, unless that is NULL. */
#define AUTO(function) CLEANUP(function##_on_exit)
#define DEFINE_AUTO(function, type)                                                                                    \
	static inline __attribute__((unused)) void function##_on_exit(type *variable)                                  \
	{                                                                                                              \
		if (*variable)                                                                                         \
			function(*variable);                                                                           \
	}

static inline void free_on_exit(void *variable)
{
	free(*(void **)variable);
}
#define auto_free CLEANUP(free_on_exit)

static inline void close_on_exit(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
#define auto_close CLEANUP(close_on_exit)

/* Move a resource out of its variable, so that it outlives the scope. */
#define take_pointer(variable)                                                                                         \
	({                                                                                                             \
		__typeof__(variable) taken_ = (variable);                                                              \
		(variable) = NULL;                                                                                     \
		taken_;                                                                                                \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

static inline void unlock_on_exit(pthread_mutex_t *const *mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds the mutex to the end of the scope. */
#define LOCK_SCOPE(mutex)                                                                                              \
	CLEANUP(unlock_on_exit) __attribute__((unused)) pthread_mutex_t *held_ = (pthread_mutex_lock(mutex), (mutex))
