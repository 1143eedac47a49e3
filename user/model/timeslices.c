#include "model/timeslices.h"

#include <errno.h>
#include <string.h>

#include "base/util.h"

/* The timeslices in a block of the lowest level. */
#define BLOCK 32

static void merge(struct shares *shares, const struct share *more)
{
	struct share *share = shares->items, *const end = share + shares->count;

	while (share < end && (share->holder.id != more->holder.id ||
			       strcmp(share->holder.comm, more->holder.comm) != 0))
		share++;
	if (share == end) {
		shares->items[shares->count++] = *more;
		return;
	}
	share->count += more->count;
	share->ns += more->ns;
	share->longest_ns = MAX(share->longest_ns, more->longest_ns);
}

/* The idle task comes first, since its time is told apart from all others'. */
static int by_size(const void *left, const void *right)
{
	const struct share *a = left, *b = right;
	int order = COMPARE(TASK_IS_IDLE(b->holder.id), TASK_IS_IDLE(a->holder.id));

	order = order ?: COMPARE(b->ns, a->ns);
	order = order ?: COMPARE(a->holder.id, b->holder.id);
	return order ?: strcmp(a->holder.comm, b->holder.comm);
}

static void trim(struct shares *shares)
{
	const size_t count = shares->count;

	if (count <= SHARES_MAX)
		return;
	qsort(shares->items, count, sizeof(*shares->items), by_size);
	shares->count = SHARES_MAX / 2;
	for (size_t i = shares->count; i < count; i++) {
		struct share pooled = shares->items[i];

		pooled.holder.id = pooled.holder.pid = pooled.holder.tid = 0;
		merge(shares, &pooled);
	}
	if (shares->count > SHARES_MAX) {
		qsort(shares->items, shares->count, sizeof(*shares->items), by_size);
		shares->count = SHARES_MAX;
	}
}

static void add(struct shares *shares, const struct share *more)
{
	if (shares->count == ARRAY_SIZE(shares->items))
		trim(shares);
	merge(shares, more);
}

static void add_timeslice(struct shares *shares, const struct timeslice *timeslice)
{
	const uint64_t ns = timeslice->end_ns - timeslice->start_ns;

	add(shares, &(struct share){ timeslice->holder, 1, ns, ns });
}

static void add_all(struct shares *shares, const struct shares *more)
{
	for (size_t i = 0; i < more->count; i++)
		add(shares, &more->items[i]);
}

/* Sums up the blocks that have been completed since the last time. */
static int sum_up(struct timeslices *timeslices)
{
	for (size_t level = 0; level < SUM_LEVELS; level++) {
		while (timeslices->sums[level].count < timeslices->all.count / BLOCK >> level) {
			const size_t index = timeslices->sums[level].count;
			struct shares sum = { 0 };

			for (size_t i = 0; !level && i < BLOCK; i++)
				add_timeslice(&sum, &timeslices->all.items[index * BLOCK + i]);
			for (size_t i = 0; level && i < 2; i++)
				add_all(&sum, &timeslices->sums[level - 1].items[2 * index + i]);
			trim(&sum);
			if (vec__push(&timeslices->sums[level], sum))
				return -ENOMEM;
		}
	}
	return 0;
}

static bool block_fits(size_t level, size_t first, size_t end)
{
	return level < SUM_LEVELS && first % (BLOCK << level) == 0 &&
	       end - first >= (size_t)BLOCK << level;
}

int timeslices__share_out(struct timeslices *timeslices, size_t first, size_t end,
			  struct shares *shares)
{
	shares->count = 0;
	if (sum_up(timeslices))
		return -ENOMEM;
	while (first < end) {
		size_t level = 0;

		if (!block_fits(0, first, end)) {
			add_timeslice(shares, &timeslices->all.items[first++]);
			continue;
		}
		while (block_fits(level + 1, first, end))
			level++;
		add_all(shares, &timeslices->sums[level].items[first / BLOCK >> level]);
		first += (size_t)BLOCK << level;
	}
	trim(shares);
	return 0;
}

void timeslices__empty(struct timeslices *timeslices)
{
	timeslices->all.count = 0;
	for (size_t level = 0; level < SUM_LEVELS && timeslices->sums[level].count; level++)
		timeslices->sums[level].count = 0;
}

void timeslices__free(struct timeslices *timeslices)
{
	vec__free(&timeslices->all);
	for (size_t level = 0; level < SUM_LEVELS; level++)
		vec__free(&timeslices->sums[level]);
}
