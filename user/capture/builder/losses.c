/* The stretches of a trace in which events are missing. */
#include <errno.h>

#include "base/util.h"
#include "capture/builder/internal.h"

void trace__forget_cpu(struct trace *trace, uint16_t number)
{
	const struct trace_cpu *own = trace__cpu(trace, number);

	vec__for_each(&trace->cpus, cpu) {
		if (cpu == own || number == CPU_NONE)
			trace_cpu__forget(cpu);
	}
	/* The next request at the same sector must not pass for one whose end is lost. */
	hashmap__clear(&trace->requests, free);
	trace->losses++;
}

static int add_loss(struct trace *trace, uint16_t number, uint64_t from_ns, uint64_t to_ns,
		    uint64_t count)
{
	static const enum loss_class classes[] = { LOSS_SCHED, LOSS_MODE, LOSS_BLOCK };
	struct event event = { .cpu = number, .type = EV_LOSS };
	int err = 0;

	event.time = MIN(MAX(from_ns, MIN(trace->info.start_ns, to_ns)), to_ns);
	trace__forget_cpu(trace, number);
	trace->totals.lost += count;
	for (size_t i = 0; !err && i < ARRAY_SIZE(classes); i++) {
		event.loss = (struct ev_loss){ to_ns - event.time, i ? 0 : count, classes[i] };
		err = trace__add_event(trace, &event);
	}
	return err;
}

int trace__loss(struct trace *trace, uint16_t number, uint64_t from_ns, uint64_t to_ns,
		uint64_t count)
{
	const struct trace_cpu *own = trace__cpu(trace, number);

	return own ? add_loss(trace, number, from_ns ?: own->last_ns, to_ns, count ?: 1) : -ENOMEM;
}

int trace__late_loss(struct trace *trace, uint16_t number, uint64_t to_ns, uint64_t count)
{
	const struct trace_cpu *own = trace__cpu(trace, number);

	return own ? add_loss(trace, number, own->earlier_ns, to_ns, count ?: 1) : -ENOMEM;
}

int trace__last_loss(struct trace *trace, uint64_t count)
{
	uint64_t from_ns = trace->info.end_ns;

	vec__for_each(&trace->cpus, cpu) {
		if (cpu->last_ns > trace->info.start_ns)
			from_ns = MIN(from_ns, cpu->last_ns);
	}
	return add_loss(trace, CPU_NONE, from_ns, trace->info.end_ns, count);
}

int trace__pause(struct trace *trace, uint64_t from_ns, uint64_t to_ns)
{
	trace->totals.pauses++;
	return add_loss(trace, CPU_NONE, from_ns, to_ns, 0);
}
