/*
 * What the live tests share. They record into weft.data in the test's directory, which is also
 * what the reading commands open by default.
 */
#ifndef WEFT_TESTS_LIVE_H
#define WEFT_TESTS_LIVE_H

#include "harness/rows.h"

#define MS	1000000LL
#define SECOND	(1000 * MS)
#define CAPTURE "weft.data"

/* The guest's scratch disk. */
#define VM_DISK "/dev/nvme0n1"

/* "weft record ARGUMENTS...": started, run to any status, or run to success. */
#define START_RECORD(...) \
	(live__require_root(), command__start(ARGV(test__built("weft"), "record", __VA_ARGS__)))
#define TRY_RECORD(...) command__wait(START_RECORD(__VA_ARGS__))
#define RECORD(...)	command__require_success(TRY_RECORD(__VA_ARGS__))

#define REPORT(table) WEFT_ROWS("report", "--by", table)

/* Shell text that holds a recorded command until the test calls live__open_gate(). */
#define AWAIT_GATE "echo ready; until [ -e gate ]; do sleep 0.02; done; "

/* Both skip the test. */
void live__require_root(void);
void live__require_cpus(int count);

bool live__is_preempt_rt(void);

const char *live__workload(const char *name);
void live__open_gate(void);
/* Keeps the test's later mounts from the rest of the machine. */
void live__unshare_mounts(void);

/* The one JSON line that a workload printed about itself. */
json_t *live__account(const struct command *command);
/* A point in time from a row, as --from and --to take it. */
const char *live__time(const json_t *row, const char *key);
json_t *live__info(void);
/* How often the capture saw the syscall entered; 0 if it has no row. */
int64_t live__syscall_count(const char *name);
/* The time of a thread's row on a CPU, without the interrupts that landed on it. */
int64_t live__own_cpu_ns(const json_t *thread);
/*
 * A thread's row has no unknown time. A host's kernel may keep the switches of other tasks from
 * BPF programs, which leaves the wait after one unknown, so there a small part may be.
 */
void live__expect_known(const json_t *thread);
/* Nothing was lost, and the states of every thread and CPU add up. */
void live__expect_whole_capture(void);
void live__expect_states_add_up(void);

#endif
