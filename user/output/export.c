#include "output/export.h"

#include <errno.h>

#include "base/log.h"

enum profile_kind export_view__profile(enum export_view view)
{
	static const enum profile_kind kinds[VIEWS] = {
		[VIEW_WALL] = PROFILE_WALL,
		[VIEW_ON_CPU] = PROFILE_ON_CPU,
		[VIEW_OFF_CPU] = PROFILE_OFF_CPU,
		[VIEW_CALLS] = PROFILE_CALLS,
	};

	return kinds[view];
}

int export_job__write(const struct export_job *job, const void *bytes, size_t size)
{
	if (!size || fwrite_unlocked(bytes, size, 1, job->file) == 1)
		return 0;
	return log_error(-errno, "cannot write %s: %m", job->name);
}
