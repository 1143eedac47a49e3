#!/bin/sh
# What the benchmarks against perf share. They source this first, from the top of the tree.
# shellcheck disable=SC2034

if [ "$(id -u)" -ne 0 ]; then
	echo "The benchmark needs root. Try: sudo make bench" >&2
	exit 1
fi

# perf needs tracefs. Start again with it mounted where the rest of the machine does not see it.
if [ ! -d /sys/kernel/tracing/events ]; then
	exec unshare --mount sh -c 'mount -t tracefs tracefs /sys/kernel/tracing && exec "$@"' \
		sh "tests/bench/${0##*/}" "$@"
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# Usage: json_number KEY <JSON
json_number() {
	sed -n "s/.*\"$1\": *\([0-9]*\).*/\1/p"
}

# Usage: perf_count RECORD_TYPE FILE
perf_count() {
	perf report -i "$2" --stats 2>/dev/null |
		awk -v type="$1" '$1 == type && !count { count = $3 } END { print count + 0 }'
}

# Usage: weft_stacks FILE
weft_stacks() {
	build/weft dump "$1" | grep -c ' stack  '
}

# The tracepoints behind weft's default families. perf is spared the ends of page faults and the
# lifecycle events, which only makes its job lighter.
perf_tracepoints=sched:sched_switch,sched:sched_waking,sched:sched_migrate_task
perf_tracepoints=$perf_tracepoints,raw_syscalls:sys_enter,raw_syscalls:sys_exit,exceptions:page_fault_user
perf_tracepoints=$perf_tracepoints,irq:irq_handler_entry,irq:irq_handler_exit
perf_tracepoints=$perf_tracepoints,irq:softirq_entry,irq:softirq_exit,irq:softirq_raise
for vector in local_timer reschedule call_function call_function_single; do
	perf_tracepoints=$perf_tracepoints,irq_vectors:${vector}_entry,irq_vectors:${vector}_exit
done

# The places of tests/bench/floor.c: the least that tells of waits; the busy ones of --light, and of a
# full recording.
floor_of_waits=sched_switch,sched_waking
floor_of_light=$floor_of_waits,sched_wakeup,softirq_raise,softirq_entry,softirq_exit,sock_recv_length,sock_send_length
floor_of_all=$floor_of_waits,sys_enter,sys_exit,page_fault_user,fault_end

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
