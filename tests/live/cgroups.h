/* Cgroups that a test makes, and that go when it has ended. */
#ifndef WEFT_TESTS_LIVE_CGROUPS_H
#define WEFT_TESTS_LIVE_CGROUPS_H

#include "live/live.h"

struct cgroup {
	const char *name; /* as /proc/PID/cgroup has it */
	const char *dir;
	bool is_v1;
};

/* Each skips the test if there is none. The first is of v2. */
struct cgroup cgroup__own(void);
/* One whose children have the controller: the test's own on v1, and the root on v2. */
struct cgroup cgroup__with(const char *controller);

struct cgroup cgroup__make(struct cgroup parent, const char *name);
void cgroup__set(struct cgroup cgroup, const char *file, const char *value);
/* Sets io.max for the guest's scratch disk, as to "wiops=10". */
void cgroup__limit_disk(struct cgroup cgroup, const char *limit);
/* The number after the first such text in the file. */
int64_t cgroup__figure(struct cgroup cgroup, const char *file, const char *key);

#endif
