#include "export/export.h"

#include <errno.h>

#include "base/log.h"
#include "base/units.h"
#include "base/util.h"

/* A browser holds a trace at several times its size, and chrome://tracing stops near this one. */
#define VIEWER_LIMIT (256 * MIB)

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

void warn_if_too_large_to_view(uint64_t bytes)
{
	if (bytes > VIEWER_LIMIT)
		log_warning("the trace takes %s, which a viewer in a browser may fail to open. "
			    "Export a part of it with --from and --to",
			    format_size(bytes).text);
}
