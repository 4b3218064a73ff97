/*
 * Views of the branches that samples carry (LBR, BRBE), or that a trace's samples are.
 *
 * With BRANCHES_AS_ROWS each branch counts as one sample: its site is the target, its stack is the source alone, and
 * its context has its flags. With BRANCHES_AS_HISTORY a sample's stack starts with the branches that led to it.
 */
#pragma once

#include "util/hist/view.h"

/* What -b and --branch-history say. */
struct branch_options {
	bool rows, rows_given, history;
};

/* Before session_open(): has a hardware trace decoded with what the view needs. */
void branch_view_ask_of_trace(const struct branch_options *branches, const struct view *view, bool needs_stacks,
			      struct itrace_options *itrace);
/* Before view_prepare(): chooses the profile's `branches`, and the defaults that go with that. */
struct error *branch_view_prepare(const struct branch_options *branches, struct view *view,
				  const struct session *session) MUST_CHECK;
