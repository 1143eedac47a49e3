#include "base/edit_distance.h"

#include <string.h>

#include "base/util.h"

#define LENGTH_MAX 255

size_t edit_distance(const char *typed, const char *name)
{
	const size_t length = strnlen(name, LENGTH_MAX);
	size_t row[LENGTH_MAX + 1];

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			const size_t replaced = diagonal + (*typed != name[i - 1]);

			diagonal = row[i];
			row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}
