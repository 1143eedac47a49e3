/* A growing array of any one type. All zeros is an empty one. Growing moves the items. */
#ifndef WEFT_BASE_VEC_H
#define WEFT_BASE_VEC_H

#include <stddef.h>
#include <stdlib.h>

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* Makes room for more items beyond the count. Returns 0 or -ENOMEM. */
#define vec__reserve(vec, more)                                                   \
	((vec)->capacity - (vec)->count >= (size_t)(more) ?                       \
		 0 :                                                              \
		 vec__grow(&(vec)->items, &(vec)->capacity, (vec)->count, (more), \
			   sizeof(__typeof__(*(vec)->items))))

/* Appends an item, which may be made from the others. Returns 0 or -ENOMEM. */
#define vec__push(vec, ...)                                             \
	({                                                              \
		const __typeof__(*(vec)->items) pushed = (__VA_ARGS__); \
		const int push_err = vec__reserve(vec, 1);              \
		if (!push_err)                                          \
			(vec)->items[(vec)->count++] = pushed;          \
		push_err;                                               \
	})

#define vec__free(vec)                              \
	do {                                        \
		free((void *)(vec)->items);         \
		(vec)->items = NULL;                \
		(vec)->count = (vec)->capacity = 0; \
	} while (0)

#define vec__sort(vec, compare) \
	((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

/* Declares item, a pointer to each item in turn. */
#define vec__for_each(vec, item)                             \
	for (__typeof__(&*(vec)->items) item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

int vec__grow(void *items, size_t *capacity, size_t count, size_t more, size_t item_size);

#endif
