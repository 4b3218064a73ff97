/* Folded stacks: a line "comm;outer;inner WEIGHT" for each distinct stack, in byte order. */
#include "util/export/stack_tree.h"

/*
 * A caller's label ends in its semicolon, and the innermost frame's does not. Sorting the children of each node by
 * label then sorts the lines, although "f.cold" falls between "f" and "f;g".
 */
struct folder {
	struct stack_tree tree;
	struct interner labels;
	label_vector innermost;	  /* by a caller's label: the same name without the semicolon, plus one */
	VECTOR(uint64_t) weights; /* by node */
	bool full_names;
	named_frame_vector frames;
	struct outbuf name, piece;
};

static void folder_deinit(struct folder *folder)
{
	stack_tree_deinit(&folder->tree);
	interner_deinit(&folder->labels);
	vector_deinit(&folder->innermost);
	vector_deinit(&folder->weights);
	vector_deinit(&folder->frames);
	outbuf_deinit(&folder->name);
	outbuf_deinit(&folder->piece);
}

static void replace_all(struct outbuf *text, char from, char to)
{
	for (size_t i = 0; i < text->size; i++)
		if (text->data[i] == from)
			text->data[i] = to;
}

static uint32_t caller_label(struct folder *folder, struct outbuf *name)
{
	replace_all(name, ';', ':');
	outbuf_char(name, ';');
	return interner_add(&folder->labels, name->data, name->size);
}

/* Where the parameters start. Go's "pkg.(*Type).Method" has none. */
static const char *end_of_name(const char *name)
{
	const char *receiver = strstr(name, ".(");
	if (receiver && strstr(receiver + 2, ")."))
		return name + strlen(name);
	const char *end = strchrnul(name, '(');
	while (text_after(end, "(anonymous namespace)"))
		end = strchrnul(end + 1, '(');
	return end;
}

/* stackcollapse-perf drops parameters and quotes, and reads "a->b" as a JIT's way to say that b is inlined in a. */
static void add_tidied(struct folder *folder, char *name, label_vector *labels)
{
	for (size_t first = labels->count; *name;) {
		char *arrow = strstr(name, "->"), *rest = arrow ? arrow + 2 : name + strlen(name);
		if (arrow)
			*arrow = '\0';
		struct outbuf *piece = &folder->piece;
		piece->size = 0;
		for (const char *end = end_of_name(name), *next = name; next < end; next++)
			if (*next != '"' && *next != '\'')
				outbuf_char(piece, *next);
		if (labels->count > first && !strstr(outbuf_cstring(piece), "_[i]"))
			outbuf_string(piece, "_[i]");
		vector_push(labels, caller_label(folder, piece));
		name = rest;
	}
}

static void label_site(void *context, const struct session *session, struct site *site, label_vector *labels)
{
	struct folder *folder = context;
	site_frames(session, site, SOURCE_INLINES, &folder->frames);
	vector_for_each(frame, &folder->frames) {
		folder->name.size = 0;
		if (frame->function)
			outbuf_text(&folder->name, frame->function);
		else
			put_nameless(&folder->name, site);
		outbuf_cstring(&folder->name);
		if (folder->full_names)
			vector_push(labels, caller_label(folder, &folder->name));
		else
			add_tidied(folder, folder->name.data, labels);
	}
}

static uint32_t comm_node(struct folder *folder, const char *comm)
{
	folder->name.size = 0;
	outbuf_text(&folder->name, comm);
	replace_all(&folder->name, ' ', '_');
	return stack_tree_child(&folder->tree, TREE_ROOT, caller_label(folder, &folder->name));
}

static uint32_t innermost_twin(struct folder *folder, uint32_t node)
{
	struct tree_node caller = folder->tree.nodes.items[node];
	vector_extend_to(&folder->innermost, (size_t)caller.label + 1);
	uint32_t *label = &folder->innermost.items[caller.label];
	if (!*label) {
		struct span name = folder->labels.keys.items[caller.label];
		*label = interner_add(&folder->labels, name.data, name.size - 1) + 1;
	}
	return stack_tree_child(&folder->tree, caller.parent, *label - 1);
}

static void add_entries(struct folder *folder, const struct selection *selection)
{
	const char *comm = NULL;
	uint32_t top = TREE_ROOT;
	vector_for_each(entry, &selection->entries) {
		if (comm != selection_context(selection, *entry)->comm) {
			comm = selection_context(selection, *entry)->comm;
			top = comm_node(folder, comm);
		}
		uint32_t node = stack_tree_add(&folder->tree, top, selection->profile->session, entry_stack(*entry));
		node = innermost_twin(folder, node);
		vector_extend_to(&folder->weights, folder->tree.nodes.count);
		folder->weights.items[node] += selection_weight(selection, *entry);
	}
}

static void write_lines(struct folder *folder, struct export_output *output)
{
	auto_free uint32_t *ranks = rank_keys(&folder->labels);
	CLEANUP(tree_walk_deinit) struct tree_walk walk = stack_tree_walk(&folder->tree, ranks);
	auto_vector VECTOR(size_t) lengths = { 0 }; /* of the line so far, by depth */
	struct outbuf *line = &folder->name;
	vector_add(&lengths);
	while (tree_walk_next(&walk)) {
		struct span name = folder->labels.keys.items[folder->tree.nodes.items[walk.node].label];
		line->size = lengths.items[walk.depth];
		outbuf_bytes(line, name.data, name.size);
		lengths.count = walk.depth + 1;
		vector_push(&lengths, line->size);
		if (!folder->weights.items[walk.node])
			continue;
		outbuf_bytes(&output->text, line->data, line->size);
		outbuf_char(&output->text, ' ');
		outbuf_unsigned(&output->text, folder->weights.items[walk.node], 0);
		outbuf_char(&output->text, '\n');
		export_output_spill(output);
	}
}

static struct error *write_folded(struct session *session, const struct export_options *options,
				  struct export_output *output)
{
	CLEANUP(selection_deinit) struct selection selection = { 0 };
	TRY(selection_read(&selection, session, options, SOURCE_INLINES));

	CLEANUP(folder_deinit)
	struct folder folder = { .tree = { label_site, &folder }, .full_names = options->full_names };
	add_entries(&folder, &selection);
	write_lines(&folder, output);
	return NULL;
}

const struct export_format folded_format = { "folded", NULL, { ".folded", ".collapsed" }, write_folded };
