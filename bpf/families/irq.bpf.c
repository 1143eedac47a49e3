// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Hard irqs, vectors and softirqs. These also run when only scheduling is recorded, because a
 * wakeup from an interrupt must not be credited to the task that the interrupt landed on.
 */
#include "core/preempt.h"
#include "core/ring.h"
#include "core/task.h"
#include "families/light/glimpse.h"

static __always_inline void emit_irq(struct cpu_state *cpu, enum event_type type, __u32 number)
{
	RECORD(ev_irq) record;
	task_id_t task;

	if (!records_interrupts(cpu))
		return;
	task = cpu__serial(cpu);
	record__init(&record, type, task, bpf_ktime_get_ns());
	record.payload.number = number;
	ring__emit(cpu, &record, LOSS_MODE);
}

static __always_inline int enter_hard(enum context context, enum event_type type, __u32 number)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);

	if (!cpu)
		return 0;
	cpu->irq_context = context;
	cpu->irq_number = number;
	cpu->irq_lingers = 0;
	emit_irq(cpu, type, number);
	return 0;
}

static __always_inline int leave_hard(enum event_type type, __u32 number, int result)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);

	if (!cpu)
		return 0;
	cpu->irq_context = CONTEXT_TASK;
	cpu->irq_lingers = result == IRQ_WAKE_THREAD;
	/* A softirq that this has interrupted may be completing a request itself. */
	if (!cpu->softirq)
		cpu->completing = 0;
	emit_irq(cpu, type, number);
	return 0;
}

/* 0 for a device's. */
static __always_inline __u32 vector_of(__u32 irq)
{
	const __u64 number = opaque(irq);

	return number < VECTOR_IRQS ? config.vector_of_irq[number] : 0;
}

SEC("tp_btf/irq_handler_entry")
int BPF_PROG(on_irq_enter, int irq)
{
	const __u32 vector = vector_of(irq);

	if (vector)
		return enter_hard(CONTEXT_VECTOR, EV_VECTOR_ENTER, vector);
	return enter_hard(CONTEXT_IRQ, EV_IRQ_ENTER, irq);
}

SEC("tp_btf/irq_handler_exit")
int BPF_PROG(on_irq_exit, int irq, struct irqaction *action, int result)
{
	const __u32 vector = vector_of(irq);

	return leave_hard(vector ? EV_VECTOR_EXIT : EV_IRQ_EXIT, vector ?: (__u32)irq, result);
}

/* The recorder attaches these two to each vector's pair of tracepoints, where it has one. */
SEC("raw_tp")
int BPF_PROG(on_vector_enter, int vector)
{
	return enter_hard(CONTEXT_VECTOR, EV_VECTOR_ENTER, vector);
}

SEC("raw_tp")
int BPF_PROG(on_vector_exit, int vector)
{
	return leave_hard(EV_VECTOR_EXIT, vector, 0);
}

/*
 * These two keep track before the start too, so that cpu__prime() can tell of a softirq that is under
 * way. The exit comes first, to be attached first. On PREEMPT_RT a task could take it along.
 */
static __always_inline int pass_softirq(enum event_type type, __u32 number)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);

	if (cpu)
		emit_irq(cpu, type, number);
	else if (!is_realtime())
		cpu = cpu_state(bpf_get_smp_processor_id());
	if (!cpu)
		return 0;
	cpu->softirq = type == EV_SOFTIRQ_ENTER ? number + 1 : 0;
	if (type == EV_SOFTIRQ_EXIT)
		cpu->completing = 0;
	return 0;
}

RT_PREEMPTIBLE_PROG(softirq_exit, on_softirq_exit, unsigned int number)
{
	return pass_softirq(EV_SOFTIRQ_EXIT, number);
}

RT_PREEMPTIBLE_PROG(softirq_entry, on_softirq_enter, unsigned int number)
{
	return pass_softirq(EV_SOFTIRQ_ENTER, number);
}

SEC("tp_btf/softirq_raise")
int BPF_PROG(on_softirq_raise, unsigned int number)
{
	struct cpu_state *cpu = this_cpu(SYSCALL_UNSURE);

	if (!cpu)
		return 0;
	/* One that a softirq raises, as for an acknowledgement, is the doing of whoever raised that. */
	if (is_light() && number == SOFTIRQ_NET_RX && (cpu->irq_context || !cpu->softirq))
		cpu->raised_receive = cpu->irq_context == CONTEXT_TASK;
	emit_irq(cpu, EV_SOFTIRQ_RAISE, number);
	return 0;
}
