/* Wakeups and migrations. Switches come with the lifecycle, which cannot do without them. */
#include "record/family.h"
#include "weft.skel.h"

static const struct feature feature_wakeups = {
	.name = "wakeups",
	.tracepoints = { "sched_waking", "sched_wakeup", "sched_wakeup_new" },
	.families = FAMILY_SCHED,
	.without = "a wait has no waker, and its time is unknown",
};

static const struct feature feature_migrations = {
	.name = "migrations",
	.tracepoints = { "sched_migrate_task" },
	.families = FAMILY_SCHED,
	.without = "the CPU that a task waits for may be wrong",
};

static const struct feature *const features[] = { &feature_wakeups, &feature_migrations, NULL };

const struct record_family sched_recorder = {
	.features = features,
	.skip_costs = { .class = LOSS_SCHED },
};
