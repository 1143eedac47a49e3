#!/bin/sh
# What the benchmarks against perf share. They source this.
# shellcheck disable=SC2034

# The tracepoints behind weft's default families. perf is spared the ends of page faults and the
# lifecycle events, which only makes its job lighter.
perf_tracepoints=sched:sched_switch,sched:sched_waking,sched:sched_migrate_task
perf_tracepoints=$perf_tracepoints,raw_syscalls:sys_enter,raw_syscalls:sys_exit,exceptions:page_fault_user
perf_tracepoints=$perf_tracepoints,irq:irq_handler_entry,irq:irq_handler_exit
perf_tracepoints=$perf_tracepoints,irq:softirq_entry,irq:softirq_exit,irq:softirq_raise
for vector in local_timer reschedule call_function call_function_single; do
	perf_tracepoints=$perf_tracepoints,irq_vectors:${vector}_entry,irq_vectors:${vector}_exit
done

# Takes the number of round trips.
python_pingpong='
import os, sys
rounds, there, back = int(sys.argv[1]), os.pipe(), os.pipe()
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
if not os.fork():
    for _ in range(rounds):
        os.write(back[1], os.read(there[0], 1))
    os._exit(0)
for _ in range(rounds):
    os.write(there[1], b"x")
    os.read(back[0], 1)
os.wait()'
