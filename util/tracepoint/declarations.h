/*
 * The part of a format that names the event and declares its fields. libtraceevent leaks or crashes on text that no
 * kernel would write, so it is given only what has the kernel's shape.
 */
#pragma once

#include "util/base/outbuf.h"

/* Appends the text without the attributes in its types. False if it is malformed or has too many fields. */
bool declarations_copy_checked(const char *text, struct outbuf *out) MUST_CHECK;
