#include "base/vec.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

int vec__grow(void *items, size_t *capacity, size_t count, size_t more, size_t item_size)
{
	size_t wanted;
	void *array;

	if (__builtin_add_overflow(count, more, &wanted))
		return -ENOMEM;
	wanted = MAX(wanted, *capacity * 2);

	memcpy(&array, items, sizeof(array));
	array = reallocarray(array, wanted, item_size);
	if (!array)
		return -ENOMEM;
	memcpy(items, &array, sizeof(array));
	*capacity = wanted;
	return 0;
}
