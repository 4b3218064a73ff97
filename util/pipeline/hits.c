#include "util/pipeline/hits.h"

#include "util/pipeline/pipeline.h"

/* Looking a place up is enough: the session keeps every site. */
static void visit_sites(void *state, struct worker *worker, const struct sample *sample)
{
	worker_sample_site(worker, sample);
	worker_stack(worker, sample);
	if (sample->addr)
		worker_site_anywhere(worker, sample->addr);
	for (size_t i = 0; i < sample->branch_count; i++) {
		worker_site_anywhere(worker, sample->branches[i].from);
		worker_site_anywhere(worker, sample->branches[i].to);
	}
}

struct error *hits_collect(struct session *session, binary_vector *binaries)
{
	TRY(pipeline_run(session,
			 &(struct sink){ .sample = visit_sites, .mappings = MAPPINGS_ALL, .show_progress = true }));
	CLEANUP(intmap_deinit) struct intmap hit = { 0 };
	for (uint32_t id = 0, count = sites_count(session->sites); id < count; id++)
		intmap_put(&hit, (uintptr_t)sites_at(session->sites, id)->binary);
	auto_vector binary_vector all = { 0 };
	binaries_list(session->binaries, &all);
	vector_for_each(binary, &all)
		if (intmap_find(&hit, (uintptr_t)*binary) && (*binary)->identity.kind != BINARY_NO_CODE &&
		    (*binary)->identity.kind != BINARY_KERNEL_SYMBOL)
			vector_push(binaries, *binary);
	return NULL;
}
