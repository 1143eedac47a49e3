#include "capture/lives.h"

#define SLICES 1024

static uint64_t slice_ns(const struct capture_info *info)
{
	return (info->end_ns - info->start_ns) / SLICES + 1;
}

uint16_t life_slice_at(const struct capture_info *info, uint64_t time_ns)
{
	return (uint16_t)((time_ns - info->start_ns) / slice_ns(info));
}

uint64_t life_slice_start(const struct capture_info *info, uint32_t slice)
{
	if (slice > life_slice_at(info, info->end_ns))
		return info->end_ns;
	return info->start_ns + slice * slice_ns(info);
}

/* The factor is 1, or -1 modulo 2^32. */
static void add(struct life_entry *life, const struct life_entry *other, uint32_t factor)
{
	life->task += factor * other->task;
	life->tid += factor * other->tid;
	life->pid += factor * other->pid;
	life->first += (uint16_t)(factor * other->first);
	life->last += (uint16_t)(factor * other->last);
}

void lives__pack(life_list_t *lives)
{
	for (size_t i = lives->count; i > 1; i--)
		add(&lives->items[i - 1], &lives->items[i - 2], UINT32_MAX);
}

void lives__unpack(life_list_t *lives)
{
	for (size_t i = 1; i < lives->count; i++)
		add(&lives->items[i], &lives->items[i - 1], 1);
}
