/* The tracer's half of wire.h: plans for the BPF program, and its records turned into a listing's calls. */
#pragma once

#include "util/syscall/listing.h"

struct plan_options {
	unsigned buffer_limit;	/* how much of a read or a write to copy */
	bool working_directory; /* to resolve relative paths against */
};

void plan_calls(const struct syscall_catalog *catalog, const struct plan_options *options, struct wire_config *config);

/* A record that is too short is passed over. */
void listing_add_record(struct listing *listing, struct span bytes);
