/* The flame graph: one HTML file with the page in page/ and the call tree as JSON, which page/model.js reads. */
#include <inttypes.h>

#include "util/export/json.h"
#include "util/export/stack_tree.h"
#include "util/hist/diff.h"

#define EMBED(symbol, path)                                                                                            \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"util/export/page/" path "\"\n.byte 0\n.popsection");     \
	extern const char symbol[] __attribute__((visibility("hidden")))

EMBED(page_style, "style.css");
EMBED(page_body, "body.html");
EMBED(page_model, "model.js");
EMBED(page_graph, "graph.js");
EMBED(page_controls, "page.js");

enum function_kind {
	FUNCTION_USER,
	FUNCTION_KERNEL,
	FUNCTION_PROCESS,
	FUNCTION_NAMELESS,
};

enum side {
	AFTER,
	BEFORE,
};

struct function {
	uint32_t binary;
	uint8_t kind;
	bool inlined;
};

struct thread_key {
	uint32_t comm;
	int32_t tid;
};

struct row {
	uint32_t node, thread;
	uint64_t weights[2];
};

struct flamegraph {
	bool differential;
	struct stack_tree tree;
	struct interner function_keys; /* the name, a NUL, and whatever else tells functions apart */
	VECTOR(struct function) functions;
	struct interner binaries, comms, threads;
	VECTOR(struct row) rows;
	struct intmap rows_by_key; /* to an index plus one */
	named_frame_vector frames;
	struct outbuf key;
};

static void flamegraph_deinit(struct flamegraph *graph)
{
	stack_tree_deinit(&graph->tree);
	interner_deinit(&graph->function_keys);
	vector_deinit(&graph->functions);
	interner_deinit(&graph->binaries);
	interner_deinit(&graph->comms);
	interner_deinit(&graph->threads);
	vector_deinit(&graph->rows);
	intmap_deinit(&graph->rows_by_key);
	vector_deinit(&graph->frames);
	outbuf_deinit(&graph->key);
}

static const char *key_text(const struct interner *interner, size_t id)
{
	return (const char *)interner->keys.items[id].data;
}

/* Of the name in `key`. A rebuild can move a function or inline it, and it should still be compared with itself. */
static uint32_t function_label(struct flamegraph *graph, enum function_kind kind, bool inlined, const char *binary)
{
	outbuf_char(&graph->key, '\0');
	outbuf_char(&graph->key, (char)kind);
	if (!graph->differential) {
		outbuf_char(&graph->key, inlined);
		outbuf_string(&graph->key, binary);
	}
	uint32_t label = interner_add(&graph->function_keys, graph->key.data, graph->key.size);
	if (label == graph->functions.count)
		vector_push(&graph->functions,
			    (struct function){ interner_add(&graph->binaries, binary, strlen(binary)), kind, inlined });
	graph->key.size = 0;
	return label;
}

static void label_site(void *context, const struct session *session, struct site *site, label_vector *labels)
{
	struct flamegraph *graph = context;
	site_frames(session, site, SOURCE_INLINES, &graph->frames);
	vector_for_each(frame, &graph->frames) {
		if (!frame->function && graph->differential && lasting_jit_name(site))
			outbuf_string(&graph->key, lasting_jit_name(site));
		else if (!frame->function)
			put_nameless(&graph->key, site);
		else if (graph->differential)
			outbuf_bytes(&graph->key, frame->function, length_without_suffixes(frame->function));
		else
			outbuf_string(&graph->key, frame->function);
		enum function_kind kind = site_is_kernel(site) ? FUNCTION_KERNEL
					  : frame->function    ? FUNCTION_USER
							       : FUNCTION_NAMELESS;
		const char *binary = site->binary ? binary_long_name(site->binary) : "";
		vector_push(labels, function_label(graph, kind, frame != graph->frames.items, binary));
	}
}

static void add_selection(struct flamegraph *graph, const struct selection *selection, enum side side)
{
	const struct profile_context *context = NULL;
	uint32_t top = TREE_ROOT, thread = 0;
	vector_for_each(entry, &selection->entries) {
		if (context != selection_context(selection, *entry)) {
			context = selection_context(selection, *entry);
			struct thread_key key = { interner_add(&graph->comms, context->comm, strlen(context->comm)),
						  graph->differential ? 0 : context->tid };
			thread = interner_add(&graph->threads, &key, sizeof(key));
			if (!graph->differential) {
				outbuf_string(&graph->key, context->comm);
				top = stack_tree_child(&graph->tree, TREE_ROOT,
						       function_label(graph, FUNCTION_PROCESS, false, ""));
			}
		}
		uint32_t node = stack_tree_add(&graph->tree, top, selection->profile->session, entry_stack(*entry));
		struct intmap_entry *row = intmap_put(&graph->rows_by_key, (uint64_t)node << 32 | thread);
		if (!row->number) {
			vector_push(&graph->rows, (struct row){ node, thread });
			row->number = graph->rows.count;
		}
		graph->rows.items[row->number - 1].weights[side] += selection_weight(selection, *entry);
	}
}

static void write_tree(struct flamegraph *graph, struct export_output *output)
{
	auto_free uint32_t *ranks = rank_keys(&graph->function_keys);
	size_t count = graph->tree.nodes.count;
	auto_free uint32_t *positions = xcalloc(count, sizeof(uint32_t));
	auto_free uint32_t *labels = xcalloc(count, sizeof(uint32_t));
	CLEANUP(tree_walk_deinit) struct tree_walk walk = stack_tree_walk(&graph->tree, ranks);
	JSON_COLUMN(output, ",\n\"nodes\":{", "depth", count, {
		tree_walk_next(&walk);
		positions[walk.node] = i;
		labels[i] = graph->tree.nodes.items[walk.node].label;
		outbuf_unsigned(out, walk.depth, 0);
	});
	JSON_NUMBERS(output, ",", "fn", count, labels[i]);

	const struct row *rows = graph->rows.items;
	JSON_NUMBERS(output, "},\n\"rows\":{", "node", graph->rows.count, positions[rows[i].node]);
	JSON_NUMBERS(output, ",", "thread", graph->rows.count, rows[i].thread);
	JSON_NUMBERS(output, ",", "weight", graph->rows.count, rows[i].weights[AFTER]);
	if (graph->differential)
		JSON_NUMBERS(output, ",", "before", graph->rows.count, rows[i].weights[BEFORE]);
	outbuf_char(&output->text, '}');
}

static const struct thread_key *thread_at(const struct flamegraph *graph, size_t id)
{
	return (const void *)graph->threads.keys.items[id].data;
}

static void write_names(const struct flamegraph *graph, struct export_output *output)
{
	const struct function *functions = graph->functions.items;
	size_t function_count = graph->functions.count, thread_count = graph->threads.keys.count;
	JSON_STRINGS(output, ",\n", "binaries", graph->binaries.keys.count, key_text(&graph->binaries, i));
	JSON_STRINGS(output, ",\n\"functions\":{", "name", function_count, key_text(&graph->function_keys, i));
	JSON_NUMBERS(output, ",", "binary", function_count, functions[i].binary);
	JSON_NUMBERS(output, ",", "kind", function_count, functions[i].kind);
	JSON_NUMBERS(output, ",", "inlined", function_count, functions[i].inlined);
	JSON_STRINGS(output, "},\n\"threads\":{", "comm", thread_count,
		     key_text(&graph->comms, thread_at(graph, i)->comm));
	JSON_NUMBERS(output, ",", "tid", thread_count, thread_at(graph, i)->tid);
	outbuf_char(&output->text, '}');
}

static const char *busiest_comm(const struct selection *selection)
{
	CLEANUP(intmap_deinit) struct intmap samples = { 0 };
	const char *busiest = "";
	uint64_t most = 0;
	vector_for_each(entry, &selection->entries) {
		const char *comm = selection_context(selection, *entry)->comm;
		uint64_t count = intmap_put(&samples, (uintptr_t)comm)->number += (*entry)->samples;
		busiest = count > most ? comm : busiest;
		most = MAX(most, count);
	}
	return busiest;
}

static void write_captions(const struct selection *before, const struct selection *after,
			   const struct export_options *options, struct outbuf *out)
{
	const struct recording *recording = after->profile->session->recording;
	auto_free char *title =
		before ? xasprintf("%s → %s", before->profile->session->recording->path, recording->path)
		       : xstrdup(busiest_comm(after));
	auto_free char *command = export_title(recording, &(struct export_options){ 0 });
	CLEANUP(outbuf_deinit) struct outbuf subtitle = { 0 };
	if (before)
		outbuf_printf(&subtitle, "%" PRIu64 " → ", before->samples);
	outbuf_printf(&subtitle, "%" PRIu64 " samples of %s", after->samples, after->event->name);
	if (recording->hostname)
		outbuf_printf(&subtitle, " on %s", recording->hostname);
	if (!before)
		outbuf_printf(&subtitle, " · %s", command);
	json_member(out, "{", "title", options->title ?: title);
	json_member(out, ",", "subtitle", outbuf_cstring(&subtitle));
	json_member(out, ",", "unit",
		    !after->by_period		   ? "samples"
		    : event_is_clock(after->event) ? "nanoseconds"
						   : "events");
}

/* `before` may be NULL. */
static void write_page(const struct selection *before, const struct selection *after,
		       const struct export_options *options, struct export_output *output)
{
	CLEANUP(flamegraph_deinit) struct flamegraph graph = { .differential = before, .tree = { label_site, &graph } };
	add_selection(&graph, after, AFTER);
	if (before)
		add_selection(&graph, before, BEFORE);

	outbuf_printf(
		&output->text,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" "
		"content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		"<title>Flame graph</title>\n<style>\n%s</style>\n%s<script id=\"profile\" type=\"application/json\">\n",
		page_style, page_body);
	write_captions(before, after, options, &output->text);
	write_names(&graph, output);
	write_tree(&graph, output);
	outbuf_printf(&output->text, "}\n</script>\n<script>\n'use strict';\n%s\n%s\n%s</script>\n", page_model,
		      page_graph, page_controls);
}

static struct error *write_flamegraph(struct session *session, const struct export_options *options,
				      struct export_output *output)
{
	CLEANUP(selection_deinit) struct selection selection = { 0 };
	TRY(selection_read(&selection, session, options, SOURCE_INLINES));
	write_page(NULL, &selection, options, output);
	return NULL;
}

const struct export_format flamegraph_format = {
	"flamegraph", "flamegraph.html", { ".html", ".htm" }, write_flamegraph
};

struct error *export_differential_flamegraph(const struct profile *before, const struct profile *after,
					     const struct export_options *options, const char *path)
{
	TRY(export_check_path(before->session->recording, path));
	TRY(export_check_path(after->session->recording, path));
	CLEANUP(selection_deinit) struct selection old = { 0 };
	CLEANUP(selection_deinit) struct selection new = { 0 };
	TRY(selection_init(&new, after, options, SOURCE_INLINES));
	struct export_options same_event = *options;
	same_event.event = new.event->name;
	TRY(selection_init(&old, before, before->session->recording->events.count > 1 ? &same_event : options,
			   SOURCE_INLINES));

	struct export_output output = { .path = path };
	write_page(&old, &new, options, &output);
	return export_output_close(&output);
}
