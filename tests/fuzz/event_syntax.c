/* What -e takes. Nothing is opened. */
#include "tests/fuzz/fuzz.h"
#include "util/live/event.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_free char *text = fuzz_text(data, size);
	CLEANUP(event_list_deinit) event_list events = { 0 };
	log_set_level(LOG_QUIET);
	if (error_discard(event_list_parse(&events, text)))
		fuzz_require(!events.count);
	vector_for_each(event, &events)
		fuzz_require((*event)->name && (*event)->leader);
	return 0;
}
