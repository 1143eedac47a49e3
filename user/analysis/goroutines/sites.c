#include "analysis/goroutines/sites.h"

#include <errno.h>
#include <inttypes.h>

#include "base/escape.h"
#include "query/labels.h"

static int add_site(struct wait_sites *sites, const struct goroutine *goroutine, uint32_t *place)
{
	const struct stack_table *table = sites->replay->stacks;
	const struct model *model = sites->replay->model;
	const struct task *task = model__task(model, goroutine->process) ?:
					  model__task(model, goroutine->thread);
	const struct wait_site site = {
		parking__of(table, goroutine->stack),
		task ? task_label__of(task) : (struct task_label){ goroutine->process },
	};
	const uint32_t key[] = {
		goroutine->process,
		site.parking.site ? stack_table__path(table, site.parking.site)->frame : 0,
		site.parking.reason,
	};
	struct interned *entry = interner__obtain(&sites->places, key, sizeof(key));

	if (!entry || (!entry->number && vec__push(&sites->all, site)))
		return -ENOMEM;
	entry->number = entry->number ?: (uint32_t)sites->all.count;
	*place = entry->number;
	return 0;
}

int wait_sites__add(struct wait_sites *sites, const struct goroutine *goroutine,
		    const struct goroutine_span *span)
{
	const uint64_t key = (uint64_t)goroutine->process << 32 | goroutine->stack;
	const uint64_t ns = span->end_ns - span->start_ns;
	struct wait_site *site;
	uint32_t place;

	if (goroutine->state != GO_PARKED || !goroutine->stack)
		return 0;
	place = hashmap__find_number(&sites->by_stack, key);
	if (!place && (add_site(sites, goroutine, &place) ||
		       hashmap__set_number(&sites->by_stack, key, place)))
		return -ENOMEM;
	site = &sites->all.items[place - 1];
	site->count++;
	site->total_ns += ns;
	if (ns > site->worst.to_ns - site->worst.from_ns) {
		site->worst = (struct goroutine_range){ goroutine->id, site->process.id,
							span->start_ns, span->end_ns };
		site->worst_began_earlier = !span->began;
	}
	return 0;
}

void wait_sites__clear(struct wait_sites *sites)
{
	vec__free(&sites->all);
	interner__clear(&sites->places);
	hashmap__clear(&sites->by_stack, NULL);
}

void goroutine_range__command(const struct goroutine_range *range, const struct replay *replay,
			      struct strbuf *out)
{
	strbuf__printf(out, "weft why --goroutine %" PRIu64 " --task %u --from ", range->goroutine,
		       range->task);
	replay__add_time(replay, range->from_ns, out);
	strbuf__puts(out, " --to ");
	replay__add_time(replay, range->to_ns, out);
	strbuf__putc(out, ' ');
	escape__shell_path(out, replay->capture->path);
}

static const struct column columns[] = {
	{ "pid", "PID", VALUE_NUMBER },
	{ "comm", NULL, VALUE_TEXT },
	{ "reason", "WAITS FOR", VALUE_TEXT },
	{ "count", "COUNT", VALUE_COUNT },
	{ "total_ns", "TOTAL", VALUE_DURATION },
	{ "max_ns", "MAX", VALUE_DURATION },
	{ "max_at_ns", NULL, VALUE_TIME },
	{ "max_goroutine", NULL, VALUE_NUMBER },
	{ "site", "IN", VALUE_TEXT },
	{ "command", "TO EXPLAIN THE LONGEST", VALUE_TEXT },
};

static int site_row(const struct wait_site *site, struct strbuf *where, struct strbuf *command,
		    struct sink *sink)
{
	const struct cell cells[] = {
		cell__unless(site->process.pid, 0),
		cell__text(task_label__comm(&site->process)),
		cell__text(park_reason__name(site->parking.reason)),
		cell__number(site->count),
		cell__number(site->total_ns),
		cell__number(site->worst.to_ns - site->worst.from_ns),
		cell__number(site->worst.from_ns),
		cell__number(site->worst.goroutine),
		cell__text(where->size ? strbuf__text(where) : NULL),
		cell__text(strbuf__text(command)),
	};

	return where->err || command->err ? -ENOMEM : sink__row(sink, cells);
}

static int longest_first(const void *left, const void *right)
{
	const struct wait_site *a = left, *b = right;

	return COMPARE(b->total_ns, a->total_ns) ?: COMPARE(a->worst.from_ns, b->worst.from_ns);
}

static int tabulate(struct wait_sites *sites, struct sink *sink)
{
	static const struct table table = { TABLE("goroutine_waits", columns) };
	struct strbuf where = { 0 }, command = { 0 };
	int err = sink__begin(sink, &table);

	vec__sort(&sites->all, longest_first);
	for (size_t i = 0; !err && i < sites->all.count; i++) {
		const struct wait_site *site = &sites->all.items[i];

		where.size = command.size = 0;
		if (site->parking.site)
			site__describe(sites->replay->stacks, site->parking.site, &where);
		goroutine_range__command(&site->worst, sites->replay, &command);
		err = site_row(site, &where, &command, sink);
	}
	strbuf__free(&where);
	strbuf__free(&command);
	return err ?: sink__end(sink);
}

static int on_span(void *ctx, const struct goroutine *goroutine, const struct goroutine_span *span)
{
	struct wait_sites *sites = ctx;

	if (!replay__selects(sites->replay, goroutine->thread))
		return 0;
	return wait_sites__add(sites, goroutine, span);
}

int analyze_goroutine_waits(struct replay *replay, struct sink *sink)
{
	static const struct model_observer observer = { .goroutine_span = on_span };
	struct wait_sites sites = { replay };
	int err = replay__load_stacks(replay);

	if (!err)
		err = replay__select(replay);
	if (!err)
		err = replay__run(replay, &observer, &sites);
	if (!err && !sites.all.count)
		log_warning("no goroutine was seen to wait. Record with --goroutines");
	if (!err)
		err = tabulate(&sites, sink);
	wait_sites__clear(&sites);
	return err;
}
