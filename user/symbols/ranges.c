#include "symbols/ranges.h"

#include <stdbool.h>

#include "base/util.h"

int ranges__add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
	if (end <= start)
		return 0;
	return vec__push(&ranges->all,
			 (struct range){ .start = start, .end = end, .value = value });
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;
	int order = COMPARE(a->start, b->start);

	order = order ?: COMPARE(b->end, a->end);
	return order ?: COMPARE(a->value, b->value);
}

static bool is_sorted(const struct ranges *ranges)
{
	for (size_t i = 1; i < ranges->all.count; i++) {
		if (compare_ranges(&ranges->all.items[i - 1], &ranges->all.items[i]) > 0)
			return false;
	}
	return true;
}

void ranges__sort(struct ranges *ranges)
{
	uint64_t reach = 0;

	if (!is_sorted(ranges))
		vec__sort(&ranges->all, compare_ranges);
	vec__for_each(&ranges->all, range) {
		reach = MAX(reach, range->end);
		range->reach = reach;
	}
}

static const struct range *find_before(const struct ranges *ranges, size_t index, uint64_t address)
{
	while (index-- && ranges->all.items[index].reach > address) {
		if (ranges->all.items[index].end > address)
			return &ranges->all.items[index];
	}
	return NULL;
}

const struct range *ranges__find(const struct ranges *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->all.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (ranges->all.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return find_before(ranges, low, address);
}

const struct range *ranges__find_next(const struct ranges *ranges, const struct range *found,
				      uint64_t address)
{
	return find_before(ranges, (size_t)(found - ranges->all.items), address);
}

void ranges__clear(struct ranges *ranges)
{
	vec__free(&ranges->all);
}
