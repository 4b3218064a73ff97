/*
 * Calls into a library that is loaded on first use. The loader spends milliseconds on the tables of some, which is
 * more than a short command takes in all.
 *
 *	LAZY("libpfm.so.4", pfm_initialize)();
 */
#pragma once

#include <stdatomic.h>

/* Ends the program if the library is not installed, as the loader would have. */
void *library_function(const char *library, const char *name);

#define LAZY(library, function)                                                                                        \
	({                                                                                                             \
		static void *_Atomic address_;                                                                         \
		if (!address_)                                                                                         \
			address_ = library_function(library, #function);                                               \
		(__typeof__(function) *)atomic_load(&address_);                                                        \
	})

/* For a version in a library's name. */
#define QUOTE(word) #word
#define EXPAND_AND_QUOTE(word) QUOTE(word)
