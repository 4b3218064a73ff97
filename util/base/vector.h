/*
 * A growing array. A zeroed vector is empty. The macros take its address, and may evaluate that more than once.
 *
 *	auto_vector VECTOR(int) numbers = { 0 };
 *	vector_push(&numbers, 7);
 *	vector_for_each(number, &numbers)
 *		total += *number;
 */
#pragma once

#include "util/base/memory.h"

#define VECTOR(type)                                                                                                   \
	struct {                                                                                                       \
		type *items;                                                                                           \
		size_t count, capacity;                                                                                \
	}

/* `items` comes first, so freeing it is the whole clean-up. */
#define auto_vector auto_free

static inline void *vector_grown(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(MAX(wanted, *capacity * 2), 4);
	return xreallocarray(items, *capacity, item_size);
}

/* Makes room for `total` items. */
#define vector_reserve(vector, total)                                                                                  \
	(unlikely((size_t)(total) > (vector)->capacity)                                                                \
		 ? (void)((vector)->items =                                                                            \
				  vector_grown((vector)->items, &(vector)->capacity, total, sizeof(*(vector)->items))) \
		 : (void)0)

/* Appends a value or a compound literal. */
#define vector_push(vector, ...)                                                                                       \
	({                                                                                                             \
		__typeof__(*(vector)->items) pushed_ = (__VA_ARGS__);                                                  \
		vector_reserve(vector, (vector)->count + 1);                                                           \
		(void)((vector)->items[(vector)->count++] = pushed_);                                                  \
	})

/* Appends a zeroed item and gives its address, which holds until the vector next grows. */
#define vector_add(vector)                                                                                             \
	(vector_reserve(vector, (vector)->count + 1),                                                                  \
	 (__typeof__((vector)->items))memset(&(vector)->items[(vector)->count++], 0, sizeof(*(vector)->items)))

#define vector_append(vector, array, length)                                                                           \
	({                                                                                                             \
		size_t appended_ = (length);                                                                           \
		vector_reserve(vector, (vector)->count + appended_);                                                   \
		if (appended_)                                                                                         \
			memcpy((vector)->items + (vector)->count, array, appended_ * sizeof(*(vector)->items));        \
		(void)((vector)->count += appended_);                                                                  \
	})

/* Grows, with zeroed items, to at least `total` items. */
#define vector_extend_to(vector, total)                                                                                \
	({                                                                                                             \
		size_t total_ = (total);                                                                               \
		if (unlikely(total_ > (vector)->count)) {                                                              \
			vector_reserve(vector, total_);                                                                \
			memset((vector)->items + (vector)->count, 0,                                                   \
			       (total_ - (vector)->count) * sizeof(*(vector)->items));                                 \
			(vector)->count = total_;                                                                      \
		}                                                                                                      \
	})

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])
#define vector_pop(vector) ((vector)->items[--(vector)->count])

#define vector_for_each(item, vector) array_for_each(item, (vector)->items, (vector)->count)
/* An empty array may be a null pointer, to which C lets nothing be added, not even zero. */
#define array_for_each(item, items, count)                                                                             \
	for (__typeof__(*(items)) *item = (items); item && item < (items) + (count); item++)

#define vector_sort(vector, compare)                                                                                   \
	((vector)->count > 1 ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare) : (void)0)

#define vector_deinit(vector) (free((vector)->items), (void)memset(vector, 0, sizeof(*(vector))))

/*
 * In an array sorted by `member`, how many items have `member` <= key. The item before that position is the last
 * one that starts at or before the key.
 */
#define count_at_most(array, length, member, key)                                                                      \
	({                                                                                                             \
		size_t low_ = 0, span_ = (length);                                                                     \
		while (span_) {                                                                                        \
			size_t half_ = span_ / 2;                                                                      \
			bool above_ = (array)[low_ + half_].member <= (key);                                           \
			low_ += above_ ? span_ - half_ : 0;                                                            \
			span_ = half_;                                                                                 \
		}                                                                                                      \
		low_;                                                                                                  \
	})

/* Strings that the vector owns. */
typedef VECTOR(char *) string_vector;

static inline void string_vector_deinit(string_vector *strings)
{
	vector_for_each(string, strings)
		free(*string);
	vector_deinit(strings);
}
