#include "util/trace/getname.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "util/abi/sample.h"
#include "util/live/ring.h"
#include "util/tracepoint/formats.h"
#include "util/tracepoint/tracefs.h"

enum {
	TRIAL_RING_SIZE = 64 << 10
};

/* Nothing can exist below a device, so every call of the trial fails and changes nothing. */
static const char *const trial_names[] = { "/dev/null/first", "/dev/null/second" };

static const struct trial_call {
	const char *name;
	long number;
	uint8_t path_count, paths[2]; /* which arguments are paths; those before them are AT_FDCWD */
} trial_calls[] = {
	{ "openat", SYS_openat, 1, { 1 } },	   { "faccessat", SYS_faccessat, 1, { 1 } },
	{ "unlinkat", SYS_unlinkat, 1, { 1 } },	   { "execve", SYS_execve, 1, { 0 } },
	{ "renameat", SYS_renameat, 2, { 1, 3 } }, { "renameat2", SYS_renameat2, 2, { 1, 3 } },
	{ "linkat", SYS_linkat, 2, { 1, 3 } },	   { "symlinkat", SYS_symlinkat, 2, { 0, 2 } },
#ifdef SYS_rename
	{ "rename", SYS_rename, 2, { 0, 1 } },	   { "link", SYS_link, 2, { 0, 1 } },
	{ "symlink", SYS_symlink, 2, { 0, 1 } },
#endif
};

struct trial {
	struct getname_probes *probes;
	struct tracepoint_formats *formats;
	struct ring_set rings;
	struct intmap verdicts; /* by tracepoint id: whether all its names were right */
	/* Each call has names and addresses of its own, so that one left over from the last call cannot pass. */
	char names[ARRAY_SIZE(trial_calls)][2][48];
};

static bool span_is(struct span text, const char *expected)
{
	return text.size == strlen(expected) && memcmp(text.data, expected, text.size) == 0;
}

/* Which of the call's names a sample holds, or -1. */
static int judge_sample(struct trial *trial, const struct record_header *record, const char *const *names, int count)
{
	const struct event_attr *attr = &trial->probes->trial.items[0]->attr;
	struct sample sample;
	struct span text;
	sample_init(&sample, attr);
	if (!sample_decode(&sample, attr, record))
		return -1;
	uint64_t id = number_at(sample.raw, 0, sizeof(uint16_t), false);
	const struct tracepoint *tracepoint = tracepoint_formats_find(trial->formats, id);
	int found = -1;
	if (tracepoint && tracepoint_field_string(tracepoint_find_field(tracepoint, GETNAME_FIELD), sample.raw, &text))
		for (int i = 0; i < count; i++)
			found = span_is(text, names[i]) ? i : found;
	bool is_new = !intmap_find(&trial->verdicts, id);
	struct intmap_entry *verdict = intmap_put(&trial->verdicts, id);
	verdict->number = (is_new || verdict->number) && found >= 0;
	return found;
}

static void try_call(struct trial *trial, const struct trial_call *call)
{
	const char *names[2];
	long args[5] = { 0 };
	for (int i = 0; i < call->path_count; i++) {
		char *name = trial->names[call - trial_calls][i];
		snprintf(name, sizeof(trial->names[0][0]), "%s/%s", trial_names[i], call->name);
		if (call->paths[i] && !args[call->paths[i] - 1])
			args[call->paths[i] - 1] = AT_FDCWD;
		args[call->paths[i]] = (long)(names[i] = name);
	}
	CLEANUP(outbuf_deinit) struct outbuf records = { 0 };
	event_list_enable(&trial->probes->trial);
	syscall(call->number, args[0], args[1], args[2], args[3], args[4]);
	event_list_disable(&trial->probes->trial);
	ring_take(&trial->rings.rings.items[0], &records);

	int order[2] = { -1, -1 }, count = 0;
	for (size_t at = 0; at < records.size; at += ((const struct record_header *)(records.data + at))->size) {
		const struct record_header *record = (const void *)(records.data + at);
		if (record->type == PERF_RECORD_SAMPLE)
			order[count++ % 2] = judge_sample(trial, record, names, call->path_count);
	}
	if (call->path_count == 2 && count == 2 && order[0] >= 0 && order[1] == !order[0])
		vector_push(order[0] ? &trial->probes->last_first : &trial->probes->first_first, xstrdup(call->name));
}

static struct error *open_trial(struct trial *trial)
{
	CLEANUP(string_vector_deinit) string_vector names = { 0 };
	event_list *events = &trial->probes->trial;
	TRY(tracefs_list(GETNAME_EVENTS, &names));
	vector_for_each(name, &names) {
		const struct tracepoint *tracepoint;
		TRY(tracepoint_formats_load_live(trial->formats, *name, &tracepoint));
		const struct tracepoint_field *field = tracepoint_find_field(tracepoint, GETNAME_FIELD);
		if (!field || !field->is_string)
			continue;
		struct live_event *event =
			event_list_add(events, *name, PERF_TYPE_TRACEPOINT, tracepoint_id(tracepoint));
		event->attr.sample_period = 1;
		event->attr.sample_type = PERF_SAMPLE_RAW;
	}
	if (!events->count)
		return NULL;
	CLEANUP(target_deinit) struct target self = { 0 };
	auto_free char *tid = xasprintf("%d", gettid());
	TRY(target_init(&self, &(struct target_options){ .tids = tid, .no_inherit = true, .any_cpu = true }, 0));
	TRY(event_list_open(events, &self, OPEN_DISABLED));
	return ring_set_init(&trial->rings, events, TRIAL_RING_SIZE);
}

void getname_probes_find(struct getname_probes *probes)
{
	AUTO(tracepoint_formats_free) struct tracepoint_formats *formats = tracepoint_formats_new(NULL);
	struct trial trial = { probes, formats };
	if (!error_discard(open_trial(&trial)) && probes->trial.count) {
		for (size_t i = 0; i < ARRAY_SIZE(trial_calls); i++)
			try_call(&trial, &trial_calls[i]);
		intmap_for_each(verdict, &trial.verdicts)
			probes->refused |= !verdict->number;
		/* An event that did not fire is another copy of the same line, and as good as its fellows. */
		vector_for_each(event, &probes->trial) {
			const struct intmap_entry *verdict = intmap_find(&trial.verdicts, (*event)->attr.config);
			if (verdict ? verdict->number : trial.verdicts.count && !probes->refused)
				vector_push(&probes->trusted, xstrdup((*event)->name));
		}
	}
	ring_set_deinit(&trial.rings);
	intmap_deinit(&trial.verdicts);
}

void getname_probes_deinit(struct getname_probes *probes)
{
	string_vector_deinit(&probes->trusted);
	string_vector_deinit(&probes->first_first);
	string_vector_deinit(&probes->last_first);
	event_list_deinit(&probes->trial);
}

static bool is_listed(const string_vector *names, const char *name)
{
	vector_for_each(listed, names)
		if (text_equal(*listed, name))
			return true;
	return false;
}

/* Gives the count of the arguments that are paths and not NULL. */
static unsigned find_paths(const struct call *call, unsigned paths[WIRE_ARGS])
{
	unsigned count = 0;
	for (unsigned i = 0; i < call->syscall->arg_count; i++)
		if (call->syscall->args[i].style.kind == ARG_PATH && call->args[i])
			paths[count++] = i;
	return count;
}

static void drop_names(struct call *call, const unsigned *paths, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		call->has_data &= ~(1 << paths[i]);
}

bool getname_apply(const struct getname_probes *probes, struct call *call, unsigned earlier, struct span name)
{
	unsigned paths[WIRE_ARGS], count = find_paths(call, paths);
	bool last_first = count == 2 && is_listed(&probes->last_first, call->syscall->name);
	bool in_order = count == 1 || (count == 2 && is_listed(&probes->first_first, call->syscall->name));
	if (earlier < count) {
		if (name.data && (in_order || last_first))
			call_set_data(call, paths[last_first ? 1 - earlier : earlier], name.data, name.size, false);
		return earlier + 1 < count;
	}
	/* A retry fetches the same name again, and so do two probes on one line. */
	struct span held = count == 1 ? call_data(call, paths[0]) : (struct span){ 0 };
	if (!held.data || !name.data || held.size != name.size || memcmp(held.data, name.data, name.size) != 0)
		drop_names(call, paths, count);
	return false;
}

void getname_settle(struct call *call, unsigned seen)
{
	unsigned paths[WIRE_ARGS], count = find_paths(call, paths);
	if (seen < count)
		drop_names(call, paths, count);
}
