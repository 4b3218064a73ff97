/* Views of the recording itself, not of where its samples fell. Each uses up the session and prints its result. */
#pragma once

#include "util/pipeline/session.h"

/* --stats: how many records there are of each type. */
struct error *inspect_stats(struct session *session) MUST_CHECK;
/* --tasks, and with `maps` --mmaps: the tree of threads. */
struct error *inspect_tasks(struct session *session, bool maps) MUST_CHECK;
/* -D: every record, in hexadecimal and decoded. */
struct error *inspect_dump(struct session *session) MUST_CHECK;
