#include "query/presence.h"

#include "base/hashmap.h"
#include "base/util.h"

static int narrow(struct presence *presence, const struct capture_info *info,
		  const struct task_filter *filter, const life_list_t *lives)
{
	struct hashmap allowed = { 0 };
	uint32_t first = UINT32_MAX, last = 0;
	int err = 0;

	vec__for_each(lives, life) {
		if (!err && task_filter__allows_life(filter, life))
			err = hashmap__set_number(&allowed, life->task, 1);
	}
	/* A task counts whole, whichever of its ids has passed. */
	vec__for_each(lives, life) {
		if (hashmap__find(&allowed, life->task)) {
			first = MIN(first, life->first);
			last = MAX(last, life->last);
		}
	}
	hashmap__clear(&allowed, NULL);
	presence->from_ns = life_slice_start(info, MIN(first, last));
	presence->to_ns = life_slice_start(info, last + 1);
	return err;
}

int presence__find(struct presence *presence, const struct open_capture *capture,
		   const struct task_filter *filter)
{
	life_list_t lives = { 0 };
	int err = task_filter__has_ids(filter) ?
			  capture_reader__load_lives(capture->reader, &lives) :
			  0;

	*presence = (struct presence){ capture->info->start_ns, capture->info->end_ns };
	if (!err && lives.count)
		err = narrow(presence, capture->info, filter, &lives);
	vec__free(&lives);
	return err;
}
