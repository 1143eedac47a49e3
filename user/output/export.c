#include "output/export.h"

#include <errno.h>

#include "base/log.h"

int export_job__write(const struct export_job *job, const void *bytes, size_t size)
{
	if (!size || fwrite_unlocked(bytes, size, 1, job->file) == 1)
		return 0;
	return log_error(-errno, "cannot write %s: %m", job->name);
}
