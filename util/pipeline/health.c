/* How far a profile can be trusted. */
#include <inttypes.h>

#include "util/pipeline/pipeline.h"

void pipeline_advise(struct session *session)
{
	if (session->lost)
		log_warning("%" PRIu64 " samples were lost while recording: give record a larger -m or a lower -F",
			    session->lost);
}
