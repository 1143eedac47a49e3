#include "capture/builder/builder.h"

#include <errno.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"
#include "capture/builder/internal.h"
#include "capture/format/metadata.h"

#define UNTOLD_ONE_IN	10
#define PROGRESS_EVENTS 250000

int trace__new(const struct new_file *file, const char *source, struct trace **trace)
{
	const struct capture_writer_opts opts = { file->fd, file->path, SORTER_STREAMS };
	struct trace *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return -ENOMEM;
	capture_info__init(&made->info);
	made->info.target = source;
	made->info.cpus = 1;
	err = capture_writer__new(&opts, &made->writer);
	if (!err)
		err = capture_writer__add_info(made->writer, &made->info);
	if (!err)
		err = sorter__new(made->writer, &made->sorter);
	if (err) {
		trace__delete(made);
		return err;
	}
	made->info.start_ns = UINT64_MAX;
	made->info.end_ns = 0;
	*trace = made;
	return 0;
}

void trace__delete(struct trace *trace)
{
	if (!trace)
		return;
	sorter__delete(trace->sorter);
	capture_writer__delete(trace->writer);
	hashmap__clear(&trace->threads, free);
	vec__free(&trace->unbroken);
	vec__free(&trace->cpus);
	interner__clear(&trace->strings);
	interner__clear(&trace->syscalls);
	hashmap__clear(&trace->syscall_ids, NULL);
	hashmap__clear(&trace->requests, free);
	interner__clear(&trace->functions);
	stack_table__delete(trace->stacks);
	interner__clear(&trace->binaries);
	hashmap__clear(&trace->sample_gaps, free);
	names__clear(&trace->names);
	strbuf__free(&trace->text);
	strbuf__free(&trace->missing);
	free(trace);
}

struct capture_info *trace__info(struct trace *trace)
{
	return &trace->info;
}

void trace__note_missing(struct trace *trace, const char *what)
{
	strbuf__printf(&trace->missing, "%s%s", trace->missing.size ? "," : "", what);
}

void trace__limit_to_targets(struct trace *trace)
{
	trace->has_targets = true;
}

void trace__expect_early_forks(struct trace *trace)
{
	trace->has_early_forks = true;
}

struct names *trace__names(struct trace *trace)
{
	return &trace->names;
}

const char *trace__keep(struct trace *trace, struct slice text)
{
	trace->text.size = 0;
	strbuf__add(&trace->text, text.start, slice__size(text));
	return trace->text.err ? NULL :
				 interner__string(&trace->strings, strbuf__text(&trace->text));
}

void trace__pass_time(struct trace *trace, uint64_t time_ns, uint16_t cpu)
{
	struct capture_info *info = &trace->info;

	info->start_ns = MIN(info->start_ns, time_ns);
	info->end_ns = MAX(info->end_ns, time_ns);
	trace->has_cpus |= cpu != CPU_NONE;
	if (cpu != CPU_NONE)
		info->cpus = MAX(info->cpus, cpu + 1U);
}

int trace__add_event(struct trace *trace, const struct event *event)
{
	trace__pass_time(trace, event->time, event->cpu);
	return sorter__add(trace->sorter, event);
}

struct trace_cpu *trace__cpu(struct trace *trace, uint16_t number)
{
	const size_t index = number == CPU_NONE ? 0 : (size_t)number + 1;

	while (trace->cpus.count <= index) {
		if (vec__push(&trace->cpus, (struct trace_cpu){ 0 }))
			return NULL;
	}
	return &trace->cpus.items[index];
}

int trace__begin(struct trace *trace, const struct trace_stamp *at, enum event_type type,
		 struct happening *now)
{
	struct trace_thread id = at->thread;
	struct trace_cpu *cpu = trace__cpu(trace, id.cpu);
	int err;

	if (!cpu)
		return -ENOMEM;
	if (++trace->totals.events % PROGRESS_EVENTS == 0)
		log_status(STATUS_IN_LINE, "importing: %s",
			   format_counted(trace->totals.events, "event").text);
	trace->totals.raised += at->time_ns < cpu->last_ns;
	if (at->time_ns > cpu->last_ns) {
		cpu->earlier_ns = cpu->last_ns;
		cpu->last_ns = at->time_ns;
	}
	*now = (struct happening){ { cpu->last_ns, .cpu = id.cpu, .type = type }, cpu };
	if (id.tid == TRACE_ID_UNKNOWN && !cpu->knows_current)
		return 0;
	if (id.tid == TRACE_ID_UNKNOWN)
		id.tid = cpu->current;
	err = threads__meet(trace, &now->event, &id, false, &now->thread);
	if (!err)
		now->event.task = now->thread->task;
	return err;
}

static uint64_t families_of(const struct trace_totals *totals)
{
	const uint64_t *has = totals->of_kind;

	return (has[TRACE_SWITCHES] ? FAMILY_SCHED : 0) |
	       (has[TRACE_IRQS] || has[TRACE_SOFTIRQS] ? FAMILY_IRQ : 0) |
	       (has[TRACE_SYSCALLS] ? FAMILY_SYSCALL : 0) | (has[TRACE_DISKS] ? FAMILY_BLOCK : 0);
}

static bool misses_arrivals(const struct trace *trace)
{
	if (trace->has_targets)
		return !trace->has_arrivals;
	/* A text of perf's does not say that it has followed tasks. */
	return MAX(trace->totals.broken_switches, trace->missed_arrivals) * 2 >
	       trace->totals.of_kind[TRACE_SWITCHES];
}

/*
 * A tracer that follows tasks may not see what others do to them. Idle threads must not make that
 * look small, so it is held against the trace's length too.
 */
static bool misses_wakeups(const struct trace *trace)
{
	const uint64_t whole_ns = MIN(trace->waited_ns, trace->info.end_ns - trace->info.start_ns);

	return !trace->totals.wakes ||
	       (trace->has_targets && trace->untold_ns > whole_ns / UNTOLD_ONE_IN);
}

/* Samples that leave out some code have holes for that reason. */
static bool misses_sampling(struct trace *trace)
{
	const struct capture_info *info = &trace->info;
	const char *noted = strbuf__text(&trace->missing);

	return info->sample_ns && !info->timed_by_samples && !strstr(noted, MISSING_KERNEL) &&
	       !strstr(noted, MISSING_USER) &&
	       coverage__has_holes(&trace->coverage, info->sample_ns);
}

static int list_missing(struct trace *trace)
{
	const struct trace_totals *totals = &trace->totals;

	if (totals->of_kind[TRACE_SWITCHES] && totals->misses_wakeups)
		trace__note_missing(trace, MISSING_WAKEUPS);
	if (totals->of_kind[TRACE_SWITCHES] && totals->misses_arrivals)
		trace__note_missing(trace, MISSING_ARRIVALS);
	if (misses_sampling(trace))
		trace__note_missing(trace, MISSING_SAMPLING);
	if (totals->pauses)
		trace__note_missing(trace, MISSING_PAUSES);
	if (trace->untold_samples * 2 > totals->of_kind[TRACE_SAMPLES])
		trace__note_missing(trace, MISSING_STACK_ENDS);
	if (totals->events && !trace->has_cpus && trace->info.cpus == 1)
		trace__note_missing(trace, MISSING_CPUS);
	if (trace->missing.size)
		trace->info.missing = strbuf__text(&trace->missing);
	return trace->missing.err;
}

int trace__finish(struct trace *trace)
{
	int err = sorter__flush(trace->sorter);

	trace->info.start_ns = MIN(trace->info.start_ns, trace->info.end_ns);
	trace->totals.misses_arrivals = misses_arrivals(trace);
	trace->totals.misses_wakeups = misses_wakeups(trace);
	trace->info.families = families_of(&trace->totals);
	trace->info.whole_machine = trace->info.families && !trace->has_targets;
	err = err ?: stacks__finish(trace);
	err = err ?: list_missing(trace);
	if (!err && trace->totals.events)
		err = interrupts__add_names(trace);
	if (!err)
		err = capture_writer__add_names(trace->writer, &trace->names);
	if (err)
		return err;
	return capture_writer__finish(trace->writer, &trace->info);
}

const struct trace_totals *trace__totals(const struct trace *trace)
{
	return &trace->totals;
}
