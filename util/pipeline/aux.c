#include "util/pipeline/aux.h"

struct error *aux_open(struct session *session)
{
	return NULL;
}

void aux_close(struct session *session)
{
}

struct error *aux_record(struct session *session, struct pipeline *pipeline, const struct record_header *record,
			 uint64_t moment)
{
	if (record->type == RECORD_AUXTRACE_INFO)
		log_warning("%s: its hardware trace is not decoded", session->recording->path);
	return NULL;
}

struct error *aux_finish(struct session *session, struct pipeline *pipeline)
{
	return NULL;
}
