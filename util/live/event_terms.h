/* What follows an event's name: terms between slashes, and modifier letters. */
#pragma once

#include "util/live/event.h"
#include "util/live/pmu.h"

/* Applies "period=1000,umask=0x2,NAMED-EVENT". `pmu` is NULL for an event that takes only the common terms. */
struct error *event_apply_terms(struct live_event *event, const struct pmu *pmu, const char *terms) MUST_CHECK;

/* Whether the text is made of modifier letters. */
bool is_modifiers(const char *text);
/* Adds to the modifiers that the event has. */
struct error *event_apply_modifiers(struct live_event *event, const char *modifiers) MUST_CHECK;

/* Reads a raw event such as "r1a8". */
bool raw_event_parse(const char *text, uint64_t *config);
