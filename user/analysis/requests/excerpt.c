#include "analysis/requests/excerpt.h"

#define MARGIN_NS NSEC_PER_SEC

/* The number of the first items of a sorted list, of which the condition on `item` holds. */
#define count_while(list, condition)                                                     \
	({                                                                               \
		size_t low = 0, high = (list)->count;                                    \
                                                                                         \
		while (low < high) {                                                     \
			const size_t middle = low + (high - low) / 2;                    \
			const __typeof__(*(list)->items) *item = &(list)->items[middle]; \
                                                                                         \
			if (condition)                                                   \
				low = middle + 1;                                        \
			else                                                             \
				high = middle;                                           \
		}                                                                        \
		low;                                                                     \
	})

static bool overlaps_root(const struct excerpt *excerpt, uint64_t from_ns, uint64_t to_ns)
{
	const size_t at = count_while(&excerpt->roots, item->end_ns < from_ns);

	return at < excerpt->roots.count && request__earliest(&excerpt->roots.items[at]) <= to_ns;
}

static int on_request(void *ctx, const struct request *request)
{
	struct excerpt *excerpt = ctx;

	if (!request->parent || !overlaps_root(excerpt, request->start_ns, request->end_ns))
		return 0;
	return vec__push(&excerpt->requests, *request);
}

static int on_stint(void *ctx, const struct stint *stint)
{
	struct excerpt *excerpt = ctx;

	if (!overlaps_root(excerpt, stint->from_ns, stint->to_ns))
		return 0;
	return vec__push(&excerpt->by_task, *stint) ?: vec__push(&excerpt->by_request, *stint);
}

static int by_parent(const void *left, const void *right)
{
	const struct request *a = left, *b = right;

	return COMPARE(a->parent, b->parent) ?: COMPARE(a->id, b->id);
}

static int by_task(const void *left, const void *right)
{
	const struct stint *a = left, *b = right;

	return COMPARE(a->task, b->task) ?: COMPARE(a->from_ns, b->from_ns);
}

static int by_request(const void *left, const void *right)
{
	const struct stint *a = left, *b = right;
	int order = COMPARE(a->request, b->request);

	order = order ?: COMPARE(a->to_ns, b->to_ns);
	return order ?: COMPARE(a->task, b->task);
}

int requests__around(struct replay *replay, uint64_t from_ns, uint64_t to_ns,
		     const struct request_observer *observer, void *ctx)
{
	const struct capture_info *info = replay->info;

	return requests__of_part(replay, MAX(from_ns, info->start_ns + MARGIN_NS) - MARGIN_NS,
				 to_ns + MARGIN_NS < info->end_ns ? to_ns + MARGIN_NS : 0, observer,
				 ctx);
}

int excerpt__fill(struct excerpt *excerpt, struct replay *replay)
{
	static const struct request_observer observer = { on_request, on_stint };
	const request_list_t *roots = &excerpt->roots;
	const int err = requests__around(replay, request__earliest(roots->items),
					 roots->items[roots->count - 1].end_ns, &observer, excerpt);

	vec__sort(&excerpt->requests, by_parent);
	vec__sort(&excerpt->by_task, by_task);
	vec__sort(&excerpt->by_request, by_request);
	return err;
}

void excerpt__clear(struct excerpt *excerpt)
{
	vec__free(&excerpt->roots);
	vec__free(&excerpt->requests);
	vec__free(&excerpt->by_task);
	vec__free(&excerpt->by_request);
}

/* A list without items has no address to count from. */
#define item_at(list, index) ((list)->items ? (list)->items + (index) : NULL)

const struct request *excerpt__children(const struct excerpt *excerpt, uint64_t parent,
					const struct request **end)
{
	const request_list_t *list = &excerpt->requests;

	*end = item_at(list, count_while(list, item->parent <= parent));
	return item_at(list, count_while(list, item->parent < parent));
}

const struct stint *excerpt__stints_of_task(const struct excerpt *excerpt, task_id_t task,
					    uint64_t before_ns, const struct stint **end)
{
	const stint_list_t *list = &excerpt->by_task;

	*end = item_at(list, count_while(list, item->task < task || (item->task == task &&
								     item->from_ns < before_ns)));
	return item_at(list, count_while(list, item->task < task));
}

const struct stint *excerpt__stints_of_request(const struct excerpt *excerpt, uint64_t request,
					       const struct stint **end)
{
	const stint_list_t *list = &excerpt->by_request;

	*end = item_at(list, count_while(list, item->request <= request));
	return item_at(list, count_while(list, item->request < request));
}
