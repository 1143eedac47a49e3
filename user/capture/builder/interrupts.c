/* Interrupts, and so who is at work on a CPU when it wakes a task. */
#include <errno.h>

#include "base/util.h"
#include "capture/builder/internal.h"

/* For a timer that expires in an interrupt of which the trace has no event. */
#define VECTOR_OF_TIMERS (NUMBER_UNKNOWN - 1)

static const char *const softirqs[] = {
	"HI",	    "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
	"IRQ_POLL", "TASKLET", "SCHED",	 "HRTIMER", "RCU",
};

static int set_name(struct trace *trace, enum name_kind kind, uint32_t number, struct slice name)
{
	const char *kept;

	if (slice__is_empty(name) || names__find(&trace->names, kind, number))
		return 0;
	kept = trace__keep(trace, name);
	return kept ? names__set(&trace->names, kind, number, kept) : -ENOMEM;
}

static int enter_hard(struct trace *trace, struct trace_cpu *cpu, enum context context,
		      uint32_t number, struct slice name)
{
	cpu->hard = (struct open_interrupt){
		.is_open = true,
		.is_timer = !slice__is_empty(name) && slice__find(name, "timer"),
		.is_ipi = slice__equals(name, "IPI"),
		.context = context,
		.number = (uint16_t)MIN(number, NUMBER_UNKNOWN),
	};
	trace->totals.of_kind[TRACE_IRQS]++;
	trace->totals.of_kind[TRACE_TIMERS] += cpu->hard.is_timer;
	return set_name(trace, context == CONTEXT_IRQ ? NAME_IRQ : NAME_VECTOR, number, name);
}

static int follow(struct trace *trace, struct trace_cpu *cpu, enum event_type type, uint32_t number,
		  struct slice name)
{
	switch (type) {
	case EV_IRQ_ENTER:
		return enter_hard(trace, cpu, CONTEXT_IRQ, number, name);
	case EV_VECTOR_ENTER:
		return enter_hard(trace, cpu, CONTEXT_VECTOR, number, name);
	case EV_SOFTIRQ_ENTER:
		trace->totals.of_kind[TRACE_SOFTIRQS]++;
		cpu->soft = (struct open_interrupt){ true, .number = (uint16_t)number };
		return 0;
	case EV_SOFTIRQ_EXIT:
		cpu->soft.is_open = false;
		return 0;
	case EV_SOFTIRQ_RAISE:
		return 0;
	default:
		cpu->hard = (struct open_interrupt){ 0 };
		return 0;
	}
}

int trace__interrupt(struct trace *trace, const struct trace_stamp *at, enum event_type type,
		     uint32_t number, struct slice name)
{
	const bool is_vector = type == EV_VECTOR_ENTER || type == EV_VECTOR_EXIT;
	struct happening now;
	int err = trace__begin(trace, at, type, &now);

	/* Where an IPI is an irq too, that has told of it. */
	if (err || (is_vector && now.cpu->hard.is_ipi && now.cpu->hard.context == CONTEXT_IRQ))
		return err;
	err = follow(trace, now.cpu, type, number, name);
	now.event.irq.number = number;
	return err ?: trace__add_event(trace, &now.event);
}

int trace__timer(struct trace *trace, const struct trace_stamp *at, bool begins)
{
	struct happening now;
	const int err = trace__begin(trace, at, EV_TASK, &now);

	if (!err)
		now.cpu->in_timer = begins;
	trace->totals.of_kind[TRACE_TIMERS] += begins;
	return err;
}

int interrupts__add_names(struct trace *trace)
{
	int err = names__set(&trace->names, NAME_VECTOR, VECTOR_OF_TIMERS, "hrtimer");

	for (size_t i = 0; !err && i < ARRAY_SIZE(softirqs); i++)
		err = names__set(&trace->names, NAME_SOFTIRQ, i, softirqs[i]);
	err = err ?: names__set(&trace->names, NAME_SOFTIRQ, NUMBER_UNKNOWN, "unknown");
	return err ?: names__set(&trace->names, NAME_VECTOR, NUMBER_UNKNOWN, "unknown");
}

/* Without flags, a task is at work only if the trace would have shown any interrupt. */
static enum trace_level level_of(const struct trace *trace, const struct trace_stamp *at,
				 const struct trace_cpu *cpu)
{
	const uint64_t *has = trace->totals.of_kind;

	/* Older kernels also set this flag in a task that has turned softirqs off. */
	if (at->level == LEVEL_SOFTIRQ && has[TRACE_SOFTIRQS] && !cpu->soft.is_open)
		return LEVEL_TASK;
	if (at->level != LEVEL_UNKNOWN)
		return at->level;
	if (cpu->hard.is_open || (cpu->in_timer && !cpu->soft.is_open))
		return LEVEL_HARD;
	if (cpu->soft.is_open)
		return LEVEL_SOFTIRQ;
	return has[TRACE_IRQS] && has[TRACE_SOFTIRQS] && has[TRACE_TIMERS] ? LEVEL_TASK :
									     LEVEL_UNKNOWN;
}

bool interrupts__find_waker(const struct trace *trace, const struct trace_stamp *at,
			    const struct trace_cpu *cpu, struct ev_waking *waking)
{
	const enum trace_level level = level_of(trace, at, cpu);

	if (level == LEVEL_HARD && cpu->hard.is_open && (!cpu->in_timer || cpu->hard.is_timer)) {
		waking->context = cpu->hard.context;
		waking->number = cpu->hard.number;
	} else if (level == LEVEL_HARD) {
		waking->context = CONTEXT_VECTOR;
		waking->number = cpu->in_timer ? VECTOR_OF_TIMERS : NUMBER_UNKNOWN;
	} else if (level == LEVEL_SOFTIRQ) {
		waking->context = CONTEXT_SOFTIRQ;
		waking->number = cpu->soft.is_open ? cpu->soft.number : NUMBER_UNKNOWN;
	}
	return level != LEVEL_UNKNOWN;
}
