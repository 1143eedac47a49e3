#include "cmd/cmd.h"

#include <errno.h>
#include <stdlib.h>

#include "base/log.h"

int cmd__status(int err)
{
	if (err == -ENOMEM)
		log_error(err, "out of memory");
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
