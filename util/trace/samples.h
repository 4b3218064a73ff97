/* Feeds a listing from the samples of a recording, whether that is a file or is being made. */
#pragma once

#include "util/syscall/descriptors.h"
#include "util/trace/getname.h"
#include "util/trace/trace.h"

#define SYSCALL_ENTER_EVENT "raw_syscalls:sys_enter"
#define SYSCALL_EXIT_EVENT "raw_syscalls:sys_exit"

/* Records of our own in a live pipe. Each has a u64 after its header, and the usual id at its end. */
enum {
	RECORD_TRACE_WIRE = 62, /* the size of the BPF program's record that follows */
	RECORD_TRACE_LOST,	/* how many it dropped */
};

struct sample_source {
	const struct trace_options *options;
	struct listing *listing;

	/* For a live run only. */
	bool live;
	bool calls_from_bpf; /* samples of system calls then only bring stacks */
	size_t user_events;  /* these come first, and are shown whatever they are */
	struct getname_probes probes;
	void (*on_done)(void *context); /* the listing wants no more */
	void *context;

	struct descriptors descriptors;
	bool must_confirm_descriptors;
	VECTOR(struct event_role) roles; /* by event index */
	bool has_names, lacked_names;
	struct stack_text stack;
};

struct error *sample_source_run(struct sample_source *source, struct session *session) MUST_CHECK;
void sample_source_deinit(struct sample_source *source);
