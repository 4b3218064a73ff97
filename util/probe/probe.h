/*
 * Probes: from what a user types ('Till::ring cents') to kprobe and uprobe events in the kernel.
 *
 *	CLEANUP(probe_set_deinit) struct probe_set set = { 0 };
 *	TRY(probe_set_define(&set, &(struct probe_options){ .executable = "./app", .group = "mine" }, text));
 *	TRY(probe_set_install(&set, PROBE_RENAME | PROBE_TEMPORARY));
 *	vector_for_each(event, &set.events)
 *		open the tracepoint event->group:event->name, and close it before the set goes
 *
 * An error's `number` is the errno that upstream turns into its exit status.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/base/janitor.h"
#include "util/base/vector.h"

/* What to probe, and how. With neither `executable` nor `module`, it is the kernel. */
struct probe_options {
	const char *executable; /* a program or a library: a path, or a name on PATH */
	const char *module;	/* the name of a kernel module, or the path of its file */
	const char *vmlinux;	/* NULL to look where distributions put it */
	const char *source_directory;
	const char *group; /* for definitions that name none; NULL for probe or probe_PROGRAM */
	size_t max_places; /* for one definition; 0 for PROBE_DEFAULT_MAX_PLACES */
	enum {
		READS_VARIABLES,
		READS_PLACES,
		READS_SYMBOLS,
	} reads; /* the most that will be asked of the target: inflating debug data takes long */
	bool no_inlines;
	bool allow_partial; /* places that lack a named variable get an event without it, instead of a refusal */
	bool offline;	    /* the definitions will only be printed, so a named file need not be what is running */
};

enum {
	PROBE_DEFAULT_MAX_PLACES = 128
};

/* One address at which an event fires, in the kernel's syntax. */
struct probe_place {
	const char *where;     /* _text+4660, or /bin/app:0x1180 */
	const char *arguments; /* " cents=%si:s32", or "" */
};

/* One tracepoint. A definition gives several if it names several functions, or if its places differ in fields. */
struct probe_event {
	const char *group, *name;
	const char *description; /* "ring in /bin/app with cents" */
	bool is_user, is_return;
	bool installed;
	size_t definition; /* the same for the events of one definition */
	VECTOR(struct probe_place) places;
};

struct probe_set {
	VECTOR(struct probe_event) events;
	struct arena arena;
	struct janitor janitor; /* removes temporary events */
};

/* Parses one definition, finds its places and appends its events. The kernel is not changed. */
struct error *probe_set_define(struct probe_set *set, const struct probe_options *options, const char *text) MUST_CHECK;

enum probe_install_flag {
	PROBE_RENAME = 1 << 0,	  /* a name that is taken gets _1, _2 and so on, instead of a refusal */
	PROBE_DRY_RUN = 1 << 1,	  /* settle the names, and add nothing */
	PROBE_TEMPORARY = 1 << 2, /* the events end with the set, or with this process */
};

/* Adds every event to the kernel, or none, even if we are killed meanwhile. Call it before starting threads. */
struct error *probe_set_install(struct probe_set *set, unsigned flags) MUST_CHECK;
/* Close temporary events first: the kernel keeps one that is in use. */
void probe_set_deinit(struct probe_set *set);
